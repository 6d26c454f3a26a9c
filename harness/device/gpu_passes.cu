#include "harness/device/gpu_passes.h"

#include <algorithm>

namespace {

constexpr int THREADS = 256;
constexpr int64_t MOST_BLOCKS = 1 << 16;

__global__ void __launch_bounds__(THREADS) mmbench_pass(const pass p) {
    for (int64_t i = int64_t(blockIdx.x) * THREADS + threadIdx.x; i < p.lines * p.parts;
         i += int64_t(gridDim.x) * THREADS) {
        int64_t part = i % p.parts;
        run_span(&p, span{i / p.parts, part, part, p.length, p.parts});
    }
}

__global__ void mmbench_read(uint4 *zeros, size_t count, int passes) {
    unsigned found = 0;
    for (int pass = 0; pass < passes; pass++) {
#pragma unroll 4
        for (size_t i = size_t(blockIdx.x) * THREADS + threadIdx.x; i < count;
             i += size_t(gridDim.x) * THREADS) {
            uint4 words = __ldcg(zeros + i);
            found |= words.x | words.y | words.z | words.w;
        }
    }
    /* Never true, but the compiler must load to know that. */
    if (found)
        *zeros = uint4{};
}

__global__ void mmbench_nothing() {}

void read(void *zeros, size_t bytes, int passes, size_t blocks) {
    mmbench_read<<<unsigned(blocks), THREADS, 0, cudaStreamPerThread>>>(
        static_cast<uint4 *>(zeros), bytes / sizeof(uint4), passes);
}

} // namespace

void launch_pass(const pass *p) {
    int64_t blocks = std::min(MOST_BLOCKS, (p->lines * p->parts + THREADS - 1) / THREADS);
    mmbench_pass<<<unsigned(blocks), THREADS, 0, cudaStreamPerThread>>>(*p);
}

void launch_eviction(void *zeros, size_t bytes) {
    read(zeros, bytes, 1, (bytes / sizeof(uint4) + THREADS - 1) / THREADS);
}

void launch_reading(void *zeros, size_t bytes, int passes, int multiprocessors) {
    read(zeros, bytes, passes, size_t(multiprocessors) * 1024 / THREADS);
}

void launch_nothing(void) { mmbench_nothing<<<1, 1, 0, cudaStreamPerThread>>>(); }
