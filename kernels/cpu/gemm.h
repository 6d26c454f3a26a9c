/* The tuned CPU product, in f32 and f64. */
#ifndef KERNELS_CPU_GEMM_H
#define KERNELS_CPU_GEMM_H

#include "kernels/cpu/leaves.h"
#include "mmbench.h"

typedef struct {
    const leaves *leaves;
    int threads;
    int64_t task_rows, task_cols; /* the part of C that one task owns */
    int64_t block_rows, block_depth;
    size_t scratch_bytes; /* for each thread */
} cpu_plan;

cpu_plan plan_cpu_gemm(const mmb_problem *p, const leaves *kernels, int threads);

/* The call's workspace holds `scratch_bytes` for each of the plan's threads. */
void run_cpu_gemm(const cpu_plan *plan, const mmb_call *call);

#endif
