/* The progress bar, which appears only when stderr is a terminal. */
#ifndef HARNESS_REPORT_PROGRESS_H
#define HARNESS_REPORT_PROGRESS_H

#include "harness/case.h"

typedef struct {
    bool shown;
    size_t total;
    double started;
} progress;

progress new_progress(size_t total);
void show_progress(const progress *bar, size_t done, const bench_case *next);

#endif
