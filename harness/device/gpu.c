/* An NVIDIA GPU as a device. All work goes to the thread's default stream, because a plugin that
 * names no stream is compiled to launch there too, and so can be recorded. */
#include "harness/device/device.h"
#include "harness/device/gpu_limits.h"
#include "harness/device/gpu_passes.h"

#include <cuda_runtime_api.h>

#define STREAM cudaStreamPerThread

/* Libraries load their kernels on first use, and need room for that. */
static constexpr double RESERVED_BYTES = 256 << 20;

static cudaEvent_t marks[MOST_STAGES + 1];
static void *eviction_zeros;
static size_t eviction_bytes;

static void require(cudaError_t error) {
    if (error != cudaSuccess)
        device_fault("%s (CUDA error %d)", cudaGetErrorString(error), (int)error);
}

static void clear(void *data, size_t bytes) { require(cudaMemsetAsync(data, 0, bytes, STREAM)); }

static void *reserve_with(cudaError_t (*allocator)(void **, size_t), size_t bytes) {
    void *data = nullptr;
    cudaError_t error = allocator(&data, bytes);
    if (error == cudaErrorMemoryAllocation)
        cudaGetLastError();
    else
        require(error);
    return data;
}

static void *reserve(size_t bytes) { return reserve_with(cudaMalloc, bytes); }

static void *allocate_pinned(size_t bytes) { return reserve_with(cudaMallocHost, bytes); }

static void release_pinned(void *data) { require(cudaFreeHost(data)); }

static void *allocate(size_t bytes) {
    void *data = reserve(bytes);
    if (data)
        clear(data, bytes);
    return data;
}

static const char *open_gpu(int index, device_info *info) {
    static char reason[256];
    int count = 0;
    cudaDriverGetVersion(&info->driver);
    cudaRuntimeGetVersion(&info->runtime);
    if (!info->driver)
        return "no NVIDIA driver was found; install one, or run on a machine with an NVIDIA GPU";
    cudaError_t error = cudaGetDeviceCount(&count);
    if (error == cudaSuccess && index >= count) {
        SET_TEXT(reason, "there is no GPU %d; --device takes 0 to %d here", index, count - 1);
        return reason;
    }
    struct cudaDeviceProp card;
    if (error || (error = cudaSetDevice(index)) ||
        (error = cudaGetDeviceProperties(&card, index))) {
        SET_TEXT(reason, "%s (the driver has CUDA %d.%d, and this build needs %d)",
                 cudaGetErrorString(error), info->driver / 1000, info->driver % 1000 / 10,
                 info->runtime / 1000);
        return reason;
    }
    SET_TEXT(info->name, "%s", card.name);
    info->memory_bytes = (double)card.totalGlobalMem;
    info->cache_bytes = card.l2CacheSize;
    info->units = card.multiProcessorCount;
    info->major = card.major;
    info->minor = card.minor;

    SET_TEXT(info->uuid, "GPU");
    for (int i = 0; i < (int)sizeof card.uuid.bytes; i++)
        APPEND(info->uuid, "%s%02x", i == 0 || (i >= 4 && i <= 10 && i % 2 == 0) ? "-" : "",
               (unsigned char)card.uuid.bytes[i]);

    for (size_t i = 0; i < MOST_STAGES + 1; i++)
        require(cudaEventCreate(&marks[i]));
    eviction_bytes = 2 * (size_t)card.l2CacheSize;
    eviction_zeros = allocate(eviction_bytes);
    if (!eviction_zeros)
        return "the GPU's memory is full; see nvidia-smi for who holds it";
    launch_eviction(eviction_zeros, eviction_bytes);
    if ((error = cudaGetLastError())) {
        SET_TEXT(reason, "%s; build with 'make CUDA_ARCH=%d%d'", cudaGetErrorString(error),
                 card.major, card.minor);
        return reason;
    }
    learn_gpu_limits(index, info, eviction_zeros);
    return nullptr;
}

static double free_bytes(void) {
    size_t free, total;
    require(cudaMemGetInfo(&free, &total));
    return fmax(0, (double)free - RESERVED_BYTES);
}

static void *map_operand(int which, size_t bytes) { return reserve(bytes); }

static void release(void *data) { require(cudaFree(data)); }

static void unmap_operand(void *data, size_t bytes) { release(data); }

static void start_copy(void *to, const void *from, size_t bytes) {
    require(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, STREAM));
}

static void copy(void *to, const void *from, size_t bytes) {
    start_copy(to, from, bytes);
    require(cudaStreamSynchronize(STREAM));
}

/* Enough threads to fill the card, and a warp or more along each line so that loads coalesce. */
static int64_t parts(int64_t lines, int64_t length) {
    enum { ENOUGH_THREADS = 1 << 18, WARP = 32 };
    return min64(length, WARP * ceil_div(ENOUGH_THREADS, lines * WARP));
}

static void run_pass(const pass *p) {
    launch_pass(p);
    require(cudaGetLastError());
}

static void *stream(void) { return STREAM; }

static void finish(void) {
    require(cudaGetLastError());
    require(cudaDeviceSynchronize());
}

static void time_stages(const work *stages, int count, double *seconds) {
    require(cudaEventRecord(marks[0], STREAM));
    for (int i = 0; i < count; i++) {
        stages[i].start(stages[i].context);
        require(cudaEventRecord(marks[i + 1], STREAM));
    }
    finish();
    for (int i = 0; i < count; i++) {
        float milliseconds;
        require(cudaEventElapsedTime(&milliseconds, marks[i], marks[i + 1]));
        seconds[i] += 1e-3 * milliseconds;
    }
}

static void replay(void *recording) { require(cudaGraphLaunch(recording, STREAM)); }

static double time_batch(work batch, void *recording, bool cold) {
    double seconds = 0;
    if (cold)
        launch_eviction(eviction_zeros, eviction_bytes);
    time_stages(recording ? &(work){replay, recording} : &batch, 1, &seconds);
    return seconds;
}

static void *record(work batch) {
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t recording = nullptr;
    require(cudaStreamBeginCapture(STREAM, cudaStreamCaptureModeGlobal));
    batch.start(batch.context);
    bool clean = cudaGetLastError() == cudaSuccess;
    size_t nodes = 0;
    if (cudaStreamEndCapture(STREAM, &graph) == cudaSuccess && clean)
        require(cudaGraphGetNodes(graph, nullptr, &nodes));
    if (nodes && cudaGraphInstantiateWithFlags(&recording, graph, 0) == cudaSuccess)
        require(cudaGraphUpload(recording, STREAM));
    if (graph)
        require(cudaGraphDestroy(graph));
    cudaGetLastError(); /* a refused recording is no fault; a real one stays, and `finish` sees it
                         */
    finish();
    return recording;
}

static void discard(void *recording) { require(cudaGraphExecDestroy(recording)); }

static double overhang(work batch) {
    batch.start(batch.context);
    require(cudaStreamSynchronize(STREAM));
    double stream_done = monotonic_seconds();
    finish();
    double device_done = monotonic_seconds();
    finish();
    return (device_done - stream_done) - (monotonic_seconds() - device_done);
}

const device_methods gpu_device = {
    .open = open_gpu,
    .free_bytes = free_bytes,
    .operand_room = free_bytes,
    .map_operand = map_operand,
    .unmap_operand = unmap_operand,
    .allocate = allocate,
    .release = release,
    .clear = clear,
    .copy = copy,
    .parts = parts,
    .run_pass = run_pass,
    .shortest_line = 1,
    .cheap_terms = 0x1p25,
    .stream = stream,
    .finish = finish,
    .time = time_batch,
    .record = record,
    .discard = discard,
    .overhang = overhang,
    .allocate_pinned = allocate_pinned,
    .release_pinned = release_pinned,
    .start_copy = start_copy,
    .time_stages = time_stages,
    .launch_seconds = gpu_launch_seconds,
    .peak_flops = gpu_peak_flops,
    .read_seconds = gpu_read_seconds,
};
