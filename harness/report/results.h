/* The --json and --csv files. Each record becomes text once, and a save only joins that text. */
#ifndef HARNESS_REPORT_RESULTS_H
#define HARNESS_REPORT_RESULTS_H

#include "harness/plan/options.h"
#include "harness/report/json.h"
#include "harness/report/output.h"
#include "harness/report/saved.h"

/* Rows, or the members of a JSON object without its braces. */
typedef struct {
    char *text;
    size_t length;
    FILE *stream;
} buffer;

typedef struct {
    char *key;
    cJSON *about; /* the program's `mmbench` object, but for what changes */
    buffer datasets, failed, skipped;
} program;

typedef struct {
    const options *given;
    output json, csv; /* without a name if not asked for */
    buffer rows;
    program **programs;
    size_t count;
    bool has_unsaved;
    double next_save;
} results;

/* Ends the program if a file cannot be written, or if writing it would destroy an input or an
 * unfinished sweep. */
void open_results(results *saved, const options *given);
void close_results(results *saved);

static inline bool is_saving(const results *saved) { return saved->json.name || saved->csv.name; }
static inline FILE *table_stream(const results *saved) {
    return saved->json.is_stdout || saved->csv.is_stdout ? stderr : stdout;
}

/* The caller frees it. */
char *program_key(const options *given, const record *r);
program *find_program(const results *saved, const char *key);
/* Takes `about` over. */
program *add_program(results *saved, const char *key, cJSON *about);

void add_result(results *saved, program *home, const record *r);
void copy_result(results *saved, program *home, const saved_result *old);

void save_results(results *saved, bool complete);
/* Saves news every two seconds, or less often once that would take a noticeable share of the time.
 */
void save_now_and_then(results *saved);

#endif
