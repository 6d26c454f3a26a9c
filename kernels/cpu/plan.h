/* How the CPU product is cut up and multiplied, chosen from its shape and the caches' sizes. */
#ifndef KERNELS_CPU_PLAN_H
#define KERNELS_CPU_PLAN_H

#include "kernels/cpu/leaves.h"
#include "mmbench.h"

enum { BATCHES, ROWS, COLS, DEPTH, AXES };

/* All in the kernel's terms: when `swapped`, it computes the transpose of C from B and A. */
typedef struct {
    const leaves *leaves;
    method method;
    bool swapped;
    int64_t sizes[AXES];
    block whole; /* without its data, alpha and beta */
    int64_t a_batch_step, b_batch_step, c_batch_step;

    int threads;
    int64_t task_sizes[AXES], parts[AXES], tasks;
    bool dynamic;   /* tasks are long enough to hand out as threads come free */
    bool one_block; /* one call of a leaf does a whole product */

    int64_t block_rows, block_depth;
    bool packs_a, packs_b;
    /* Sums go to scratch memory first if K is split, or if the kernel cannot store C's order. */
    bool staged;
    int64_t stage_row_step;
    size_t packed_b_at, stage_at, scratch_bytes; /* for each thread; the packed A is first */
} cpu_plan;

/* `choices` ends with nullptr. */
cpu_plan plan_cpu_gemm(const mmb_problem *p, const leaves *const *choices, int threads);
void describe_cpu_plan(const cpu_plan *plan, char *text, size_t size);

#endif
