/* The --shapes grammar. */
#ifndef HARNESS_PLAN_SHAPES_H
#define HARNESS_PLAN_SHAPES_H

#include <stdbool.h>
#include <stdint.h>

enum { MAX_CASES = 1000000 };

typedef struct {
    int64_t m, n, k;
    bool constant_work; /* from a workW item, and so named after W */
} shape;

typedef void shape_sink(shape, void *context);

/* Hands each shape of one item to `sink`. Returns why the item is bad, before the first shape, or
 * NULL. The text lasts until the next call. */
const char *expand_shapes(const char *item, shape_sink *sink, void *context);

#endif
