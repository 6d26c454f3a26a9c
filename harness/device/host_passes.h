/* Runs the passes of the checks on the host's cores. */
#ifndef HARNESS_DEVICE_HOST_PASSES_H
#define HARNESS_DEVICE_HOST_PASSES_H

#include "harness/check/pass.h"

#ifdef __x86_64__
#define FOR_EACH_HOST_ISA \
    __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define FOR_EACH_HOST_ISA
#endif

int64_t host_parts(int64_t lines, int64_t length);
void run_host_pass(const pass *p);

/* Ends the threads that passes have started. They would spin for milliseconds, and take cores from
 * a backend that has threads of its own. */
void rest_host_threads(void);
/* Tells it of a team that is about to start. */
void note_host_threads(int threads);

#endif
