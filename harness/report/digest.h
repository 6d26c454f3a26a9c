/* The summary that ends a sweep. */
#ifndef HARNESS_REPORT_DIGEST_H
#define HARNESS_REPORT_DIGEST_H

#include "harness/report/crossover.h"

#include <stdio.h>

enum { RANKED_CALLS = 10 };

/* The case that holds a record so far, such as the lowest speed-up. */
typedef struct {
    double value;
    char name[400];
} extreme;

typedef struct {
    backend_title title;
    size_t outcomes[STATUS_COUNT], ratios;
    double log_ratios, call_seconds;
    size_t costed; /* cases in `call_seconds` */
    bool only_baseline;
    extreme worst, first_failure, first_call, burst, thrift;
    size_t shared, throttled; /* cases */
    unsigned throttles;       /* that any of them met */
} standing;

typedef struct {
    standing *backends;
    size_t count;
    size_t outcomes[STATUS_COUNT];
    size_t unsettled;
    extreme widest;
    size_t imported;                 /* cases that a file gave a number of calls */
    extreme costliest[RANKED_CALLS]; /* in seconds on the baseline, the highest first */
    double call_seconds;
    crossovers crossovers;
} digest;

/* The records of one case. */
void add_to_digest(digest *d, const record *records, size_t count);
bool has_failures(const digest *d);
void print_digest(FILE *out, const digest *d);
void warn_of_unsettled(const digest *d);
void free_digest(digest *d);

#endif
