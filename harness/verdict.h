/* How a case went on one backend. */
#ifndef HARNESS_VERDICT_H
#define HARNESS_VERDICT_H

#include "harness/support.h"

typedef enum {
    STATUS_OK,
    STATUS_UNCHECKED,
    STATUS_SKIPPED,
    STATUS_WRONG,
    STATUS_CRASHED,
    STATUS_TIMEOUT,
    STATUS_COUNT
} status;
extern const char *const status_names[STATUS_COUNT];

typedef struct {
    status status;
    bool trespassed; /* it wrote outside C, so nothing else in its process can be trusted */
    char reason[512];
} verdict;

/* NaN where a check did not run. */
typedef struct {
    double rms, max, bits;
} accuracy;

static inline bool has_time(status s) { return s <= STATUS_UNCHECKED; }
static inline bool is_failure(status s) { return s >= STATUS_WRONG; }

/* Sets the verdict, and returns false so that a check can end with it. */
bool reject(verdict *result, status s, const char *format, ...) PRINTF_LIKE(3);

#endif
