#include "kernels/cuda/tiled.cuh"

/* Rows, columns, depth, stages, multiplying threads, resident blocks. */
const gpu_kernel tiled_16bit[] = {
    tiled_kernel<bits16, mma_unit<32, 32>, 64, 64, 64, 4, 128, 2>(),
    tiled_kernel<bits16, mma_unit<32, 32>, 128, 32, 32, 3, 128, 3>(),
    tiled_kernel<bits16, mma_unit<32, 16>, 128, 16, 64, 3, 128, 3>(),
    tiled_kernel<bits16, mma_unit<16, 16>, 64, 32, 128, 4, 256, 2>(),
    tiled_kernel<bits16, mma_unit<16, 16>, 64, 16, 64, 5, 128, 3>(),
    tiled_kernel<bits16, mma_unit<16, 16>, 32, 32, 64, 6, 128, 3>(),
    tiled_kernel<bits16, mma_unit<16, 16>, 32, 16, 128, 4, 128, 3>(),
    tiled_kernel<bits16, mma_unit<16, 8>, 32, 8, 128, 8, 128, 2>(),
    tiled_kernel<bits16, mma_unit<16, 8>, 16, 8, 128, 8, 128, 3>(),
    {},
};
