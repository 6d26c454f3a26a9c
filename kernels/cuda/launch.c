#include "kernels/cuda/launch.h"

#include "kernels/cuda/tensor_map.h"

#include <cuda_runtime_api.h>

enum { BARRIER_BYTES = 1024 }; /* static shared memory, with its alignment */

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
    card->shared_bytes -= BARRIER_BYTES;
    return error ? complaint(error) : load_map_encoder();
}

const char *prepare_plan(const gpu_plan *plan, const gpu_card *card) {
    return complaint(cudaFuncSetAttribute(plan->kernel->entries[plan->layout],
                                          cudaFuncAttributeMaxDynamicSharedMemorySize,
                                          card->shared_bytes));
}

static const char *launch(const void *entry, unsigned blocks, int threads, int shared_bytes,
                          void **arguments, const gpu_card *card, void *stream) {
    cudaLaunchAttribute early_start = {.id = cudaLaunchAttributeProgrammaticStreamSerialization,
                                       .val.programmaticStreamSerializationAllowed = 1};
    cudaLaunchConfig_t config = {{blocks, 1, 1},       {(unsigned)threads, 1, 1},
                                 (size_t)shared_bytes, stream,
                                 &early_start,         card->arch >= HOPPER};
    return complaint(cudaLaunchKernelExC(&config, entry, arguments));
}

const char *launch_plan(const gpu_plan *plan, const gpu_card *card, const mmb_call *call) {
    const gpu_kernel *kernel = plan->kernel;
    gemm_args args = plan->args;
    args.c = call->c;
    args.alpha = call->problem.alpha;
    args.beta = call->problem.beta;
    args.mailbox = call->workspace;
    repack_args repack = plan->repack;
    tensor_maps maps;
    for (int which = 0; which < 2; which++) {
        gpu_operand *operand = which ? &args.b : &args.a;
        repack_job *job = &repack.jobs[which];
        operand->data = job->from = which == args.swapped ? call->a : call->b;
        if (job->blocks)
            operand->data = job->to = (char *)call->workspace + plan->repack_offsets[which];
        if (operand->mapped && !map_operand(which ? &maps.b : &maps.a, &args, operand,
                                            kernel->boxes[which][operand->along_k]))
            return "the driver refused a tensor map";
    }
    unsigned squares = repack.jobs[0].blocks + repack.jobs[1].blocks;
    const char *error = squares ? launch(repack_entry(mmb_size(args.dtype)), squares,
                                         REPACK_THREADS, 0, (void *[]){&repack}, card, call->stream)
                                : NULL;
    return error ? error
                 : launch(kernel->entries[plan->layout], plan->blocks,
                          kernel->threads + kernel->loaders, plan->shared_bytes,
                          (void *[]){&args, &maps}, card, call->stream);
}
