/* The command line. */
#ifndef HARNESS_PLAN_OPTIONS_H
#define HARNESS_PLAN_OPTIONS_H

#include "harness/case.h"

typedef struct {
    char **items;
    size_t count;
} text_list;

typedef struct {
    int64_t *items; /* no two alike */
    size_t count;
} number_list;

enum { MAX_SHARDS = 100000 };

typedef struct {
    int64_t index, count; /* a count of 0 means the whole sweep */
} shard;

typedef enum {
    COMMAND_SWEEP,
    COMMAND_LIST,
    COMMAND_SHOW,
    COMMAND_COMPARE,
    COMMAND_COUNT
} command_kind;

typedef struct {
    command_kind kind;
    text_list shapes, shapes_files, backends, plugins;
    number_list dtypes, transposes, batches; /* empty unless given */
    number_list threads, transfers;
    int out_dtype; /* -1: each input type's own */
    int layout, fill, check;
    int cache;          /* -1: each device's own */
    double alpha, beta; /* beta is NaN unless given */
    int64_t pads[3];    /* -1 unless given */
    int64_t device;
    shard shard;
    run_settings run;
    const char *baseline, *label, *json, *csv, *futhark_program, *dump;
    bool resume, overwrite;
    text_list files; /* for show and compare */
    bool json_precedes_files;
    double threshold;
    bool markdown, strict;
    bool dry_run, help, manual, version;
    char **command; /* the whole argv */
} options;

/* Bad usage ends the program with one line. */
options parse_options(char **argv);
void free_options(options *given);

#endif
