/* Reads a result file: mmbench's own, or a plain one from `futhark bench --json`. */
#ifndef HARNESS_REPORT_SAVED_H
#define HARNESS_REPORT_SAVED_H

#include "harness/run/statistics.h"

#include <cJSON.h>

typedef struct {
    char *identity;                /* the same for the same case and backend in any of our files */
    char *futhark_identity;        /* program and dataset, which is all that a plain file has */
    const char *program, *dataset; /* as the file names them */
    const cJSON *about;            /* the program's `mmbench` object, or NULL */
    const char *setback;           /* why it has no time, or NULL */
    summary times;                 /* nanoseconds; only the median and its interval */
    size_t samples;
} saved_result;

typedef struct {
    const char *path;
    cJSON *root;
    saved_result *results; /* in the file's order */
    size_t count;
    bool is_plain;
} saved_file;

/* A file that cannot be read ends the program with one line. */
saved_file read_saved(const char *path);
void free_saved(saved_file *file);

static inline cJSON *member(const cJSON *object, const char *key) {
    return cJSON_GetObjectItemCaseSensitive(object, key);
}

#endif
