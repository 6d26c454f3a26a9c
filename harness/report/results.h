/* The futhark-style JSON file. Each record becomes text once, and a save only joins that text. */
#ifndef HARNESS_REPORT_RESULTS_H
#define HARNESS_REPORT_RESULTS_H

#include "harness/report/json.h"
#include "harness/report/output.h"

/* The members of a JSON object, without its braces. */
typedef struct {
    char *text;
    size_t length;
    FILE *stream;
} members;

typedef struct {
    char *key;
    cJSON *about; /* the program's `mmbench` object, but for what changes */
    members datasets, failed, skipped;
} program;

typedef struct {
    output *file;
    const char *one_program, *label;
    program **programs;
    size_t count;
    double next_save;
} results;

/* A new program has no `about` yet: give it one. */
program *program_for(results *saved, const record *r);
void add_result(const results *saved, program *home, const record *r);

void save_results(results *saved, bool complete);
/* Saves every few seconds, or less often once that would take a noticeable share of the time. */
void save_now_and_then(results *saved);
void free_results(results *saved);

#endif
