/* Runs the passes of the checks on the host's cores. */
#ifndef HARNESS_DEVICE_HOST_PASSES_H
#define HARNESS_DEVICE_HOST_PASSES_H

#include "harness/check/pass.h"

int64_t host_parts(int64_t lines, int64_t length);
void run_host_pass(const pass *p);

#endif
