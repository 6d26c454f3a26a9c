/* The least time that a device could take for a case. */
#ifndef HARNESS_RUN_ROOFLINE_H
#define HARNESS_RUN_ROOFLINE_H

#include "harness/run/stopwatch.h"

typedef enum { BOUND_ARITHMETIC, BOUND_MEMORY, BOUND_LAUNCH, BOUND_COUNT } bound;
extern const char *const bound_names[BOUND_COUNT + 1];

typedef struct {
    double floors_ns[BOUND_COUNT]; /* all 0 where any is not known; a host has no launch */
} roofline;

/* `patience` is the time worth spending on a better figure. */
roofline survey_device(const operands *data, int threads, timer_kind timer, double patience);

static inline bool is_known(const roofline *roof) { return roof->floors_ns[BOUND_ARITHMETIC] > 0; }
bound bound_of(const roofline *roof);

#endif
