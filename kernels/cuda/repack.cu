/* Copies operands into the order, alignment and form that a kernel demands. That costs a pass over
 * them in every call, and large products win it back. */
#include "kernels/cuda/elements.cuh"
#include "kernels/cuda/repack.h"

namespace {

constexpr int SIDE = REPACK_SIDE, DOWN = REPACK_THREADS / SIDE, OWN = SIDE / DOWN;

/* A block's square of an operand, as it lies in the copy. A thread has one position in every
 * DOWN-th line, from `line` on. What lies outside the operand is zero. */
template <typename T> struct square {
    const repack_job &job;
    int batch, line, x;
    int lines, width; /* of the whole copy */
    T values[OWN];

    DEVICE static bool of_b(const repack_args &args) { return blockIdx.x >= args.jobs[0].blocks; }

    DEVICE explicit square(const repack_args &args) : job(args.jobs[of_b(args)]) {
        __shared__ std::conditional_t<sizeof(T) == 2, unsigned, T> turning[SIDE][SIDE + 1];
        const unsigned block = blockIdx.x - (of_b(args) ? args.jobs[0].blocks : 0),
                       row = block / job.squares_across;
        const int top = row % job.squares_down * SIDE, left = block % job.squares_across * SIDE;
        const int across = threadIdx.x % SIDE, down = threadIdx.x / SIDE;
        batch = row / job.squares_down;
        const T *from = static_cast<const T *>(job.from) + batch * job.from_batch_step +
                        (top + down) * job.from_step + left + across;
        wait_for_earlier_kernels();
        let_next_kernel_start();
        const int lines_left = across < job.width - left ? job.lines - top - down : 0;
#pragma unroll
        for (int i = 0; i < OWN; i++, from += DOWN * job.from_step)
            values[i] = i * DOWN < lines_left ? *from : T();
        if (job.turns) {
#pragma unroll
            for (int i = 0; i < OWN; i++)
                turning[down + i * DOWN][across] = values[i];
            __syncthreads();
#pragma unroll
            for (int i = 0; i < OWN; i++)
                values[i] = turning[across][down + i * DOWN];
        }
        line = (job.turns ? left : top) + down;
        x = (job.turns ? top : left) + across;
        lines = job.turns ? job.width : job.lines;
        width = job.turns ? job.lines : job.width;
    }

    DEVICE bool has_line(int i) const { return i * DOWN < lines - line; }
    DEVICE int64_t line_index(int i) const { return int64_t(batch) * lines + line + i * DOWN; }

    template <typename Out> DEVICE Out *first_line() const {
        return static_cast<Out *>(job.to) + batch * job.to_batch_step + line * job.to_step;
    }
};

template <typename T>
__global__ void __launch_bounds__(REPACK_THREADS) repack(const __grid_constant__ repack_args args) {
    if (is_gated_off(args.gate))
        return;
    const square<T> own(args);
    T *to = own.template first_line<T>() + own.x;
#pragma unroll
    for (int i = 0; i < OWN; i++, to += DOWN * own.job.to_step)
        if (own.x < own.width && own.has_line(i))
            *to = own.values[i];
}

/* As integers, magnitudes keep their order, and Inf and NaN come last. Lane i reports line i. */
__global__ void __launch_bounds__(REPACK_THREADS)
    find_maxima(const __grid_constant__ repack_args args) {
#if __CUDA_ARCH__ >= 900
    const square<float> own(args);
    const int lane = threadIdx.x % WARP;
    unsigned largest = 0;
#pragma unroll
    for (int i = 0; i < OWN; i++) {
        const unsigned in_line =
            __reduce_max_sync(WHOLE_WARP, __float_as_uint(own.values[i]) & INT32_MAX);
        largest = lane == i ? in_line : largest;
    }
    if (largest)
        atomicMax(own.job.maxima + own.line_index(lane), largest);
#endif
}

__global__ void __launch_bounds__(REPACK_THREADS)
    split_halves(const __grid_constant__ repack_args args) {
    const square<float> own(args);
    const int lane = threadIdx.x % WARP;
    const unsigned maximum =
        lane < OWN && own.has_line(lane) ? own.job.maxima[own.line_index(lane)] : 0;
    const float own_scale = split_scale(maximum);
    __half *to = own.first_line<__half>() + 2 * (own.x - own.x % SIDE) + own.x % SIDE;
    unsigned findings =
                 abs(split_exponent(maximum)) > SPLIT_WIDEST_EXPONENT ? SPLIT_OUT_OF_RANGE : 0,
             small = 0;
#pragma unroll
    for (int i = 0; i < OWN; i++, to += DOWN * own.job.to_step) {
        const float scaled = own.values[i] * __shfl_sync(WHOLE_WARP, own_scale, i);
        const __half high = __float2half_rn(scaled);
        if (own.has_line(i)) {
            to[0] = __float2half_rn(scaled - __half2float(high));
            to[SIDE] = high;
        }
        if (own.values[i] != 0 && fabsf(scaled) < split_pow2(SPLIT_LOSSY_EXPONENT))
            findings |= SPLIT_LOSSY;
        const unsigned small_lanes = __ballot_sync(
            WHOLE_WARP, own.x < own.width && fabsf(scaled) < split_pow2(SPLIT_SMALL_EXPONENT));
        small = lane == i ? small_lanes : small;
    }
    if (maximum && small) {
        const int64_t eighths =
            8 * int64_t(atomicAdd(own.job.small_counts + own.line_index(lane), __popc(small)) +
                        __popc(small));
        findings |= (eighths > 2 * int64_t(own.width) ? SPLIT_SOME_SMALL : 0) |
                    (eighths > 5 * int64_t(own.width) ? SPLIT_MOST_SMALL : 0);
    }
    findings <<= square<float>::of_b(args) ? SPLIT_FINDING_BITS : 0;
    if (findings && findings & ~*static_cast<volatile unsigned *>(args.findings))
        atomicOr(args.findings, findings);
}

} // namespace

const void *repack_entry(int element_bytes) {
    auto entry = element_bytes == 8   ? repack<double>
                 : element_bytes == 4 ? repack<float>
                                      : repack<bits16>;
    return reinterpret_cast<const void *>(entry);
}

const void *const split_entries[2] = {reinterpret_cast<const void *>(find_maxima),
                                      reinterpret_cast<const void *>(split_halves)};
