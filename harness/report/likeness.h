/* Whether the results of two runs may stand under one program key. */
#ifndef HARNESS_REPORT_LIKENESS_H
#define HARNESS_REPORT_LIKENESS_H

#include "harness/report/json_cursor.h"

/* Hands over each difference between two values in words. `path` names them. */
typedef void difference_sink(const char *text, void *context);
void find_differences(const cJSON *old, const cJSON *new, const char *path, difference_sink *sink,
                      void *context);

/* The rest return the first difference between two programs' `mmbench` objects in words, or
 * nullptr. The text lasts until the next call. */

/* In the settings, or in the hardware that either's backend ran on and both describe. */
const char *difference_of_runs(const cJSON *old, const cJSON *new);

/* In those, or in the backend and its library. */
const char *difference_of_programs(const cJSON *old, const cJSON *new);

/* In one value. */
const char *difference_at(const cJSON *old, const cJSON *new, const char *path);

#endif
