/* Runs a plan. Each function returns CUDA's error, or nullptr. */
#ifndef KERNELS_CUDA_LAUNCH_H
#define KERNELS_CUDA_LAUNCH_H

#include "kernels/cuda/plan.h"

#include <cuda_runtime_api.h>

const char *cuda_complaint(cudaError_t error);

const char *inspect_card(gpu_card *card);
const char *prepare_plan(const gpu_plan *plan, const gpu_card *card);

/* The call's workspace has the plan's `workspace_bytes`. */
const char *launch_plan(const gpu_plan *plan, const gpu_card *card, const mmb_call *call);

const char *launch_repack(const void *entry, repack_args *args, const gpu_card *card, void *stream);

#endif
