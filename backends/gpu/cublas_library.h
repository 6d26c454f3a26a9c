/* What `cublas` and `cublaslt` share. The library is opened at run time: linked in, it would cost
 * every process, --help included, 60 ms and 200 MB. */
#ifndef BACKENDS_GPU_CUBLAS_LIBRARY_H
#define BACKENDS_GPU_CUBLAS_LIBRARY_H

#include "mmbench.h"

#include <cublasLt.h>
#include <cublas_api.h>

/* clang-format off */
#define CUBLAS_FUNCTIONS(X) \
    X(cublasCreate_v2) X(cublasSetStream_v2) X(cublasSetWorkspace_v2) X(cublasSetMathMode) \
    X(cublasGemmEx) X(cublasGemmStridedBatchedEx) X(cublasGetStatusString) X(cublasLtGetVersion) \
    X(cublasLtCreate) X(cublasLtMatmul) X(cublasLtMatmulAlgoGetHeuristic) \
    X(cublasLtMatmulAlgoConfigGetAttribute) X(cublasLtMatmulDescCreate) \
    X(cublasLtMatmulDescSetAttribute) X(cublasLtMatmulDescDestroy) X(cublasLtMatrixLayoutCreate) \
    X(cublasLtMatrixLayoutSetAttribute) X(cublasLtMatrixLayoutDestroy) \
    X(cublasLtMatmulPreferenceCreate) X(cublasLtMatmulPreferenceSetAttribute) \
    X(cublasLtMatmulPreferenceDestroy)
/* clang-format on */

#define CUBLAS_POINTER(function) typeof(function) *(function);
typedef struct {
    CUBLAS_FUNCTIONS(CUBLAS_POINTER)
} cublas_functions;
extern cublas_functions nv;

#define CUBLAS_DTYPES (MMB_TYPE(MMB_I32) - 1)

const char *open_cublas_library(mmb_library *library);
const char *refuse_for_cublas(const mmb_problem *p);
size_t cublas_workspace(const mmb_call *call);

typedef struct {
    cudaDataType storage, scalar;
    cublasComputeType_t compute;
} cublas_types;
cublas_types types_for(mmb_dtype dtype);

/* alpha or beta, in the type of the sums. */
typedef union {
    double f64;
    float f32;
    int32_t i32;
} cublas_scalar;
cublas_scalar scalar_for(mmb_dtype dtype, double value);

/* nullptr for success. An unsupported case starts with MMB_UNSUPPORTED, and says what would work.
 */
const char *cublas_error(cublasStatus_t status, const mmb_problem *p);

#endif
