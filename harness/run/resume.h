/* The results that --resume finds in the --json file. */
#ifndef HARNESS_RUN_RESUME_H
#define HARNESS_RUN_RESUME_H

#include "harness/plan/cases.h"
#include "harness/report/results.h"
#include "harness/run/field.h"

typedef struct {
    saved_file file;
    void *tree;                   /* its results, by backend and case */
    const planned_case **planned; /* for each result, its case in this run, or nullptr */
} earlier_run;

/* Empty without --resume, or if there is no file yet. */
void read_earlier_run(earlier_run *earlier, const options *given);
void free_earlier_run(earlier_run *earlier);

/* Ends the program if this run's results could not stand beside them. */
void match_earlier_run(earlier_run *earlier, const options *given, const field *f,
                       const case_list *cases);

/* Once they are matched. */
void copy_earlier_run(const earlier_run *earlier, results *saved);

/* Notes this run's command in the programs that were copied. */
void record_resumption(results *saved);

/* The saved result of this backend and case, or nullptr. */
const record *earlier_result(const earlier_run *earlier, const record *wanted);

#endif
