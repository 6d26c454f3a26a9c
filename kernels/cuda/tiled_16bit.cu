#include "kernels/cuda/tiled.cuh"

const gpu_kernel tiled_16bit[] = {
    tiled_kernel<bits16, mma_unit<64, 32>, 128, 128, 64, 3, 256, 2>(),
    tiled_kernel<bits16, mma_unit<32, 32>, 128, 64, 64, 4, 256, 2>(),
    tiled_kernel<bits16, mma_unit<32, 16>, 64, 64, 64, 4, 256, 3>(),
    tiled_kernel<bits16, mma_unit<16, 16>, 64, 32, 128, 4, 256, 2>(),
    tiled_kernel<bits16, mma_unit<16, 16>, 32, 32, 128, 5, 256, 2>(),
    tiled_kernel<bits16, mma_unit<16, 16>, 16, 16, 256, 5, 256, 2>(),
    tiled_kernel<bits16, mma_unit<16, 8>, 16, 8, 256, 6, 256, 2>(),
    tiled_kernel<bits16, mma_unit<16, 16>, 128, 16, 64, 4, 256, 3>(),
    tiled_kernel<bits16, mma_unit<16, 16>, 64, 16, 128, 4, 256, 2>(),
    tiled_kernel<bits16, mma_unit<16, 8>, 32, 8, 256, 4, 256, 2>(),
    {},
};
