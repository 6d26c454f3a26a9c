/* `cuda-split`: f32 accuracy from f16 tensor cores, and native f32 where that cannot be promised.
 */
#include "kernels/cuda/emulation.h"
#include "kernels/cuda/launch.h"

#include <stdio.h>
#include <stdlib.h>

static gpu_card card;

static const char *open_split(mmb_library *library) {
    const char *reason = inspect_card(&card);
    if (!reason && card.arch != HOPPER)
        return "it needs a Hopper GPU and a build with CUDA_ARCH=90a; `cuda` runs f32 on any GPU";
    snprintf(library->version, sizeof library->version, "kernels for sm_%d", card.arch);
    return reason;
}

static size_t workspace(const mmb_call *call) {
    emulation_plan plan;
    return plan_emulation(&call->problem, &card, nullptr, &plan) ? plan.workspace_bytes : 0;
}

static const char *prepare(mmb_call *call) {
    emulation_plan plan;
    if (!plan_emulation(&call->problem, &card, nullptr, &plan))
        return TOO_MANY_TILES;
    const char *reason = prepare_emulation(&plan, &card);
    if (reason || !(call->state = malloc(sizeof plan)))
        return reason ? reason : "out of memory";
    *(emulation_plan *)call->state = plan;
    return nullptr;
}

static const char *multiply(const mmb_call *call) {
    return launch_emulation(call->state, &card, call);
}

static const char *describe(const mmb_call *call) {
    static char text[192];
    const emulation_plan *plan = call->state;
    const char *reason = why_native(plan, call);
    if (reason)
        snprintf(text, sizeof text, "native, as %s: %s", reason, name_plan(&plan->native).text);
    else
        snprintf(text, sizeof text, "split: %s", name_plan(&plan->halves).text);
    return text;
}

static void release(mmb_call *call) { free(call->state); }

const mmb_backend cuda_split_backend = {
    .device = MMB_GPU,
    .dtypes = MMB_TYPE(MMB_F32),
    .features = MMB_ALL_FEATURES,
    .traits = MMB_EMULATED,
    .open = open_split,
    .workspace = workspace,
    .prepare = prepare,
    .multiply = multiply,
    .describe = describe,
    .release = release,
};
