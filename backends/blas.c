/* `blas:PATH`: any library with cblas_sgemm or cblas_dgemm. `openblas` is the same with a known
 * name. The library is opened only in its own worker, so its threads and symbols meet no others. */
#include "mmbench.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

enum { ROW_MAJOR = 101, AS_STORED = 111, TRANSPOSED = 112 };

typedef struct blas {
    void (*sgemm)(int, int, int, int, int, int, float, const void *, int, const void *, int, float,
                  void *, int);
    void (*dgemm)(int, int, int, int, int, int, double, const void *, int, const void *, int,
                  double, void *, int);
    struct blas *previous;
} blas;

/* Libraries stay open until the process ends. Under --profile, one process holds several. */
static blas *last_opened;

/* Libraries read these as they load, which is the one way to set threads that all of them share. */
static void set_threads(int threads) {
    static const char *const names[] = {"OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS",
                                        "MKL_NUM_THREADS", "BLIS_NUM_THREADS"};
    char count[16];
    snprintf(count, sizeof count, "%d", threads);
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        setenv(names[i], count, 1);
}

static void describe_library(void *handle, mmb_library *library) {
    const char *(*openblas_config)(void) = dlsym(handle, "openblas_get_config");
    const char *(*blis_version)(void) = dlsym(handle, "bli_info_get_version_str");
    void (*mkl_version)(char *, int) = dlsym(handle, "MKL_Get_Version_String");
    if (openblas_config)
        snprintf(library->version, sizeof library->version, "%s", openblas_config());
    else if (blis_version)
        snprintf(library->version, sizeof library->version, "BLIS %s", blis_version());
    else if (mkl_version)
        mkl_version(library->version, sizeof library->version - 1);
}

/* An old OpenBLAS takes a new CPU for a very old one, and runs at a fraction of its speed. */
static void check_openblas_core(const char *core, mmb_library *library) {
#ifdef __x86_64__
    bool avx512 = __builtin_cpu_supports("avx512vl");
    const char *suitable = avx512 ? "SkylakeX Cooperlake SapphireRapids" : "Haswell Zen";
    if (__builtin_cpu_supports("avx2") && !strcasestr(suitable, core))
        snprintf(library->warning, sizeof library->warning,
                 "it chose its %s kernels, which are for an older CPU; set OPENBLAS_CORETYPE=%s or "
                 "use a newer OpenBLAS",
                 core, avx512 ? "SkylakeX" : "Haswell");
#endif
}

static const char *open_blas(mmb_library *library) {
    set_threads(library->threads);
    void *handle = dlopen(library->argument, RTLD_NOW | RTLD_LOCAL);
    if (!handle)
        return dlerror();
    blas found = {dlsym(handle, "cblas_sgemm"), dlsym(handle, "cblas_dgemm"), last_opened};
    library->dtypes = (found.sgemm ? MMB_TYPE(MMB_F32) : 0) | (found.dgemm ? MMB_TYPE(MMB_F64) : 0);
    if (!library->dtypes)
        return "it exports neither cblas_sgemm nor cblas_dgemm";
    describe_library(handle, library);
    void (*set_openblas_threads)(int) = dlsym(handle, "openblas_set_num_threads");
    const char *(*openblas_core)(void) = dlsym(handle, "openblas_get_corename");
    if (set_openblas_threads) /* from the environment it takes no more than there are CPUs */
        set_openblas_threads(library->threads);
    if (openblas_core)
        check_openblas_core(openblas_core(), library);
    if (strstr(library->version, "USE64BITINT"))
        return "it takes 64-bit sizes; use a build with 32-bit ones (LP64)";
    if (!(library->state = malloc(sizeof found)))
        return "out of memory";
    *(last_opened = library->state) = found;
    return nullptr;
}

static const char *open_openblas(mmb_library *library) {
    static char reason[512];
    library->argument = "libopenblas.so.0";
    const char *trouble = open_blas(library);
    if (!trouble)
        return nullptr;
    snprintf(reason, sizeof reason, "%s; install OpenBLAS (libopenblas-dev)", trouble);
    return reason;
}

static const char *refuse(const mmb_problem *p) {
    return p->lda > INT_MAX || p->ldb > INT_MAX || p->ldc > INT_MAX
               ? "CBLAS takes leading dimensions up to 2147483647; use a smaller --pad"
               : nullptr;
}

static const char *multiply(const mmb_call *call) {
    const blas *library = call->state;
    const mmb_problem *p = &call->problem;
    int op_a = p->trans_a ? TRANSPOSED : AS_STORED, op_b = p->trans_b ? TRANSPOSED : AS_STORED;
    for (int64_t batch = 0, size = mmb_size(p->dtype); batch < p->batch; batch++) {
        const char *a = (const char *)call->a + batch * p->stride_a * size;
        const char *b = (const char *)call->b + batch * p->stride_b * size;
        char *c = (char *)call->c + batch * p->stride_c * size;
        if (p->dtype == MMB_F64)
            library->dgemm(ROW_MAJOR, op_a, op_b, (int)p->m, (int)p->n, (int)p->k, p->alpha, a,
                           (int)p->lda, b, (int)p->ldb, p->beta, c, (int)p->ldc);
        else
            library->sgemm(ROW_MAJOR, op_a, op_b, (int)p->m, (int)p->n, (int)p->k, (float)p->alpha,
                           a, (int)p->lda, b, (int)p->ldb, (float)p->beta, c, (int)p->ldc);
    }
    return nullptr;
}

static const char *describe(const mmb_call *call) {
    return call->problem.dtype == MMB_F64 ? "cblas_dgemm" : "cblas_sgemm";
}

#define BLAS_BACKEND(opener)                          \
    {.device = MMB_CPU,                               \
     .dtypes = MMB_TYPE(MMB_F64) | MMB_TYPE(MMB_F32), \
     .features = MMB_ALL_FEATURES,                    \
     .traits = MMB_VENDOR,                            \
     .open = (opener),                                \
     .refuse = refuse,                                \
     .multiply = multiply,                            \
     .describe = describe}

const mmb_backend blas_backend = BLAS_BACKEND(open_blas);
const mmb_backend openblas_backend = BLAS_BACKEND(open_openblas);
