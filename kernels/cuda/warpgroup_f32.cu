#include "kernels/cuda/warpgroup.cuh"

const gpu_kernel warpgroup_tf32[] = {
    warpgroup_kernel<float, 128, 256, 4, 2>(),
    warpgroup_kernel<float, 128, 128, 6, 1>(),
    warpgroup_kernel<float, 64, 64, 5, 1, 2>(),
    {},
};

const gpu_kernel warpgroup_split[] = {
    warpgroup_kernel<__half, 128, 192, 4, 2, 1, true>(),
    warpgroup_kernel<__half, 128, 128, 6, 2, 1, true>(),
    warpgroup_kernel<__half, 128, 64, 8, 1, 1, true>(),
    {},
};
