/* The time of a call as a run goes on, warm-up included, in bounded memory. */
#ifndef HARNESS_RUN_TIMELINE_H
#define HARNESS_RUN_TIMELINE_H

#include "harness/run/vitals.h"

#include <stddef.h>

enum { MOST_POINTS = 256 };

typedef struct {
    double seconds, call_ns, samples; /* sums, until they are divided by `samples` */
    gpu_state state;
} timeline_point;

typedef struct {
    timeline_point *points;
    size_t count;
    double samples_in_point;
    double warm_up_ends; /* seconds */
} timeline;

/* Samples taken evenly from `start` to `end`, in the turn that `watch` saw. When the line is full,
 * neighbours are joined. */
void extend_timeline(timeline *line, const double *call_seconds, int count, double start,
                     double end, const vigil *watch);
void free_timeline(timeline *line);

static inline double point_seconds(const timeline_point *p) { return p->seconds / p->samples; }
static inline double point_ns(const timeline_point *p) { return p->call_ns / p->samples; }

/* The time of a call in the first tenth of a second, if that is clearly under `level_ns`; else 0.
 */
double burst_ns(const timeline *line, double level_ns);

#endif
