/* `cuda`: the best of our own kernels for the case. */
#include "kernels/cuda/launch.h"

#include <stdio.h>
#include <stdlib.h>

static gpu_card card;

static const char *open_cuda(mmb_library *library) {
    const char *reason = inspect_card(&card);
    snprintf(library->version, sizeof library->version, "kernels for sm_%d", card.arch);
    return reason;
}

static size_t workspace(const mmb_call *call) {
    gpu_plan plan;
    return choose_plan(&call->problem, &card, 1, &plan) ? plan.workspace_bytes : 0;
}

static const char *prepare(mmb_call *call) {
    gpu_plan plan;
    if (!choose_plan(&call->problem, &card, 1, &plan))
        return TOO_MANY_TILES;
    const char *reason = prepare_plan(&plan, &card);
    if (reason || !(call->state = malloc(sizeof plan)))
        return reason ? reason : "out of memory";
    *(gpu_plan *)call->state = plan;
    return nullptr;
}

static const char *multiply(const mmb_call *call) { return launch_plan(call->state, &card, call); }

static const char *describe(const mmb_call *call) {
    static kernel_name name;
    name = name_plan(call->state);
    return name.text;
}

static void release(mmb_call *call) { free(call->state); }

const mmb_backend cuda_backend = {
    .device = MMB_GPU,
    .dtypes = MMB_TYPE(MMB_F64) | MMB_TYPE(MMB_F32) | MMB_TYPE(MMB_TF32) | MMB_TYPE(MMB_F16) |
              MMB_TYPE(MMB_BF16),
    .features = MMB_ALL_FEATURES,
    .open = open_cuda,
    .workspace = workspace,
    .prepare = prepare,
    .multiply = multiply,
    .describe = describe,
    .release = release,
};
