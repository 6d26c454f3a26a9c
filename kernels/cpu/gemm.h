/* The tuned CPU product, in f32 and f64. */
#ifndef KERNELS_CPU_GEMM_H
#define KERNELS_CPU_GEMM_H

#include "kernels/cpu/plan.h"

/* The call's workspace holds `scratch_bytes` for each of the plan's threads. */
void run_cpu_gemm(const cpu_plan *plan, const mmb_call *call);

#endif
