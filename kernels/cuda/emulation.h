/* An f32 product from three f16 ones, with the native product behind it. Both are launched, and
 * what the split finds in the operands lets one of them run, so the host never waits. */
#ifndef KERNELS_CUDA_EMULATION_H
#define KERNELS_CUDA_EMULATION_H

#include "kernels/cuda/plan.h"

typedef struct {
    gpu_plan native, halves;
    const char *why_native; /* nullptr if the operands decide */
    repack_args split;      /* but for the pointers */
    /* The workspace holds the native plan's, the findings with the maxima and counts, and the
     * halves. */
    size_t findings_offset, statistics_bytes, halves_offsets[2], workspace_bytes;
} emulation_plan;

/* Returns false if the card has no native kernel. `forced` is nullptr, or a kernel of
 * warpgroup_split to use whatever the sizes. */
bool plan_emulation(const mmb_problem *p, const gpu_card *card, const gpu_kernel *forced,
                    emulation_plan *plan);

/* Each returns CUDA's error, or nullptr. */
const char *prepare_emulation(const emulation_plan *plan, const gpu_card *card);
const char *launch_emulation(const emulation_plan *plan, const gpu_card *card,
                             const mmb_call *call);

/* Why the last call used native arithmetic, or nullptr if it did not. It waits for the GPU. */
const char *why_native(const emulation_plan *plan, const mmb_call *call);

#endif
