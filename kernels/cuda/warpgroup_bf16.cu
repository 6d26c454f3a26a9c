#include "kernels/cuda/warpgroup.cuh"

const gpu_kernel warpgroup_bf16[] = KERNELS_OF_16_BITS(__nv_bfloat16);
