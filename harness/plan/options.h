/* The command line. One table drives the parser and the help. */
#ifndef HARNESS_PLAN_OPTIONS_H
#define HARNESS_PLAN_OPTIONS_H

#include "harness/case.h"

#include <stdio.h>

typedef struct {
    char **items;
    size_t count;
} text_list;

typedef struct {
    int64_t *items; /* no two alike */
    size_t count;
} number_list;

enum { TRANS_B = 1, TRANS_A = 2 }; /* the bits of a --trans value */

typedef struct {
    text_list shapes, shapes_files, backends, plugins;
    number_list dtypes, transposes, batches; /* empty unless given */
    number_list threads;
    int out_dtype; /* -1: each input type's own */
    int layout, fill, check;
    int cache; /* -1: each device's own */
    double alpha, beta;
    int64_t pad, device;
    run_settings run;
    const char *baseline, *label, *json, *futhark_program, *dump;
    text_list files; /* for compare, as are the next two lines */
    double threshold;
    bool markdown, strict;
    bool dry_run, help, version;
    char **command; /* the whole argv */
} options;

/* Reads argv from `first` on. Bad usage ends the program with one line. */
options parse_options(char **argv, int first, bool compares);
void free_options(options *given);

void print_help(FILE *out);

#endif
