/* One row for each case and backend, made from its JSON. */
#ifndef HARNESS_REPORT_CSV_H
#define HARNESS_REPORT_CSV_H

#include <cJSON.h>
#include <stdio.h>

void print_csv_head(FILE *out);
void print_csv_row(FILE *out, const char *program, const cJSON *about, const cJSON *fields);

#endif
