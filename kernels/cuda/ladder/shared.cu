/* Step 3: tiles in shared memory.
 *
 * The block loads a 32 x 32 tile of A and one of B together, an element each, and every element
 * is then used 32 times. Global traffic falls 32-fold; shared memory's bandwidth is the new limit.
 */
#include "kernels/cuda/ladder/launch.cuh"

constexpr int TILE = 32;

template <typename T>
__global__ void __launch_bounds__(TILE *TILE)
    ladder_shared(int64_t m, int64_t n, int64_t k, const T *a, const T *b, T *c) {
    __shared__ T a_tile[TILE][TILE], b_tile[TILE][TILE];
    int x = threadIdx.x, y = threadIdx.y;
    int64_t row = tile_top<TILE>(n) + y, col = tile_left<TILE>(n) + x;
    T sum = 0;
    for (int64_t start = 0; start < k; start += TILE) {
        /* Zeros beyond the edges keep the inner loop free of tests. */
        a_tile[y][x] = row < m && start + x < k ? a[row * k + start + x] : 0;
        b_tile[y][x] = start + y < k && col < n ? b[(start + y) * n + col] : 0;
        __syncthreads();
        for (int p = 0; p < TILE; p++)
            sum += a_tile[y][p] * b_tile[p][x];
        __syncthreads();
    }
    if (row < m && col < n)
        c[row * n + col] = sum;
}

const char *launch_shared(const mmb_call *call) {
    return launch_step(ladder_shared<float>, ladder_shared<double>, TILE, dim3(TILE, TILE), call);
}
