#include "tools/forced_plan.h"

#include "kernels/cuda/launch.h"

static gpu_plan forced;
static gpu_card card;

static size_t workspace(const mmb_call *call) { return forced.workspace_bytes; }
static const char *prepare(mmb_call *call) { return prepare_plan(&forced, &card); }
static const char *multiply(const mmb_call *call) { return launch_plan(&forced, &card, call); }

/* The plan fits one problem, so a diagnosis may not try simpler ones. */
static const char *refuse(const mmb_problem *p) { return "forced"; }

const char *open_test_gpu(test_gpu *gpu) {
    const char *reason = gpu_device.open(0, &gpu->info);
    return reason ? reason : inspect_card(&gpu->card);
}

bool open_forced_trial(trial *t, const test_gpu *gpu, const gpu_plan *plan, operands *data,
                       verdict *result) {
    static const open_backend backend = {{.device = MMB_GPU,
                                          .refuse = refuse,
                                          .workspace = workspace,
                                          .prepare = prepare,
                                          .multiply = multiply}};
    forced = *plan;
    card = gpu->card;
    return open_trial(t, &backend, data, result);
}
