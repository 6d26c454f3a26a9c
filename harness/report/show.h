/* mmbench show: prints saved results, and merges or converts them. */
#ifndef HARNESS_REPORT_SHOW_H
#define HARNESS_REPORT_SHOW_H

#include "harness/plan/options.h"

/* Returns the exit status. */
int show_files(const options *given);

#endif
