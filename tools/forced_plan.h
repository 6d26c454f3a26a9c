/* Runs one chosen plan of the `cuda` backend under the harness, for calibration and for tests. */
#ifndef TOOLS_FORCED_PLAN_H
#define TOOLS_FORCED_PLAN_H

#include "harness/check/trial.h"
#include "kernels/cuda/plan.h"

typedef struct {
    device_info info;
    gpu_card card;
} test_gpu;

/* Returns why there is no GPU, or nullptr. */
const char *open_test_gpu(test_gpu *gpu);

/* One such trial can be open at a time. */
bool open_forced_trial(trial *t, const test_gpu *gpu, const gpu_plan *plan, operands *data,
                       verdict *result);

#endif
