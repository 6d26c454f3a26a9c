/* A rough count of the cycles that a plan takes. */
#ifndef KERNELS_CPU_COSTS_H
#define KERNELS_CPU_COSTS_H

#include "kernels/cpu/plan.h"

typedef struct {
    int64_t l1, l2; /* bytes for each core */
} caches;

/* Infinite for a plan that cannot run. Also sets `dynamic`, which follows from the time of a task.
 */
double total_cycles(cpu_plan *plan, caches cache);

#endif
