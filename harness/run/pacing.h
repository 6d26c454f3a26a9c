/* How long samples, turns and the warm-up last, and when sampling ends. */
#ifndef HARNESS_RUN_PACING_H
#define HARNESS_RUN_PACING_H

#include "harness/case.h"
#include "harness/run/statistics.h"

/* A backend takes a stint of one or more turns, and then the next backend has its stint. */
typedef struct pacing {
    double sample_seconds;
    double turn_seconds;
    int turns_in_stint;
    double lead_in_seconds; /* untimed, after another backend's stint */
    double warm_up_seconds; /* of the device, which all backends share */
    double warm_up_calls;   /* enough, if they end sooner than that */
    double most_seconds;    /* of samples, for each backend */
    /* If the warm-up or the first round shows an unsteady rate, sampling starts again at this pace.
     */
    const struct pacing *when_unsteady;
    double rest_seconds; /* before a lighter case, which would find the clock still lowered */
    bool pools_stints;   /* the mean of a stint counts as one sample */
} pacing;

pacing pacing_for(const bench_case *item, mmb_device where, const run_settings *settings);
/* Whether its time series is worth saving. */
bool is_long_run(const run_settings *settings);
double warm_up_seconds(const pacing *pace, double call_seconds, size_t backends);
bool is_unsteady(const series *so_far);

/* Whether a backend, with `seconds` of samples so far, needs another round. */
bool needs_samples(const pacing *pace, const run_settings *settings, const series *so_far,
                   double seconds);

/* The most that it takes in its next turn. One that has settled goes on beside the others, so that
 * all see the same drift. */
int samples_in_turn(const pacing *pace, const run_settings *settings, const series *so_far,
                    double seconds);

#endif
