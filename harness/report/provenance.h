/* What it takes to repeat a run: options, versions, hardware and environment. */
#ifndef HARNESS_REPORT_PROVENANCE_H
#define HARNESS_REPORT_PROVENANCE_H

#include "harness/plan/cases.h"
#include "harness/report/json.h"
#include "harness/run/field.h"

cJSON *describe_run(const options *given, const field *f, const case_list *cases,
                    const backend_choice *backend);
cJSON *describe_command(const options *given);

/* A line for each device in use. */
void print_devices(FILE *out, const field *f);

#endif
