/* The results that --resume finds in the --json file. */
#ifndef HARNESS_RUN_RESUME_H
#define HARNESS_RUN_RESUME_H

#include "harness/plan/cases.h"
#include "harness/report/results.h"
#include "harness/run/field.h"

typedef struct {
    saved_file file;
    void *tree; /* its results, by backend and case */
} earlier_run;

/* Empty without --resume, or if there is no file yet. */
void read_earlier_run(earlier_run *earlier, const options *given);
void free_earlier_run(earlier_run *earlier);

/* Copies all its results. Ends the program if this run's could not stand beside them. */
void continue_earlier_run(const earlier_run *earlier, results *saved, const field *f,
                          const case_list *cases);

/* The saved result of this backend and case, or NULL. */
const record *earlier_result(const earlier_run *earlier, const record *wanted);

#endif
