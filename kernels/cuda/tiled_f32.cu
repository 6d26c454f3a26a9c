#include "kernels/cuda/tiled.cuh"

/* Rows, columns, depth, stages, multiplying threads, resident blocks. */
const gpu_kernel tiled_f32[] = {
    tiled_kernel<float, fma_unit<16, 8, 2>, 256, 128, 32, 4, 256, 1, NEEDS_ACROSS_K>(),
    tiled_kernel<float, fma_unit<16, 8, 2>, 128, 128, 32, 3, 128, 2, NEEDS_ACROSS_K>(),
    tiled_kernel<float, fma_unit<8, 8>, 128, 64, 32, 4, 128, 2, NEEDS_ACROSS_K>(),
    tiled_kernel<float, fma_unit<8, 8>, 128, 64, 64, 3, 256, 1>(),
    tiled_kernel<float, fma_unit<8, 4>, 128, 32, 32, 4, 128, 2>(),
    tiled_kernel<float, fma_unit<8, 8>, 64, 64, 64, 4, 256, 1>(),
    tiled_kernel<float, fma_unit<8, 4>, 64, 64, 32, 4, 128, 2>(),
    tiled_kernel<float, fma_unit<4, 4>, 64, 32, 32, 4, 256, 2>(),
    tiled_kernel<float, fma_unit<8, 4>, 128, 16, 32, 4, 128, 2>(),
    tiled_kernel<float, fma_unit<4, 4>, 32, 32, 32, 4, 128, 3>(),
    tiled_kernel<float, fma_unit<8, 4>, 32, 32, 64, 4, 128, 2>(),
    tiled_kernel<float, fma_unit<4, 4>, 64, 8, 64, 4, 128, 3>(),
    tiled_kernel<float, fma_unit<8, 4>, 32, 16, 128, 4, 128, 2>(),
    tiled_kernel<float, fma_unit<4, 4>, 16, 16, 64, 4, 128, 3>(),
    tiled_kernel<float, fma_unit<4, 4>, 8, 8, 128, 5, 128, 3>(),
    {},
};
