/* Element types, and how each is summed and stored. */
#pragma once

#include "kernels/cuda/kernel.h"
#include "kernels/cuda/ptx.cuh"

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <type_traits>

/* f16 or bf16, for kernels that only move it, and that tell the two apart when they multiply. */
using bits16 = uint16_t;

template <typename T> using sum_of = std::conditional_t<sizeof(T) == 8, double, float>;

template <typename T, int COUNT> struct alignas(sizeof(T) * COUNT) pack { T at[COUNT]; };

template <typename T> constexpr int PER_16_BYTES = 16 / sizeof(T);

template <int COUNT, typename T> DEVICE pack<T, COUNT> &pack_at(T *first) {
    return *reinterpret_cast<pack<T, COUNT> *>(first);
}

template <int COUNT, typename T> DEVICE const pack<T, COUNT> &pack_at(const T *first) {
    return *reinterpret_cast<const pack<T, COUNT> *>(first);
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

    /* c = alpha sums + beta c, without reading c when beta is 0. */
    template <int COUNT, typename Out> DEVICE void store(Out *c, pack<Sum, COUNT> sums) const {
        pack<Out, COUNT> result;
#pragma unroll
        for (int i = 0; i < COUNT; i++)
            sums.at[i] *= alpha;
        if (beta != 0) {
            result = pack_at<COUNT>(c);
#pragma unroll
            for (int i = 0; i < COUNT; i++)
                sums.at[i] += beta * Sum(result.at[i]);
        }
#pragma unroll
        for (int i = 0; i < COUNT; i++)
            result.at[i] = Out(sums.at[i]);
        pack_at<COUNT>(c) = result;
    }
};
