/* Which kernel runs a problem, and how K is split. */
#ifndef KERNELS_CUDA_PLAN_H
#define KERNELS_CUDA_PLAN_H

#include "kernels/cuda/kernel.h"

typedef struct {
    int arch; /* of the code that runs on it, as 90 */
    int multiprocessors, shared_bytes;
} gpu_card;

typedef struct {
    const gpu_kernel *kernel;
    gemm_args args; /* but for the pointers, alpha and beta */
    int layout;     /* which of the kernel's entries */
    int64_t blocks;
    int shared_bytes;
    size_t mailbox_bytes;
} gpu_plan;

/* The kernels for a type, by index, until NULL. */
const gpu_kernel *kernel_at(mmb_dtype dtype, int index);

typedef struct {
    char text[64];
} kernel_name;
kernel_name name_kernel(const gpu_kernel *kernel);

/* Returns false if this kernel cannot run the problem in exactly `splits` parts of K. */
bool make_plan(const mmb_problem *p, const gpu_card *card, const gpu_kernel *kernel, int splits,
               gpu_plan *plan);

/* The plan that is predicted to be fastest. Returns false if the card has no kernel for it. */
bool choose_plan(const mmb_problem *p, const gpu_card *card, gpu_plan *best);

#endif
