/* From the JSON of json.c back to a record, without its samples. */
#ifndef HARNESS_REPORT_DECODE_H
#define HARNESS_REPORT_DECODE_H

#include "harness/report/json_cursor.h"
#include "harness/report/record.h"

/* Returns what is wrong with the fields, or nullptr. The record owns its `name` and `baseline`. */
const char *decode_fields(const cJSON *fields, record *r);

/* The padding of A, B or C. */
const cJSON *saved_pad(const cJSON *fields, int operand_index);

/* The part of a record that its program's `mmbench` object holds, into which it then points. */
void decode_backend(const cJSON *about, record *r);

#endif
