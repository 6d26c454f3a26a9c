/* `cublaslt`: offers cuBLASLt's heuristic candidates as variants, so that the harness times them
 * as it times everything else. cuBLASLt is column-major, so its A is our B. */
#include "backends/gpu/cublas_library.h"

#include <stdio.h>
#include <stdlib.h>

enum { CANDIDATES = 8 };

typedef struct {
    cublasLtHandle_t handle;
    cublasLtMatmulDesc_t operation;
    cublasLtMatrixLayout_t a, b, c;
    cublasLtMatmulPreference_t preference;
    cublasLtMatmulHeuristicResult_t candidates[CANDIDATES];
} plan;

#define TRY(step)                             \
    do {                                      \
        cublasStatus_t outcome = (step);      \
        if (outcome != CUBLAS_STATUS_SUCCESS) \
            return outcome;                   \
    } while (0)
#define PREFER(made, attribute, value)                                                   \
    TRY(nv.cublasLtMatmulPreferenceSetAttribute((made)->preference, attribute, &(value), \
                                                sizeof(value)))

static const char *open_cublaslt(mmb_library *library) {
    const char *reason = open_cublas_library(library);
    return reason ? reason
                  : cublas_error(nv.cublasLtCreate((cublasLtHandle_t *)&library->state), nullptr);
}

/* `lines` of `width` elements, `leading` apart. */
static cublasStatus_t describe_matrix(cublasLtMatrixLayout_t *layout, mmb_dtype dtype,
                                      int64_t width, int64_t lines, int64_t leading,
                                      int32_t batch) {
    int64_t stride = lines * leading;
    TRY(nv.cublasLtMatrixLayoutCreate(layout, types_for(dtype).storage, (uint64_t)width,
                                      (uint64_t)lines, leading));
    if (batch == 1)
        return CUBLAS_STATUS_SUCCESS;
    TRY(nv.cublasLtMatrixLayoutSetAttribute(*layout, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, &batch,
                                            sizeof batch));
    return nv.cublasLtMatrixLayoutSetAttribute(*layout, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET,
                                               &stride, sizeof stride);
}

static cublasStatus_t find_candidates(plan *made, mmb_call *call) {
    const mmb_problem *p = &call->problem;
    int32_t op_a = p->trans_a ? CUBLAS_OP_T : CUBLAS_OP_N,
            op_b = p->trans_b ? CUBLAS_OP_T : CUBLAS_OP_N, batch = (int32_t)p->batch;
    TRY(nv.cublasLtMatmulDescCreate(&made->operation, types_for(p->dtype).compute,
                                    types_for(p->dtype).scalar));
    TRY(nv.cublasLtMatmulDescSetAttribute(made->operation, CUBLASLT_MATMUL_DESC_TRANSA, &op_b,
                                          sizeof op_b));
    TRY(nv.cublasLtMatmulDescSetAttribute(made->operation, CUBLASLT_MATMUL_DESC_TRANSB, &op_a,
                                          sizeof op_a));
    TRY(describe_matrix(&made->a, p->dtype, p->trans_a ? p->m : p->k, p->trans_a ? p->k : p->m,
                        p->lda, batch));
    TRY(describe_matrix(&made->b, p->dtype, p->trans_b ? p->k : p->n, p->trans_b ? p->n : p->k,
                        p->ldb, batch));
    TRY(describe_matrix(&made->c, p->out_dtype, p->n, p->m, p->ldc, batch));

    /* The other schemes add split-K's parts in the output type, which must not be 16-bit. */
    uint32_t reductions = mmb_size(p->out_dtype) == 2 ? CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE
                                                      : CUBLASLT_REDUCTION_SCHEME_MASK;
    TRY(nv.cublasLtMatmulPreferenceCreate(&made->preference));
    PREFER(made, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, call->workspace_bytes);
    PREFER(made, CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK, reductions);
    TRY(nv.cublasLtMatmulAlgoGetHeuristic(made->handle, made->operation, made->b, made->a, made->c,
                                          made->c, made->preference, CANDIDATES, made->candidates,
                                          &call->variants));
    return call->variants ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_NOT_SUPPORTED;
}

static void release(mmb_call *call) {
    plan *made = call->state;
    nv.cublasLtMatmulPreferenceDestroy(made->preference);
    nv.cublasLtMatrixLayoutDestroy(made->a);
    nv.cublasLtMatrixLayoutDestroy(made->b);
    nv.cublasLtMatrixLayoutDestroy(made->c);
    nv.cublasLtMatmulDescDestroy(made->operation);
    free(made);
}

static const char *prepare(mmb_call *call) {
    plan *made = calloc(1, sizeof *made);
    if (!made)
        return "out of memory";
    made->handle = call->state;
    call->state = made;
    const char *reason = cublas_error(find_candidates(made, call), &call->problem);
    if (reason)
        release(call);
    return reason;
}

static const char *multiply(const mmb_call *call) {
    const plan *made = call->state;
    const mmb_problem *p = &call->problem;
    cublas_scalar alpha = scalar_for(p->dtype, p->alpha), beta = scalar_for(p->dtype, p->beta);
    return cublas_error(nv.cublasLtMatmul(made->handle, made->operation, &alpha, call->b, made->b,
                                          call->a, made->a, &beta, call->c, made->c, call->c,
                                          made->c, &made->candidates[call->variant].algo,
                                          call->workspace, call->workspace_bytes, call->stream),
                        p);
}

static int setting(const mmb_call *call, cublasLtMatmulAlgoConfigAttributes_t attribute) {
    const plan *made = call->state;
    int32_t value = -1;
    nv.cublasLtMatmulAlgoConfigGetAttribute(&made->candidates[call->variant].algo, attribute,
                                            &value, sizeof value, &(size_t){});
    return value;
}

static const char *describe(const mmb_call *call) {
    static char text[128];
    snprintf(text, sizeof text,
             "cublasLtMatmul candidate %d of %d: algorithm %d, tile %d, split-K %d",
             call->variant + 1, call->variants, setting(call, CUBLASLT_ALGO_CONFIG_ID),
             setting(call, CUBLASLT_ALGO_CONFIG_TILE_ID),
             setting(call, CUBLASLT_ALGO_CONFIG_SPLITK_NUM));
    return text;
}

const mmb_backend cublaslt_backend = {
    .device = MMB_GPU,
    .dtypes = CUBLAS_DTYPES,
    .features = MMB_ALL_FEATURES,
    .traits = MMB_VENDOR,
    .open = open_cublaslt,
    .refuse = refuse_for_cublas,
    .workspace = cublas_workspace,
    .prepare = prepare,
    .multiply = multiply,
    .describe = describe,
    .release = release,
};
