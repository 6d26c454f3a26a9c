#include "backends/gpu/cublas_library.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>

cublas_functions nv;

static char message[512];

const char *open_cublas_library(mmb_library *library) {
    char name[32];
    snprintf(name, sizeof name, "libcublas.so.%d", CUBLAS_VER_MAJOR);
    void *handle = dlopen(name, RTLD_NOW | RTLD_LOCAL);
    bool whole = handle;
#define FIND(function) whole = whole && (nv.function = dlsym(handle, #function));
    CUBLAS_FUNCTIONS(FIND)
    if (!whole) {
        snprintf(message, sizeof message,
                 "%s; install cuBLAS %d, or add its folder to LD_LIBRARY_PATH", dlerror(),
                 CUBLAS_VER_MAJOR);
        return message;
    }
    size_t version = nv.cublasLtGetVersion();
    snprintf(library->version, sizeof library->version, "cuBLAS %zu.%zu.%zu", version / 10000,
             version / 100 % 100, version % 100);
    return nullptr;
}

const char *refuse_for_cublas(const mmb_problem *p) {
    return p->lda > INT_MAX || p->ldb > INT_MAX || p->ldc > INT_MAX
               ? "cuBLAS takes leading dimensions up to 2147483647; use a smaller --pad"
               : nullptr;
}

/* What NVIDIA recommends for Hopper. */
size_t cublas_workspace(const mmb_call *call) { return (size_t)32 << 20; }

cublas_types types_for(mmb_dtype dtype) {
    static const cublas_types types[] = {
        [MMB_F64] = {CUDA_R_64F, CUDA_R_64F, CUBLAS_COMPUTE_64F},
        [MMB_F32] = {CUDA_R_32F, CUDA_R_32F, CUBLAS_COMPUTE_32F},
        [MMB_TF32] = {CUDA_R_32F, CUDA_R_32F, CUBLAS_COMPUTE_32F_FAST_TF32},
        [MMB_F16] = {CUDA_R_16F, CUDA_R_32F, CUBLAS_COMPUTE_32F},
        [MMB_BF16] = {CUDA_R_16BF, CUDA_R_32F, CUBLAS_COMPUTE_32F},
        [MMB_E4M3] = {CUDA_R_8F_E4M3, CUDA_R_32F, CUBLAS_COMPUTE_32F},
        [MMB_I8] = {CUDA_R_8I, CUDA_R_32I, CUBLAS_COMPUTE_32I},
        [MMB_I32] = {CUDA_R_32I, CUDA_R_32I, CUBLAS_COMPUTE_32I},
    };
    return types[dtype];
}

cublas_scalar scalar_for(mmb_dtype dtype, double value) {
    if (dtype == MMB_F64)
        return (cublas_scalar){.f64 = value};
    return dtype == MMB_I8 ? (cublas_scalar){.i32 = (int32_t)value}
                           : (cublas_scalar){.f32 = (float)value};
}

static const char *what_would_work(const mmb_problem *p) {
    if (p && p->dtype == MMB_E4M3)
        return "e4m3 needs compute capability 8.9, --trans NT (TN with --layout col), and sizes "
               "and --pad that are multiples of 16";
    if (p && p->dtype == MMB_I8)
        return "i8 needs sizes and --pad that are multiples of 4, and works best with --trans NT "
               "(TN with --layout col)";
    return "try smaller sizes, or a newer GPU for this type";
}

const char *cublas_error(cublasStatus_t status, const mmb_problem *p) {
    if (status == CUBLAS_STATUS_SUCCESS)
        return nullptr;
    if (status == CUBLAS_STATUS_INVALID_VALUE && p && p->dtype == MMB_E4M3)
        return MMB_UNSUPPORTED "this cublasGemmEx has no e4m3; use --backend cublaslt --trans NT, "
                               "with sizes that are multiples of 16";
    if (status != CUBLAS_STATUS_NOT_SUPPORTED && status != CUBLAS_STATUS_ARCH_MISMATCH)
        return nv.cublasGetStatusString(status);
    snprintf(message, sizeof message, MMB_UNSUPPORTED "cuBLAS has no kernel for this; %s",
             what_would_work(p));
    return message;
}
