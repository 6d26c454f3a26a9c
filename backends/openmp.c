/* `openmp`: our CPU kernels, in the widest instruction set that the processor has. */
#include "kernels/cpu/gemm.h"

#include <stdio.h>
#include <stdlib.h>

extern const leaves leaves_avx512_double, leaves_avx512_float, leaves_avx2_double,
    leaves_avx2_float, leaves_portable_double, leaves_portable_float;

static const leaves *chosen[2]; /* for MMB_F64 and MMB_F32 */

static const char *open_openmp(mmb_library *library) {
    const struct {
        bool supported;
        const leaves *f64, *f32;
    } sets[] = {
#ifdef __x86_64__
        {__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl"),
         &leaves_avx512_double, &leaves_avx512_float},
        {__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"), &leaves_avx2_double,
         &leaves_avx2_float},
#endif
        {true, &leaves_portable_double, &leaves_portable_float},
    };
    const char *wanted = getenv("MMBENCH_ISA");
    for (size_t i = 0; i < sizeof sets / sizeof *sets; i++) {
        if (!sets[i].supported || (wanted && *wanted && strcmp(wanted, sets[i].f64->isa) != 0))
            continue;
        chosen[MMB_F64] = sets[i].f64;
        chosen[MMB_F32] = sets[i].f32;
        snprintf(library->version, sizeof library->version, "%s kernels", sets[i].f64->isa);
        return NULL;
    }
    return "MMBENCH_ISA takes avx512, avx2 or portable, and this CPU must have that set";
}

static cpu_plan plan_for(const mmb_call *call) {
    return plan_cpu_gemm(&call->problem, chosen[call->problem.dtype], call->threads);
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
    return NULL;
}

static const char *multiply(const mmb_call *call) {
    run_cpu_gemm(call->state, call);
    return NULL;
}

static const char *describe(const mmb_call *call) {
    static char text[128];
    const cpu_plan *plan = call->state;
    snprintf(text, sizeof text, "%s packed %dx%d", plan->leaves->isa, plan->leaves->tile_rows,
             plan->leaves->tile_cols);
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
