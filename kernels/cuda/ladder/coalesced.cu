/* Step 2: coalesced loads.
 *
 * Now threadIdx.x picks the column. A warp reads one element of A, which is broadcast, and 32
 * neighbours in B, which arrive in one transaction. Two loads still feed each multiply-add. */
#include "kernels/cuda/ladder/launch.cuh"

constexpr int TILE = 32;

template <typename T>
__global__ void ladder_coalesced(int64_t m, int64_t n, int64_t k, const T *a, const T *b, T *c) {
    int64_t row = tile_top<TILE>(n) + threadIdx.y, col = tile_left<TILE>(n) + threadIdx.x;
    if (row >= m || col >= n)
        return;
    const T *shared_by_warp = a + row * k, *side_by_side = b + col;
    T sum = 0;
    for (int64_t p = 0; p < k; p++)
        sum += shared_by_warp[p] * side_by_side[p * n];
    c[row * n + col] = sum;
}

const char *launch_coalesced(const mmb_call *call) {
    return launch_step(ladder_coalesced<float>, ladder_coalesced<double>, TILE, dim3(TILE, TILE),
                       call);
}
