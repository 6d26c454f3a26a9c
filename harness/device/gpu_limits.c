#include "harness/device/gpu_limits.h"

#include "harness/device/gpu_passes.h"

#include <cuda_runtime_api.h>

/* Dense multiply-adds of one multiprocessor in one cycle, by compute capability. Elsewhere the
 * tensor cores' rate depends on the card's market, which the device does not tell. */
static const struct {
    int capability;
    int rates[MMB_I32];
} architectures[] = {
    {75, {[MMB_F64] = 2, [MMB_F32] = 64}},
    {80,
     {[MMB_F64] = 64,
      [MMB_F32] = 64,
      [MMB_TF32] = 512,
      [MMB_F16] = 1024,
      [MMB_BF16] = 1024,
      [MMB_I8] = 2048}},
    {86, {[MMB_F64] = 2, [MMB_F32] = 128}},
    {89, {[MMB_F64] = 2, [MMB_F32] = 128}},
    {90,
     {[MMB_F64] = 128,
      [MMB_F32] = 128,
      [MMB_TF32] = 1024,
      [MMB_F16] = 2048,
      [MMB_BF16] = 2048,
      [MMB_E4M3] = 4096,
      [MMB_I8] = 4096}},
    {100, {[MMB_F32] = 128}},
    {120, {[MMB_F64] = 2, [MMB_F32] = 128}},
};

static device_info card;
static double hertz, bus_bytes_per_second;
static void *probed_zeros;

static double attribute(enum cudaDeviceAttr which, int index) {
    int value = 0;
    cudaDeviceGetAttribute(&value, which, index);
    return value > 0 ? value : NAN;
}

void learn_gpu_limits(int index, const device_info *info, void *zeros) {
    const double transfers_per_cycle = 2;
    card = *info;
    probed_zeros = zeros;
    hertz = 1e3 * attribute(cudaDevAttrClockRate, index);
    bus_bytes_per_second = 1e3 * attribute(cudaDevAttrMemoryClockRate, index) *
                           transfers_per_cycle * attribute(cudaDevAttrGlobalMemoryBusWidth, index) /
                           8;
}

double gpu_peak_flops(mmb_dtype dtype, int threads, double patience) {
    for (size_t i = 0; i < COUNT(architectures); i++)
        if (architectures[i].capability == 10 * card.major + card.minor &&
            architectures[i].rates[dtype])
            return 2 * hertz * card.units * architectures[i].rates[dtype];
    return NAN;
}

static double best_seconds(work probe, void *recording) {
    double best = INFINITY;
    for (int tries = 0; tries < 4; tries++)
        best = fmin(best, gpu_device.time(probe, recording, false));
    return best;
}

enum { CACHE_PASSES = 64, EMPTY_LAUNCHES = 256 };

/* A part that stays in L2 even where each half of the cache keeps its own copy. */
static size_t cached_bytes(void) { return (size_t)card.cache_bytes / 4; }

static void read_cache(void *unused) {
    launch_reading(probed_zeros, cached_bytes(), CACHE_PASSES, card.units);
}

static double cache_bytes_per_second(void) {
    static double rate;
    if (!rate)
        rate = CACHE_PASSES * (double)cached_bytes() / best_seconds((work){read_cache}, nullptr);
    return rate;
}

double gpu_read_seconds(const stretch matrices[OPERAND_COUNT], int threads, bool cold) {
    double bytes = 0;
    for (int which = 0; which < OPERAND_COUNT; which++)
        bytes += (double)matrices[which].bytes;
    return cold ? bytes / bus_bytes_per_second
                : fmax((bytes - card.cache_bytes) / bus_bytes_per_second,
                       bytes / cache_bytes_per_second());
}

static void launch_empties(void *awaited) {
    for (int i = 0; i < EMPTY_LAUNCHES; i++) {
        launch_nothing();
        if (*(bool *)awaited)
            gpu_device.finish();
    }
}

double gpu_launch_seconds(bool recorded, bool awaited) {
    static double known[2][2];
    double *seconds = &known[recorded][awaited];
    if (!*seconds) {
        work probe = {launch_empties, &awaited};
        void *recording = recorded ? gpu_device.record(probe) : nullptr;
        *seconds = best_seconds(probe, recording) / EMPTY_LAUNCHES;
        if (recording)
            gpu_device.discard(recording);
    }
    return *seconds;
}
