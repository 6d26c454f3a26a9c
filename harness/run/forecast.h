/* Skips a case that would not finish within --timeout, before it has used that time up. */
#ifndef HARNESS_RUN_FORECAST_H
#define HARNESS_RUN_FORECAST_H

#include "harness/check/trial.h"

/* Whether the calls that a case needs fit in the timeout, with `other_seconds` of other work. */
bool fits_timeout(const trial *t, double other_seconds, verdict *result);

/* For a case whose first call might take too long: judges by calls on smaller problems. */
bool fits_by_probing(const open_backend *backend, operands *data, verdict *result);

#endif
