/* Describes matrices to Hopper's copy engine. */
#ifndef KERNELS_CUDA_TENSOR_MAP_H
#define KERNELS_CUDA_TENSOR_MAP_H

#include "kernels/cuda/kernel.h"

/* Returns why the driver's function cannot be had, or nullptr. */
const char *load_map_encoder(void);

/* The matrix must be aligned. With `for_tensor_cores`, f32 is rounded to tf32 on its way. */
bool map_operand(CUtensorMap *map, const gemm_args *args, const gpu_operand *operand, copy_box box,
                 bool for_tensor_cores);
bool map_output(CUtensorMap *map, const gemm_args *args);

#endif
