/* Seeded draws for property tests. */
#ifndef TESTS_UNIT_RANDOM_H
#define TESTS_UNIT_RANDOM_H

#include "harness/case.h"
#include "harness/check/pattern.h"
#include "harness/dtype.h"

static uint64_t draws;

static inline int64_t below(int64_t count) { return pick(hashed(2027, draws++), count); }

/* From 1 to `most`, with each doubling equally likely. */
static inline int64_t log_uniform(int64_t most) {
    return (int64_t)pow((double)most + 1, (double)below(1 << 20) * 0x1p-20);
}

/* Every option is drawn; the sizes are left to the caller. */
static inline bench_case random_options(mmb_dtype dtype) {
    static const double alphas[] = {1, 1, -2, 3, 0}, betas[] = {0, 0, 1, -2};
    bench_case item = {.dtype = dtype, .out_dtype = dtypes[dtype].output};
    item.batch = below(4) ? 1 : 2 + below(3);
    item.pads[0] = item.pads[1] = item.pads[2] = below(2) ? 0 : below(9);
    item.alpha = alphas[below(5)];
    item.beta = betas[below(4)];
    item.trans_a = below(2);
    item.trans_b = below(2);
    item.column_major = !below(4);
    if (mmb_size(item.out_dtype) == 2 && !below(3))
        item.out_dtype = MMB_F32;
    return item;
}

#endif
