/* The --shapes grammar. */
#ifndef HARNESS_PLAN_SHAPES_H
#define HARNESS_PLAN_SHAPES_H

#include "mmbench.h"

enum { MAX_CASES = 1000000 };

typedef struct {
    int64_t m, n, k;
    bool constant_work; /* from a workW item, and so named after W */
    /* What a row of a table states besides. */
    int64_t batch; /* 0 if it does not */
    bool has_dtype, has_trans, trans_a, trans_b;
    mmb_dtype dtype;
} shape;

typedef void shape_sink(shape, void *context);

/* Hands each shape of one item to `sink`. Returns why the item is bad, before the first shape, or
 * NULL. The text lasts until the next call. */
const char *expand_shapes(const char *item, shape_sink *sink, void *context);

#endif
