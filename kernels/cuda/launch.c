#include "kernels/cuda/launch.h"

#include <cuda_runtime_api.h>

static const char *complaint(cudaError_t error) { return error ? cudaGetErrorString(error) : NULL; }

const char *inspect_card(gpu_card *card) {
    int index = 0;
    struct cudaFuncAttributes code = {0};
    cudaError_t error = cudaGetDevice(&index);
    error = error ? error
                  : cudaDeviceGetAttribute(&card->multiprocessors, cudaDevAttrMultiProcessorCount,
                                           index);
    error = error ? error
                  : cudaDeviceGetAttribute(&card->shared_bytes,
                                           cudaDevAttrMaxSharedMemoryPerBlockOptin, index);
    /* A card may be running code that was compiled for an older one. */
    error = error ? error : cudaFuncGetAttributes(&code, direct_f32[0].entries[0]);
    card->arch = code.ptxVersion;
    return complaint(error);
}

const char *prepare_plan(const gpu_plan *plan, const gpu_card *card) {
    return complaint(cudaFuncSetAttribute(plan->kernel->entries[plan->layout],
                                          cudaFuncAttributeMaxDynamicSharedMemorySize,
                                          card->shared_bytes));
}

const char *launch_plan(const gpu_plan *plan, const gpu_card *card, const mmb_call *call) {
    gemm_args args = plan->args;
    args.a.data = args.swapped ? call->b : call->a;
    args.b.data = args.swapped ? call->a : call->b;
    args.c = call->c;
    args.alpha = call->problem.alpha;
    args.beta = call->problem.beta;
    args.mailbox = call->workspace;
    cudaLaunchAttribute early_start = {.id = cudaLaunchAttributeProgrammaticStreamSerialization,
                                       .val.programmaticStreamSerializationAllowed = 1};
    cudaLaunchConfig_t launch = {
        .gridDim = {(unsigned)plan->blocks, 1, 1},
        .blockDim = {(unsigned)plan->kernel->threads, 1, 1},
        .dynamicSmemBytes = (size_t)plan->shared_bytes,
        .stream = call->stream,
        .attrs = &early_start,
        .numAttrs = card->arch >= 90,
    };
    return complaint(
        cudaLaunchKernelExC(&launch, plan->kernel->entries[plan->layout], (void *[]){&args}));
}
