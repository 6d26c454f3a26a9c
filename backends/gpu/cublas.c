/* `cublas`: cublasGemmEx, as an application calls it. cuBLAS is column-major, so it is asked for
 * C^T = B^T A^T. */
#include "backends/gpu/cublas_library.h"

static const char *open_cublas(mmb_library *library) {
    const char *reason = open_cublas_library(library);
    cublasHandle_t handle;
    if (reason || (reason = cublas_error(nv.cublasCreate_v2(&handle), nullptr)))
        return reason;
    library->state = handle;
    /* Otherwise split-K may add its parts in a 16-bit output type. */
    return cublas_error(
        nv.cublasSetMathMode(handle, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION), nullptr);
}

static const char *prepare(mmb_call *call) {
    /* In this order, since setting the stream resets the workspace. */
    cublasStatus_t status = nv.cublasSetStream_v2(call->state, call->stream);
    return cublas_error(
        status ? status
               : nv.cublasSetWorkspace_v2(call->state, call->workspace, call->workspace_bytes),
        nullptr);
}

static const char *multiply(const mmb_call *call) {
    const mmb_problem *p = &call->problem;
    cublas_types in = types_for(p->dtype), out = types_for(p->out_dtype);
    cublas_scalar alpha = scalar_for(p->dtype, p->alpha), beta = scalar_for(p->dtype, p->beta);
    cublasOperation_t op_a = p->trans_a ? CUBLAS_OP_T : CUBLAS_OP_N,
                      op_b = p->trans_b ? CUBLAS_OP_T : CUBLAS_OP_N;
    if (p->batch == 1)
        return cublas_error(nv.cublasGemmEx(call->state, op_b, op_a, (int)p->n, (int)p->m,
                                            (int)p->k, &alpha, call->b, in.storage, (int)p->ldb,
                                            call->a, in.storage, (int)p->lda, &beta, call->c,
                                            out.storage, (int)p->ldc, in.compute,
                                            CUBLAS_GEMM_DEFAULT),
                            p);
    return cublas_error(nv.cublasGemmStridedBatchedEx(
                            call->state, op_b, op_a, (int)p->n, (int)p->m, (int)p->k, &alpha,
                            call->b, in.storage, (int)p->ldb, p->stride_b, call->a, in.storage,
                            (int)p->lda, p->stride_a, &beta, call->c, out.storage, (int)p->ldc,
                            p->stride_c, (int)p->batch, in.compute, CUBLAS_GEMM_DEFAULT),
                        p);
}

static const char *describe(const mmb_call *call) {
    return call->problem.batch == 1 ? "cublasGemmEx" : "cublasGemmStridedBatchedEx";
}

const mmb_backend cublas_backend = {
    .device = MMB_GPU,
    .dtypes = CUBLAS_DTYPES,
    .features = MMB_ALL_FEATURES,
    .traits = MMB_VENDOR,
    .open = open_cublas,
    .refuse = refuse_for_cublas,
    .workspace = cublas_workspace,
    .prepare = prepare,
    .multiply = multiply,
    .describe = describe,
};
