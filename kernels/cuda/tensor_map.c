#include "kernels/cuda/tensor_map.h"

#include <dlfcn.h>

static typeof(&cuTensorMapEncodeTiled) encode;

/* At run time, since the program must start where there is no driver. */
const char *load_map_encoder(void) {
    void *driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
    encode = driver ? dlsym(driver, "cuTensorMapEncodeTiled") : nullptr;
    return encode ? nullptr : dlerror();
}

static CUtensorMapSwizzle swizzle_of(int bytes) {
    switch (bytes) {
    case 128: return CU_TENSOR_MAP_SWIZZLE_128B;
    case 64: return CU_TENSOR_MAP_SWIZZLE_64B;
    case 32: return CU_TENSOR_MAP_SWIZZLE_32B;
    default: return CU_TENSOR_MAP_SWIZZLE_NONE;
    }
}

bool map_operand(CUtensorMap *map, const gemm_args *args, const gpu_operand *operand, copy_box box,
                 bool for_tensor_cores) {
    const int size = mmb_size(args->dtype);
    const int64_t line_step = operand->along_k ? operand->outer_step : operand->k_step;
    const cuuint64_t sizes[] = {operand->along_k ? args->k : operand->outer,
                                operand->along_k ? operand->outer : args->k, args->batch};
    /* A step that is never taken must still be a multiple of 16 bytes. */
    const cuuint64_t line_bytes =
        sizes[1] > 1 ? (cuuint64_t)line_step * size : (sizes[0] * size + 15) / 16 * 16;
    const cuuint64_t steps[] = {line_bytes, sizes[2] > 1 ? (cuuint64_t)operand->batch_step * size
                                                         : line_bytes * sizes[1]};
    CUtensorMapDataType type = size == 8          ? CU_TENSOR_MAP_DATA_TYPE_FLOAT64
                               : size == 2        ? CU_TENSOR_MAP_DATA_TYPE_UINT16
                               : for_tensor_cores ? CU_TENSOR_MAP_DATA_TYPE_TFLOAT32
                                                  : CU_TENSOR_MAP_DATA_TYPE_FLOAT32;
    /* Panels that start inside a cache line gain from fetching the next one along with it. */
    const bool straddles = operand->along_k && line_bytes % 128;
    return encode(map, type, 3, (void *)operand->data, sizes, steps,
                  (cuuint32_t[]){box.width, box.lines, 1}, (cuuint32_t[]){1, 1, 1},
                  CU_TENSOR_MAP_INTERLEAVE_NONE, swizzle_of(box.swizzled ? box.width * size : 0),
                  straddles ? CU_TENSOR_MAP_L2_PROMOTION_L2_256B
                            : CU_TENSOR_MAP_L2_PROMOTION_L2_128B,
                  CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE) == CUDA_SUCCESS;
}

/* C is to the copy engine what an operand is, with its columns in the place of K. */
bool map_output(CUtensorMap *map, const gemm_args *args) {
    const gemm_args sizes = {.dtype = args->out_dtype, .k = args->b.outer, .batch = args->batch};
    const gpu_operand c = {args->c, args->ldc, 1, args->stride_c, args->a.outer, true};
    return map_operand(map, &sizes, &c, (copy_box){STRIP_COLS, STRIP_ROWS, true}, false);
}
