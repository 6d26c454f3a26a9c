/* `mmbench compare OLD NEW`. */
#ifndef HARNESS_REPORT_COMPARE_H
#define HARNESS_REPORT_COMPARE_H

#include "harness/plan/options.h"

/* Returns the exit status. */
int compare_files(const options *given);

#endif
