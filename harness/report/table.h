/* The table that people read. It never passes the page's width. */
#ifndef HARNESS_REPORT_TABLE_H
#define HARNESS_REPORT_TABLE_H

#include "harness/report/record.h"

#include <stdio.h>

typedef struct {
    FILE *out;
    bool colour;
    size_t cases;
    case_name shared_options; /* when every case has the same, they go in the heading */
    bool options_differ;
    int shape_width, case_width, backend_width, baseline_width;
    bool has_emulated, has_events;
} table;

/* Show it every case and backend before the head, so that rows can be printed as they arrive. */
table new_table(FILE *out);
void fit_case(table *t, const bench_case *item);
void fit_backend(table *t, const record *r);

void print_table_head(table *t);
void print_case(table *t, const record *records, size_t count);
void print_table_foot(const table *t);

#endif
