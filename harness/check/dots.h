/* Chosen elements of the right result, computed on the operands' device in higher precision. */
#ifndef HARNESS_CHECK_DOTS_H
#define HARNESS_CHECK_DOTS_H

#include "harness/check/trial.h"

typedef struct {
    position at;
    double actual, expected;
    double error;     /* actual - expected, to more bits than `expected` has */
    double magnitude; /* |alpha||A||B| + |beta||C| */
} comparison;

/* Returns false to stop early. */
typedef bool comparison_sink(const comparison *, void *context);

/* Visits `count` elements of C after the trial's last call: in row-major order from `first`, or
 * a scattered sample. */
void compare_elements(const trial *t, int64_t first, int64_t count, bool scattered,
                      comparison_sink *sink, void *context);

comparison compare_element(const trial *t, position at);

static inline int64_t element_count(const matrix *m) { return m->batches * m->rows * m->cols; }

/* "C[3,17] is 412, expected 420", as a wrong verdict. */
bool reject_element(const trial *t, const comparison *wrong, verdict *result);

#endif
