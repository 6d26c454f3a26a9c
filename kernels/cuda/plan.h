/* Which kernel runs a problem, and how. */
#ifndef KERNELS_CUDA_PLAN_H
#define KERNELS_CUDA_PLAN_H

#include "kernels/cuda/repack.h"

typedef struct {
    int arch; /* of the code that runs on it, as 90 */
    int multiprocessors, shared_bytes;
} gpu_card;

typedef struct {
    const gpu_kernel *kernel;
    gemm_args args;     /* but for the pointers, alpha and beta */
    repack_args repack; /* but for the pointers */
    int layout;         /* which of the kernel's entries */
    int resident;       /* blocks that fit on a multiprocessor, at least */
    unsigned blocks;
    int shared_bytes;
    /* The workspace holds the mailbox, and then the repacked operands. */
    size_t repack_offsets[2], workspace_bytes;
} gpu_plan;

/* The most of K that one block takes. */
static inline int64_t split_depth(const gemm_args *args) {
    int64_t depth = (int64_t)((args->k_chunks - 1) / args->splits.by + 1) * args->k_chunk;
    return depth < args->k ? depth : args->k;
}

/* The kernels for a type, by index, until nullptr. */
const gpu_kernel *kernel_at(mmb_dtype dtype, int index);

typedef struct {
    char text[96];
} kernel_name;
kernel_name name_kernel(const gpu_kernel *kernel);
kernel_name name_plan(const gpu_plan *plan);

/* A for 0, and B for 1. */
gpu_operand view_operand(const mmb_problem *p, int which);

/* For a copy whose lines are `to_step` apart, and run along K or not. */
repack_job repack_job_for(const gpu_operand *operand, int k, int batch, bool along_k,
                          int64_t to_step);

#define TOO_MANY_TILES "it has more than 2147483647 tiles; use a smaller --batch"

/* Returns false if this kernel cannot run the problem in exactly `splits` parts of K. */
bool make_plan(const mmb_problem *p, const gpu_card *card, const gpu_kernel *kernel, int splits,
               gpu_plan *plan);

/* The plan that is predicted to be fastest, of those that have fitted costs and cut each sum into
 * `fewest_chains` or more. Returns false if the card has no kernel for it. */
bool choose_plan(const mmb_problem *p, const gpu_card *card, int fewest_chains, gpu_plan *best);

#endif
