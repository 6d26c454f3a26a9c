/* Reads a result file: mmbench's own, or a plain one from `futhark bench --json`. */
#ifndef HARNESS_REPORT_SAVED_H
#define HARNESS_REPORT_SAVED_H

#include "harness/report/json_cursor.h"
#include "harness/report/record.h"

typedef struct {
    char *key;
    cJSON *about; /* its `mmbench` object without the results in it, or nullptr */
    bool is_complete;
    size_t first, count; /* among the file's results */
} saved_program;

typedef struct {
    record record; /* of a plain file, only the status and the median with its interval */
    const char *program;
    const cJSON *about;
    char *dataset;
    json_text text; /* its value under `datasets`, `failed` or `skipped` */
} saved_result;

typedef struct {
    const char *path;
    char *text;
    saved_program *programs;
    saved_result *results; /* in the file's order */
    size_t program_count, count;
    bool is_plain;
    char fault[768]; /* empty if the file was read */
} saved_file;

/* Reads and closes `file`. Free the result even if it has a fault. */
saved_file parse_saved(FILE *file, const char *path);

/* A fault ends the program. `own` refuses a plain file too. */
saved_file read_saved(const char *path, bool own);
void free_saved(saved_file *file);

/* Orders records, or saved results. 0 means the same backend and case: a label, a dataset's name
 * and the default thread count may all differ. */
int compare_records(const void *a, const void *b);

#endif
