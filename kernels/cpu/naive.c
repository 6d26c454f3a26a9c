#include "kernels/cpu/naive.h"

MMB_INLINE float round_to_tf32(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    bits = (bits + 0x1000) & ~UINT32_C(0x1fff);
    memcpy(&value, &bits, sizeof bits);
    return value;
}

/* Inlined once for each type, so that only one of the three sums is left in each copy. */
MMB_INLINE void multiply_row(const mmb_call *call, mmb_dtype dtype, int64_t batch, int64_t i) {
    const mmb_problem p = call->problem;
    for (int64_t j = 0; j < p.n; j++) {
        double sum64 = 0;
        float sum32 = 0;
        int64_t whole_sum = 0;
        for (int64_t k = 0; k < p.k; k++) {
            double a = mmb_load(dtype, call->a, mmb_index_a(&p, batch, i, k));
            double b = mmb_load(dtype, call->b, mmb_index_b(&p, batch, k, j));
            if (dtype == MMB_F64)
                sum64 += a * b;
            else if (dtype == MMB_I8)
                whole_sum += (int64_t)a * (int64_t)b;
            else if (dtype == MMB_TF32)
                sum32 += round_to_tf32((float)a) * round_to_tf32((float)b);
            else
                sum32 += (float)a * (float)b;
        }
        int64_t at = mmb_index_c(&p, batch, i, j);
        double old = p.beta == 0 ? 0 : mmb_load(p.out_dtype, call->c, at);
        double result = p.alpha * (sum64 + sum32 + (double)whole_sum) + p.beta * old;
        /* Integers wrap, as they do in hardware. */
        mmb_store(p.out_dtype, call->c, at, dtype == MMB_I8 ? (int32_t)(int64_t)result : result);
    }
}

void naive_row(const mmb_call *call, int64_t batch, int64_t row) {
    switch (call->problem.dtype) {
    case MMB_F64: multiply_row(call, MMB_F64, batch, row); break;
    case MMB_F32: multiply_row(call, MMB_F32, batch, row); break;
    case MMB_I8: multiply_row(call, MMB_I8, batch, row); break;
    default: multiply_row(call, call->problem.dtype, batch, row);
    }
}
