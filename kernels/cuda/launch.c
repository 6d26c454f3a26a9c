#include "kernels/cuda/launch.h"

#include "kernels/cuda/tensor_map.h"

enum { BARRIER_BYTES = 1024 }; /* static shared memory, with its alignment */

const char *cuda_complaint(cudaError_t error) {
    return error ? cudaGetErrorString(error) : nullptr;
}

const char *inspect_card(gpu_card *card) {
    int index = 0;
    struct cudaFuncAttributes code = {};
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
    return error ? cuda_complaint(error) : card->arch >= HOPPER ? load_map_encoder() : nullptr;
}

const char *prepare_plan(const gpu_plan *plan, const gpu_card *card) {
    return cuda_complaint(cudaFuncSetAttribute(plan->kernel->entries[plan->layout],
                                               cudaFuncAttributeMaxDynamicSharedMemorySize,
                                               card->shared_bytes));
}

static const char *launch(const void *entry, cudaLaunchConfig_t config, int cluster,
                          void **arguments, const gpu_card *card) {
    cudaLaunchAttribute attributes[] = {
        {.id = cudaLaunchAttributeProgrammaticStreamSerialization,
         .val.programmaticStreamSerializationAllowed = 1},
        {.id = cudaLaunchAttributeClusterDimension, .val.clusterDim = {(unsigned)cluster, 1, 1}},
    };
    config.attrs = attributes;
    config.numAttrs = card->arch < HOPPER ? 0 : cluster > 1 ? 2 : 1;
    return cuda_complaint(cudaLaunchKernelExC(&config, entry, arguments));
}

const char *launch_repack(const void *entry, repack_args *args, const gpu_card *card,
                          void *stream) {
    cudaLaunchConfig_t config = {
        {args->jobs[0].blocks + args->jobs[1].blocks, 1, 1}, {REPACK_THREADS, 1, 1}, 0, stream};
    return config.gridDim.x ? launch(entry, config, 1, (void *[]){args}, card) : nullptr;
}

const char *launch_plan(const gpu_plan *plan, const gpu_card *card, const mmb_call *call) {
    const gpu_kernel *kernel = plan->kernel;
    gemm_args args = plan->args;
    args.c = call->c;

    args.alpha = call->problem.alpha;
    args.beta = call->problem.beta;
    args.mailbox = call->workspace;
    repack_args repack = plan->repack;
    repack.gate = args.gate;
    tensor_maps maps;
    bool mapped = !args.c_mapped || map_output(&maps.c, &args);
    for (int which = 0; which < 2; which++) {
        gpu_operand *operand = which ? &args.b : &args.a;
        repack_job *job = &repack.jobs[which];
        operand->data = job->from = which == args.swapped ? call->a : call->b;
        if (job->blocks)
            operand->data = job->to = (char *)call->workspace + plan->repack_offsets[which];
        if (operand->mapped)
            mapped &= map_operand(which ? &maps.b : &maps.a, &args, operand,
                                  kernel->boxes[which][operand->along_k],
                                  kernel->family == FAMILY_WARPGROUP);
    }
    if (!mapped)
        return "the driver refused a tensor map";
    const char *error =
        launch_repack(repack_entry(mmb_size(args.dtype)), &repack, card, call->stream);
    cudaLaunchConfig_t config = {{plan->blocks, 1, 1},
                                 {(unsigned)(kernel->threads + kernel->loaders), 1, 1},
                                 (size_t)plan->shared_bytes,
                                 call->stream};
    return error ? error
                 : launch(kernel->entries[plan->layout], config, kernel->cluster,
                          (void *[]){&args, &maps}, card);
}
