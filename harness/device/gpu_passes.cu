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

__global__ void mmbench_evict(uint4 *zeros, size_t count) {
    size_t i = size_t(blockIdx.x) * THREADS + threadIdx.x;
    if (i >= count)
        return;
    uint4 words = zeros[i];
    /* Never true, but the compiler must load to know that. */
    if (words.x | words.y | words.z | words.w)
        zeros[i] = uint4{};
}

} // namespace

void launch_pass(const pass *p) {
    int64_t blocks = std::min(MOST_BLOCKS, (p->lines * p->parts + THREADS - 1) / THREADS);
    mmbench_pass<<<unsigned(blocks), THREADS, 0, cudaStreamPerThread>>>(*p);
}

void launch_eviction(void *zeros, size_t bytes) {
    size_t count = bytes / sizeof(uint4);
    mmbench_evict<<<unsigned((count + THREADS - 1) / THREADS), THREADS, 0, cudaStreamPerThread>>>(
        static_cast<uint4 *>(zeros), count);
}
