/* Element types, and how each is summed and stored. */
#pragma once

#include "kernels/cuda/kernel.h"
#include "kernels/cuda/ptx.cuh"
#include "kernels/cuda/split.h"

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <type_traits>

/* f16 or bf16, for kernels that only move it, and that tell the two apart when they multiply. */
using bits16 = uint16_t;

template <typename T> using sum_of = std::conditional_t<sizeof(T) == 8, double, float>;

template <typename T, int COUNT> struct alignas(sizeof(T) * COUNT) pack {
    T at[COUNT];
};

template <typename T> constexpr int PER_16_BYTES = 16 / sizeof(T);

template <int COUNT, typename T> DEVICE pack<T, COUNT> &pack_at(T *first) {
    return *reinterpret_cast<pack<T, COUNT> *>(first);
}

template <int COUNT, typename T> DEVICE const pack<T, COUNT> &pack_at(const T *first) {
    return *reinterpret_cast<const pack<T, COUNT> *>(first);
}

/* The 16 bytes that start `shift` 16-bit elements into two aligned chunks. */
DEVICE pack<unsigned, 4> shifted_chunk(const void *first, const void *second, unsigned shift) {
    const pack<unsigned, 4> pair[] = {pack_at<4>(static_cast<const unsigned *>(first)),
                                      pack_at<4>(static_cast<const unsigned *>(second))};
    unsigned words[8];
    memcpy(words, pair, sizeof words);
#pragma unroll
    for (int i = 0; i < 6; i++)
        words[i] = shift & 4 ? words[i + 2] : words[i];
#pragma unroll
    for (int i = 0; i < 5; i++)
        words[i] = shift & 2 ? words[i + 1] : words[i];
    pack<unsigned, 4> chunk;
#pragma unroll
    for (int i = 0; i < 4; i++)
        chunk.at[i] = __funnelshift_r(words[i], words[i + 1], shift % 2 * 16);
    return chunk;
}

DEVICE bool is_gated_off(kernel_gate gate) {
    if (!gate.findings)
        return false;
    wait_for_earlier_kernels();
    return split_is_safe(*static_cast<const volatile unsigned *>(gate.findings)) != gate.when_safe;
}

/* Calls `use` with C as a pointer to the output type that goes with inputs of T. */
template <typename T, typename Use> DEVICE void with_output(const gemm_args &args, Use use) {
    if constexpr (sizeof(T) > 2)
        use(static_cast<T *>(args.c));
    else if (args.out_dtype == MMB_F32)
        use(static_cast<float *>(args.c));
    else if constexpr (!std::is_same_v<T, bits16>)
        use(static_cast<T *>(args.c));
    else if (args.out_dtype == MMB_F16)
        use(static_cast<__half *>(args.c));
    else
        use(static_cast<__nv_bfloat16 *>(args.c));
}

template <typename Sum> struct scaling {
    Sum alpha, beta;

    DEVICE explicit scaling(const gemm_args &args) : alpha(Sum(args.alpha)), beta(Sum(args.beta)) {}

    /* c = alpha sums + beta c in the first `count` rows, without reading c when beta is 0. Returns
     * where the row after all ROWS starts. */
    template <int ROWS, int COUNT, typename Out>
    DEVICE Out *store_rows(Out *c, int64_t step, pack<Sum, COUNT> (&sums)[ROWS], int count) const {
        pack<Out, COUNT> results[ROWS] = {};
        step *= sizeof(Out);
        __builtin_assume(__isGlobal(c));
        if (beta != 0) {
            const Out *old = c;
#pragma unroll
            for (int row = 0; row < ROWS; row++, walk(old, step))
                if (row < count)
                    results[row] = pack_at<COUNT>(old);
#pragma unroll
            for (int i = 0; i < ROWS * COUNT; i++)
                results[i / COUNT].at[i % COUNT] =
                    Out(alpha * sums[i / COUNT].at[i % COUNT] +
                        beta * Sum(results[i / COUNT].at[i % COUNT]));
        } else {
#pragma unroll
            for (int i = 0; i < ROWS * COUNT; i++)
                results[i / COUNT].at[i % COUNT] = Out(alpha * sums[i / COUNT].at[i % COUNT]);
        }
#pragma unroll
        for (int row = 0; row < ROWS; row++, walk(c, step))
            if (row < count)
                pack_at<COUNT>(c) = results[row];
        return c;
    }

    template <typename Out> DEVICE void store(Out *c, Sum sum) const {
        pack<Sum, 1> sums[] = {{sum}};
        store_rows(c, 0, sums, 1);
    }
};
