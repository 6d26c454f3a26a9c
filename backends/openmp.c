/* `openmp`: our CPU kernels, in the widest instruction set that the processor has. */
#include "kernels/cpu/gemm.h"

#include <stdio.h>
#include <stdlib.h>

/* For MMB_F64 and MMB_F32. */
#define DECLARE_LEAVES(isa) extern const leaves leaves_##isa##_double, leaves_##isa##_float
#define LEAVES_OF(isa) {&leaves_##isa##_double, &leaves_##isa##_float}
DECLARE_LEAVES(avx512);
DECLARE_LEAVES(avx512half);
DECLARE_LEAVES(avx2);
DECLARE_LEAVES(portable);

typedef struct {
    bool supported;
    const leaves *full[2], *half[2]; /* by the width of their vectors; `half` may be nullptr */
} instruction_set;

static instruction_set chosen;

static const char *open_openmp(mmb_library *library) {
    const instruction_set sets[] = {
#ifdef __x86_64__
        {__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl"), LEAVES_OF(avx512),
         LEAVES_OF(avx512half)},
        {__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"), LEAVES_OF(avx2)},
#endif
        {true, LEAVES_OF(portable)},
    };
    const char *wanted = getenv("MMBENCH_ISA");
    for (size_t i = 0; i < sizeof sets / sizeof *sets; i++) {
        const char *isa = sets[i].full[MMB_F64]->isa;
        if (!sets[i].supported || (wanted && *wanted && strcmp(wanted, isa) != 0))
            continue;
        chosen = sets[i];
        snprintf(library->version, sizeof library->version, "%s kernels", isa);
        return nullptr;
    }
    return "MMBENCH_ISA takes avx512, avx2 or portable, and this CPU must have that set";
}

static cpu_plan plan_for(const mmb_call *call) {
    mmb_dtype dtype = call->problem.dtype;
    return plan_cpu_gemm(&call->problem,
                         (const leaves *[]){chosen.full[dtype], chosen.half[dtype], nullptr},
                         call->threads);
}

static size_t workspace(const mmb_call *call) {
    cpu_plan plan = plan_for(call);
    return plan.scratch_bytes * (size_t)plan.threads;
}

static const char *prepare(mmb_call *call) {
    cpu_plan *plan = call->state = malloc(sizeof *plan);
    if (!plan)
        return "out of memory";
    *plan = plan_for(call);
    return nullptr;
}

static const char *multiply(const mmb_call *call) {
    run_cpu_gemm(call->state, call);
    return nullptr;
}

static const char *describe(const mmb_call *call) {
    static char text[128];
    describe_cpu_plan(call->state, text, sizeof text);
    return text;
}

static void release(mmb_call *call) { free(call->state); }

const mmb_backend openmp_backend = {
    .device = MMB_CPU,
    .dtypes = MMB_TYPE(MMB_F64) | MMB_TYPE(MMB_F32),
    .features = MMB_ALL_FEATURES,

    .open = open_openmp,
    .workspace = workspace,
    .prepare = prepare,
    .multiply = multiply,
    .describe = describe,
    .release = release,
};
