/* Launches a ladder step with one block for each square tile of C. */
#pragma once

#include "kernels/cuda/ladder/ladder.h"

template <typename T>
using step_kernel = void (*)(int64_t m, int64_t n, int64_t k, const T *a, const T *b, T *c);

/* The grid has one dimension, because the others end at 65535. */
template <int TILE> __device__ int64_t tile_top(int64_t n) {
    return int64_t(blockIdx.x / unsigned((n + TILE - 1) / TILE)) * TILE;
}

template <int TILE> __device__ int64_t tile_left(int64_t n) {
    return int64_t(blockIdx.x % unsigned((n + TILE - 1) / TILE)) * TILE;
}

template <typename T>
void launch_as(step_kernel<T> kernel, int tile, dim3 threads, const mmb_call *call) {
    const mmb_problem &p = call->problem;
    unsigned blocks = unsigned(((p.m + tile - 1) / tile) * ((p.n + tile - 1) / tile));
    kernel<<<blocks, threads, 0, cudaStream_t(call->stream)>>>(
        p.m, p.n, p.k, static_cast<const T *>(call->a), static_cast<const T *>(call->b),
        static_cast<T *>(call->c));
}

inline const char *launch_step(step_kernel<float> f32, step_kernel<double> f64, int tile,
                               dim3 threads, const mmb_call *call) {
    if (call->problem.dtype == MMB_F64)
        launch_as(f64, tile, threads, call);
    else
        launch_as(f32, tile, threads, call);
    return nullptr;
}
