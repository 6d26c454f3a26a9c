#include "harness/run/roofline.h"

const char *const bound_names[] = {"arithmetic", "memory", "launch", nullptr};

roofline survey_device(const operands *data, int threads, timer_kind timer, double patience) {
    const device_methods *on = data->device;
    /* With an alpha of 0, a kernel need neither multiply nor read. */
    double peak = data->item.alpha != 0 ? on->peak_flops(data->item.dtype, threads, patience) : NAN;
    if (isnan(peak))
        return (roofline){};
    stretch matrices[OPERAND_COUNT];
    for (int which = 0; which < OPERAND_COUNT; which++) {
        const matrix *m = &data->of[which].view;
        matrices[which] = stretch_of(data, which, data->sets);
        matrices[which].bytes = (size_t)(m->batches * m->rows * m->cols * mmb_size(m->dtype));
    }
    double reading = on->read_seconds(matrices, threads, data->cold);
    if (isnan(reading))
        return (roofline){};
    return (roofline){{
        [BOUND_ARITHMETIC] = 1e9 * case_flops(&data->item) / peak,
        [BOUND_MEMORY] = 1e9 * reading,
        [BOUND_LAUNCH] = on->launch_seconds
                             ? 1e9 * on->launch_seconds(timer == TIMER_GRAPH, timer == TIMER_SYNCED)
                             : 0,
    }};
}

bound bound_of(const roofline *roof) {
    bound highest = 0;
    for (bound kind = 0; kind < BOUND_COUNT; kind++)
        highest = roof->floors_ns[kind] > roof->floors_ns[highest] ? kind : highest;
    return highest;
}
