/* `naive`: the triple loop on one thread. `openmp:naive`: the same under `parallel for`. */
#include "kernels/cpu/naive.h"

static const char *multiply(const mmb_call *call) {
    for (int64_t batch = 0; batch < call->problem.batch; batch++)
        for (int64_t row = 0; row < call->problem.m; row++)
            naive_row(call, batch, row);
    return nullptr;
}

static const char *multiply_in_parallel(const mmb_call *call) {
#pragma omp parallel for num_threads(call->threads)
    for (int64_t row = 0; row < call->problem.m; row++)
        naive_row(call, 0, row);
    return nullptr;
}

const mmb_backend naive_backend = {
    .device = MMB_CPU,
    .dtypes = MMB_TYPE(MMB_I32) - 1,
    .features = MMB_ALL_FEATURES,
    .traits = MMB_SERIAL,
    .multiply = multiply,
};

const mmb_backend openmp_naive_backend = {
    .device = MMB_CPU,
    .dtypes = MMB_TYPE(MMB_F64) | MMB_TYPE(MMB_F32),

    .multiply = multiply_in_parallel,
};
