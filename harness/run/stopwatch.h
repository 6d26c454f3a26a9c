/* Times batches of calls on one trial. */
#ifndef HARNESS_RUN_STOPWATCH_H
#define HARNESS_RUN_STOPWATCH_H

#include "harness/check/trial.h"
#include "harness/run/transfer.h"

/* The GPU's timers go from the most exact to the most tolerant. */
typedef enum {
    TIMER_CLOCK,  /* the host's clock */
    TIMER_GRAPH,  /* events around the replay of a CUDA graph */
    TIMER_EVENTS, /* events around ordinary launches */
    TIMER_SYNCED, /* the same, with a wait for the whole device after each call */
    TIMER_COUNT
} timer_kind;
extern const char *const timer_names[TIMER_COUNT];

typedef struct {
    trial *t;
    timer_kind timer;
    int64_t calls, batches;          /* calls in one batch, and batches in one sample */
    double call_seconds;             /* the latest figure */
    const host_copies *copies;       /* if each call comes with them */
    double part_seconds[PART_COUNT]; /* of that figure */
    void *recording;
    bool recording_failed, is_recording;
} stopwatch;

/* All of these need the timed data in every set of operands. */

/* The most exact timer that sees all of the backend's work. */
timer_kind choose_timer(trial *t, bool may_record);

/* Finds how many calls fill a sample of about `sample_seconds`. */
stopwatch start_stopwatch(trial *t, timer_kind timer, double sample_seconds);
stopwatch start_round_trips(trial *t, const host_copies *copies, timer_kind timer,
                            double sample_seconds);
void stop_stopwatch(stopwatch *watch);

/* Seconds for one call. */
double take_sample(stopwatch *watch);

/* Leaves the trial on the fastest of the variants that its backend offers. */
void choose_variant(trial *t, bool may_record);

#endif
