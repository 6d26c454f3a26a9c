/* Records as JSON values. */
#ifndef HARNESS_REPORT_JSON_H
#define HARNESS_REPORT_JSON_H

#include "harness/report/record.h"

#include <cJSON.h>

enum { FORMAT_VERSION = 1 };

/* Text that is safe to publish: valid UTF-8, with the home directory as ~. */
cJSON *published(const char *text);
void add_published(cJSON *object, const char *key, const char *text);

void set_calls(cJSON *fields, int64_t calls, const char *name);

/* The value under `datasets`: an object with times, or a failure's string. */
cJSON *dataset_value(const record *r);

/* The value under `failed` or `skipped`. */
cJSON *setback_value(const record *r);

#endif
