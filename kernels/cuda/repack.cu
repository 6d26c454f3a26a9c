/* Copies operands into the order and the alignment that a kernel demands. It costs one pass over
 * them, in every call, and large products win that back. */
#include "kernels/cuda/elements.cuh"
#include "kernels/cuda/repack.h"

namespace {

template <typename T>
__global__ void __launch_bounds__(REPACK_THREADS) repack(const __grid_constant__ repack_args args) {
    constexpr int SIDE = REPACK_SIDE, DOWN = REPACK_THREADS / SIDE, OWN = SIDE / DOWN;
    __shared__ std::conditional_t<sizeof(T) == 2, unsigned, T> square[SIDE][SIDE + 1];
    const bool second = blockIdx.x >= args.jobs[0].blocks;
    const repack_job &job = args.jobs[second];
    const unsigned block = blockIdx.x - (second ? args.jobs[0].blocks : 0),
                   row = block / job.squares_across;
    const int batch = row / job.squares_down, top = row % job.squares_down * SIDE,
              left = block % job.squares_across * SIDE;
    const int x = threadIdx.x % SIDE, y = threadIdx.x / SIDE;
    int lines = job.lines - top, width = job.width - left;
    const T *from = static_cast<const T *>(job.from) + batch * job.from_batch_step +
                    (top + y) * job.from_step + left + x;
    wait_for_earlier_kernels();
    let_next_kernel_start();

    T values[OWN];
#pragma unroll
    for (int i = 0; i < OWN; i++)
        values[i] = x < width && y + i * DOWN < lines ? from[i * DOWN * job.from_step] : T();
    if (job.turns) {
#pragma unroll
        for (int i = 0; i < OWN; i++)
            square[y + i * DOWN][x] = values[i];
        __syncthreads();
#pragma unroll
        for (int i = 0; i < OWN; i++)
            values[i] = square[x][y + i * DOWN];
        lines = job.width - left, width = job.lines - top;
    }
    T *to = static_cast<T *>(job.to) + batch * job.to_batch_step +
            ((job.turns ? left : top) + y) * job.to_step + (job.turns ? top : left) + x;
#pragma unroll
    for (int i = 0; i < OWN; i++)
        if (x < width && y + i * DOWN < lines)
            to[i * DOWN * job.to_step] = values[i];
}

} // namespace

const void *repack_entry(int element_bytes) {
    auto entry = element_bytes == 8   ? repack<double>
                 : element_bytes == 4 ? repack<float>
                                      : repack<bits16>;
    return reinterpret_cast<const void *>(entry);
}
