#include "kernels/cuda/tiled.cuh"

/* Rows, columns, depth, stages, multiplying threads, resident blocks. */
const gpu_kernel tiled_f64[] = {
    tiled_kernel<double, mma_unit<64, 32>, 128, 128, 32, 3, 256, 1, NEEDS_ALIGNED>(),
    tiled_kernel<double, mma_unit<64, 32>, 128, 64, 16, 4, 128, 2, NEEDS_ALIGNED>(),
    tiled_kernel<double, mma_unit<32, 32>, 128, 64, 32, 4, 256, 1>(),
    tiled_kernel<double, mma_unit<32, 32>, 64, 64, 32, 5, 256, 1>(),
    tiled_kernel<double, fma_unit<4, 4>, 64, 64, 16, 3, 256, 1>(),
    tiled_kernel<double, mma_unit<32, 32>, 64, 64, 16, 4, 128, 2>(),
    tiled_kernel<double, mma_unit<32, 16>, 64, 32, 16, 6, 128, 2>(),
    tiled_kernel<double, mma_unit<16, 16>, 64, 16, 32, 4, 128, 2>(),
    tiled_kernel<double, mma_unit<16, 16>, 32, 32, 32, 6, 256, 2>(),
    tiled_kernel<double, mma_unit<16, 16>, 32, 16, 64, 4, 256, 2>(),
    tiled_kernel<double, mma_unit<16, 8>, 32, 8, 64, 4, 256, 2>(),
    tiled_kernel<double, mma_unit<16, 8>, 16, 16, 64, 6, 256, 2>(),
    tiled_kernel<double, mma_unit<16, 8>, 16, 8, 128, 4, 256, 2>(),
    {},
};
