#include "kernels/cuda/warpgroup.cuh"

const gpu_kernel warpgroup_f16[] = KERNELS_OF_16_BITS(__half);
