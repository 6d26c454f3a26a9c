#include "backends/registry.h"

#define BUILTINS(CPU, GPU)                                                  \
    CPU("naive", naive_backend, GROUP_ALL)                                  \
    CPU("openmp:naive", openmp_naive_backend, GROUP_ALL | GROUP_LADDER)     \
    CPU("openmp", openmp_backend, GROUP_ALL | GROUP_DEFAULT)                \
    CPU("openblas", openblas_backend, GROUP_ALL | GROUP_DEFAULT)            \
    CPU("blas", blas_backend, 0)                                            \
    GPU("cuda:naive", cuda_naive_backend, GROUP_ALL | GROUP_LADDER)         \
    GPU("cuda:coalesced", cuda_coalesced_backend, GROUP_ALL | GROUP_LADDER) \
    GPU("cuda:shared", cuda_shared_backend, GROUP_ALL | GROUP_LADDER)       \
    GPU("cuda:registers", cuda_registers_backend, GROUP_ALL | GROUP_LADDER) \
    GPU("cuda", cuda_backend, GROUP_ALL | GROUP_DEFAULT)                    \
    GPU("cuda-split", cuda_split_backend, GROUP_ALL)                        \
    GPU("cublas", cublas_backend, GROUP_ALL | GROUP_DEFAULT)                \
    GPU("cublaslt", cublaslt_backend, GROUP_ALL)

#define DECLARE(name, methods, groups) extern const mmb_backend methods;
BUILTINS(DECLARE, DECLARE)

#define CPU_ROW(name, methods, groups) {name, MMB_CPU, groups, &(methods)},
#ifdef WITH_CUDA
#define GPU_ROW(name, methods, groups) {name, MMB_GPU, groups, &(methods)},
#else
#define GPU_ROW(name, methods, groups) {name, MMB_GPU, groups, nullptr},
#endif

const builtin builtins[] = {BUILTINS(CPU_ROW, GPU_ROW){}};

const builtin *find_builtin(const char *name) {
    for (const builtin *one = builtins; one->name; one++)
        if (strcmp(one->name, name) == 0)
            return one;
    return nullptr;
}
