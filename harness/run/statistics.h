/* Samples, and what they say. */
#ifndef HARNESS_RUN_STATISTICS_H
#define HARNESS_RUN_STATISTICS_H

#include <stddef.h>

/* Six turns are the fewest whose extremes hold the median with 95% confidence. */
enum { FEWEST_SAMPLES = 3, FEWEST_TURNS = 6 };

/* Nanoseconds for one call. */
typedef struct {
    double *samples;
    size_t count;
    double *turn_medians;
    size_t turns;
} series;

typedef struct {
    double median, min, mean, stddev;
    double low, high; /* the median's 95% interval; with few turns, the range of the samples */
    bool settled;     /* the interval is within 1% of the median */
} summary;

void add_turn(series *s, const double *seconds, size_t count);
/* Replaces the turns since the series had these counts by one sample: their mean. */
void pool_turns(series *s, size_t count_before, size_t turns_before);
void free_series(series *s);

/* Samples of one turn share the machine's state, so only turns count as independent. */
summary summarise(const series *s);

#endif
