/* How long samples, turns and the warm-up last, and when sampling ends. */
#ifndef HARNESS_RUN_PACING_H
#define HARNESS_RUN_PACING_H

#include "harness/case.h"
#include "harness/run/statistics.h"

typedef struct {
    double sample_seconds;
    double turn_seconds;
    double lead_in_seconds; /* untimed, after another backend's turn */
    double warm_up_seconds; /* of the device, which all backends share */
    double warm_up_calls;   /* enough, if they end sooner than that */
} pacing;

pacing pacing_for(const bench_case *item, mmb_device device, const run_settings *settings);
double warm_up_seconds(const pacing *pace, double call_seconds, size_t backends);

/* Whether a backend, with `seconds` of samples so far, needs another round. */
bool needs_samples(const run_settings *settings, const series *so_far, double seconds);

/* The most that it takes in its next turn. One that has settled goes on beside the others, so that
 * all see the same drift. */
int samples_in_turn(const run_settings *settings, const series *so_far, double seconds);

#endif
