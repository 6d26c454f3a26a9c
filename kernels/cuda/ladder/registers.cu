/* Step 4: a tile in registers.
 *
 * Each thread keeps 8 x 8 elements of C. For one k it loads 8 values of A and 8 of B and makes 64
 * multiply-adds, so arithmetic outweighs shared memory at last. What is left is the wait for each
 * tile's loads, which the `cuda` backend hides behind the arithmetic on the tile before. */
#include "kernels/cuda/ladder/launch.cuh"

constexpr int SIDE = 16, OWN = 8, TILE = SIDE * OWN, DEPTH = 16;

template <typename T>
__global__ void __launch_bounds__(SIDE *SIDE)
    ladder_registers(int64_t m, int64_t n, int64_t k, const T *a, const T *b, T *c) {
    static_assert(DEPTH == SIDE, "one thread loads each position along K");
    __shared__ T a_tile[TILE][DEPTH], b_tile[DEPTH][TILE];
    int x = threadIdx.x, y = threadIdx.y;
    /* A thread's rows and columns are SIDE apart, so that a warp's accesses stay side by side. */
    int64_t row = tile_top<TILE>(n) + y, col = tile_left<TILE>(n) + x;
    T sums[OWN][OWN] = {};
    for (int64_t start = 0; start < k; start += DEPTH) {
        for (int i = 0; i < TILE; i += SIDE) {
            a_tile[y + i][x] = row + i < m && start + x < k ? a[(row + i) * k + start + x] : 0;
            b_tile[y][x + i] = start + y < k && col + i < n ? b[(start + y) * n + col + i] : 0;
        }
        __syncthreads();
#pragma unroll
        for (int p = 0; p < DEPTH; p++)
            for (int i = 0; i < OWN; i++)
                for (int j = 0; j < OWN; j++)
                    sums[i][j] += a_tile[y + i * SIDE][p] * b_tile[p][x + j * SIDE];
        __syncthreads();
    }
#pragma unroll
    for (int i = 0; i < OWN; i++)
#pragma unroll
        for (int j = 0; j < OWN; j++)
            if (row + i * SIDE < m && col + j * SIDE < n)
                c[(row + i * SIDE) * n + col + j * SIDE] = sums[i][j];
}

const char *launch_registers(const mmb_call *call) {
    return launch_step(ladder_registers<float>, ladder_registers<double>, TILE, dim3(SIDE, SIDE),
                       call);
}
