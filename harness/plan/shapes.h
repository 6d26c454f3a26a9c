/* The --shapes grammar. */
#ifndef HARNESS_PLAN_SHAPES_H
#define HARNESS_PLAN_SHAPES_H

#include "mmbench.h"

enum { MAX_CASES = 1000000 };

typedef struct {
    int64_t m, n, k;
    bool constant_work; /* from a workW item, and so named after W */
    /* What a file states besides, for a row or a logged call. Zeros are the defaults. */
    int64_t batch, pads[3];
    double beta;
    bool has_dtype, has_out_dtype, trans_a, trans_b;
    mmb_dtype dtype, out_dtype;
    bool is_call;
    const char *name; /* may be nullptr, and lasts only as long as the sink runs */
} shape;

typedef void shape_sink(shape, void *context);

/* Hands each shape of one item to `sink`. Returns why the item is bad, before the first shape, or
 * nullptr. The text lasts until the next call. */
const char *expand_shapes(const char *item, shape_sink *sink, void *context);

#endif
