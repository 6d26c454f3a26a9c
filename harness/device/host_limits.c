#include "harness/device/host_limits.h"

#include "harness/device/host_passes.h"
#include "harness/device/machine.h"
#include "harness/device/placement.h"

#include <omp.h>
#include <stdlib.h>

enum { LINE = 64, ATTEMPTS = 3 };

static void evict_line(const char *line) {
#if defined(__x86_64__)
    /* CLFLUSHOPT, which overlaps its flushes. Processors that lack it ignore the prefix. */
    __asm__ volatile(".byte 0x66; clflush %0" ::"m"(*line));
#elif defined(__aarch64__)
    __asm__ volatile("dc civac, %0" ::"r"(line) : "memory");
#else
    device_fault("--cache cold needs an x86-64 or 64-bit Arm processor");
#endif
}

void evict_from_caches(stretch memory) {
    for (int64_t copy = 0; copy < memory.copies; copy++)
        for (size_t at = 0; at < memory.bytes; at += LINE)
            evict_line(memory.data + (size_t)copy * memory.stride + at);
    __sync_synchronize();
}

/* Seconds from when all threads start `job` until the last has ended it. Each thread also lowers
 * its element of `own_best`, if there is one, to its own time. */
static double time_on_threads(void (*job)(const void *), const void *context, int threads,
                              double *own_best) {
    double start = INFINITY, end = 0;
    note_host_threads(threads);
#pragma omp parallel num_threads(threads) reduction(min : start) reduction(max : end)
    {
#pragma omp masked
        spread_threads();
#pragma omp barrier
        start = monotonic_seconds();
        job(context);
        end = monotonic_seconds();
        if (own_best)
            own_best[omp_get_thread_num()] = fmin(own_best[omp_get_thread_num()], end - start);
    }
    return end - start;
}

typedef struct {
    int sums;
    int64_t rounds;
} arithmetic;

static thread_local volatile float sink = 1;

MMB_INLINE void multiply_add(int count, int64_t rounds) {
    float sums[256], factor = 0.5F * sink, total = 0;
    for (int i = 0; i < count; i++)
        sums[i] = (float)i;
    for (; rounds > 0; rounds--)
        _Pragma("GCC unroll 16") for (int i = 0; i < count; i++) sums[i] = sums[i] * factor + 1;
    for (int i = 0; i < count; i++)
        total += sums[i];
    sink = total > 0;
}

/* Twelve registers of each width hide the latency. A count for a wider register spills, and loses.
 */
static const int sum_counts[] = {48, 96, 192};

FOR_EACH_HOST_ISA static void run_arithmetic(const void *context) {
    const arithmetic *job = context;
    _Pragma("GCC unroll 4") for (size_t i = 0; i < COUNT(sum_counts);
                                 i++) if (job->sums == sum_counts[i])
        multiply_add(sum_counts[i], job->rounds);
}

double host_peak_flops(mmb_dtype dtype, int threads, double patience) {
    enum { ROUNDS = 1 << 16, MOST_ATTEMPTS = 10 };
    static double best;
    static int best_threads;
    if (dtype != MMB_F32 && dtype != MMB_F64)
        return NAN;
    threads = (int)min64(threads, usable_cpus());
    bool is_new = threads != best_threads;
    best = is_new ? 0 : best;
    best_threads = threads;
    for (int attempt = 0; attempt < MOST_ATTEMPTS && (is_new || patience > 1e-3); attempt++) {
        for (size_t i = 0; i < COUNT(sum_counts); i++) {
            double seconds = time_on_threads(run_arithmetic, &(arithmetic){sum_counts[i], ROUNDS},
                                             threads, nullptr);
            best = fmax(best, 2.0 * sum_counts[i] * ROUNDS * threads / seconds);
            patience -= seconds;
        }
    }
    return best * sizeof(float) / mmb_size(dtype);
}

typedef struct {
    const stretch *matrices;
    int64_t rounds;
} reading;

/* Several streams at once, as one does not keep a core's prefetchers busy. */
MMB_INLINE uint64_t read_lines(const char *data, int64_t lines) {
    enum { STREAMS = 4, WORDS = LINE / sizeof(uint64_t) };
    typedef uint64_t any_word __attribute__((may_alias));
    const any_word *words = (const any_word *)data;
    const int64_t length = lines / STREAMS * WORDS;
    uint64_t seen = 0;
    for (int64_t i = 0; i < length; i++)
        seen |= words[i] | words[i + length] | words[i + 2 * length] | words[i + 3 * length];
    for (int64_t i = STREAMS * length; i < lines * WORDS; i++)
        seen |= words[i];
    return seen;
}

FOR_EACH_HOST_ISA static void run_reading(const void *context) {
    const reading *job = context;
    const int64_t thread = omp_get_thread_num(), threads = omp_get_num_threads();
    for (int64_t round = 0; round < job->rounds; round++) {
        for (const stretch *one = job->matrices; one < job->matrices + OPERAND_COUNT; one++) {
            int64_t lines = (int64_t)(one->bytes / LINE), first = lines * thread / threads;
            const char *copy = one->data + (size_t)(round % one->copies) * one->stride;
            sink = read_lines(copy + first * LINE, lines * (thread + 1) / threads - first) != 1;
        }
    }
}

double host_read_seconds(const stretch matrices[OPERAND_COUNT], int threads, bool cold) {
    enum { ENOUGH_BYTES = 1 << 20, L1_BYTES = 16384 };
    int64_t bytes = 0;
    for (int which = 0; which < OPERAND_COUNT; which++)
        bytes += (int64_t)matrices[which].bytes;
    threads = (int)min64(threads, usable_cpus());
    if (!cold && bytes < (int64_t)L1_BYTES * threads) {
        /* Loops this short would time their own overhead, so one core's L1 cache stands in. */
        alignas(LINE) static char resident[L1_BYTES];
        const stretch stand_in[] = {
            {resident, L1_BYTES, 0, 1}, {resident, 0, 0, 1}, {resident, 0, 0, 1}};
        return host_read_seconds(stand_in, 1, false) * (double)bytes / L1_BYTES / threads;
    }
    reading job = {matrices,
                   cold ? matrices->copies : ceil_div((int64_t)ENOUGH_BYTES * threads, bytes)};
    /* With many threads, one is nearly always late or interrupted, so each counts by itself. */
    double *own_best = new_array((size_t)threads, sizeof *own_best), total = 0, timed = 0;
    for (int thread = 0; thread < threads; thread++)
        own_best[thread] = INFINITY;
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        for (int which = 0; cold && which < OPERAND_COUNT; which++)
            evict_from_caches(matrices[which]);
        time_on_threads(run_reading, &job, threads, own_best);
    }
    for (int thread = 0; thread < threads && isfinite(own_best[thread]); thread++, timed++)
        total += own_best[thread];
    free(own_best);
    return total / timed / (double)job.rounds;
}
