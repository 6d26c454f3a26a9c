/* The commands that use backends. Each returns the exit status. */
#ifndef HARNESS_RUN_SWEEP_H
#define HARNESS_RUN_SWEEP_H

#include "harness/plan/options.h"

int run_sweep(const options *given);
int list_backends(const options *given);

#endif
