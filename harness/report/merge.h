/* Joins the programs of result files. Results that are not alike never share a program. */
#ifndef HARNESS_REPORT_MERGE_H
#define HARNESS_REPORT_MERGE_H

#include "harness/report/saved.h"

typedef struct {
    char *key;
    cJSON *about;
    const saved_result **results;
    size_t count;
    void *by_fields, *by_name; /* search trees over the results */
} merged_program;

typedef struct {
    merged_program *programs;
    size_t count;
    bool is_complete;
} merger;

/* Says on stderr what it kept apart, and what is missing. The result points into the files. */
merger merge_files(const saved_file *files, size_t count);
void free_merger(merger *m);

#endif
