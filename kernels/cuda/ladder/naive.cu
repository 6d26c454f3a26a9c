/* Step 1: one thread for each element of C.
 *
 * The 32 threads of a warp have consecutive threadIdx.x, which here picks the row. So each load
 * of A touches 32 different cache lines and uses one element of each. */
#include "kernels/cuda/ladder/launch.cuh"

constexpr int TILE = 32;

template <typename T>
__global__ void ladder_naive(int64_t m, int64_t n, int64_t k, const T *a, const T *b, T *c) {
    int64_t row = tile_top<TILE>(n) + threadIdx.x, col = tile_left<TILE>(n) + threadIdx.y;
    if (row >= m || col >= n)
        return;
    T sum = 0;
    for (int64_t p = 0; p < k; p++)
        sum += a[row * k + p] * b[p * n + col];
    c[row * n + col] = sum;
}

const char *launch_naive(const mmb_call *call) {
    return launch_step(ladder_naive<float>, ladder_naive<double>, TILE, dim3(TILE, TILE), call);
}
