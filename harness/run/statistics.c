#include "harness/run/statistics.h"

#include "harness/support.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static int ascending(const void *a, const void *b) {
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

static double *sorted_copy(const double *values, size_t count) {
    double *sorted = memcpy(new_array(count, sizeof *sorted), values, count * sizeof *sorted);
    qsort(sorted, count, sizeof *sorted, ascending);
    return sorted;
}

static double middle(const double *sorted, size_t count) {
    return (sorted[(count - 1) / 2] + sorted[count / 2]) / 2;
}

void add_turn(series *s, const double *seconds, size_t count) {
    if (!count)
        return;
    for (size_t i = 0; i < count; i++) {
        /* Rounded here, so that the saved samples give exactly the saved statistics. */
        double steps = seconds[i] < 1e-5 ? 100 : 1;
        s->samples = grow(s->samples, s->count, sizeof *s->samples);
        s->samples[s->count++] = fmax(1, rint(seconds[i] * 1e9 * steps)) / steps;
    }
    double *sorted = sorted_copy(s->samples + s->count - count, count);
    s->turn_medians = grow(s->turn_medians, s->turns, sizeof *s->turn_medians);
    s->turn_medians[s->turns++] = middle(sorted, count);
    free(sorted);
}

void pool_turns(series *s, size_t count_before, size_t turns_before) {
    size_t pooled = s->count - count_before;
    double seconds = 0;
    for (size_t i = count_before; i < s->count; i++)
        seconds += 1e-9 * s->samples[i] / (double)pooled;
    s->count = count_before;
    s->turns = turns_before;
    add_turn(s, &seconds, pooled > 0);
}

void free_series(series *s) {
    free(s->samples);
    free(s->turn_medians);
    *s = (series){};
}

/* How many of `count` sorted values can go from each end, with the rest still holding the median
 * at 95% confidence: the number below the median is binomial. */
static size_t values_to_trim(size_t count) {
    double n = (double)count, tail = 0;
    for (size_t trim = 0;; trim++) {
        double i = (double)trim;
        tail += exp(lgamma(n + 1) - lgamma(i + 1) - lgamma(n - i + 1) - n * M_LN2);
        if (tail > 0.025)
            return trim ? trim - 1 : 0;
    }
}

summary summarise(const series *s) {
    double *sorted = sorted_copy(s->samples, s->count), squares = 0;
    summary result = {.median = middle(sorted, s->count),
                      .min = sorted[0],
                      .low = sorted[0],
                      .high = sorted[s->count - 1]};
    free(sorted);
    for (size_t i = 0; i < s->count; i++)
        result.mean += s->samples[i] / (double)s->count;
    for (size_t i = 0; i < s->count; i++)
        squares += pow(s->samples[i] - result.mean, 2);
    result.stddev = s->count > 1 ? sqrt(squares / (double)(s->count - 1)) : 0;
    if (s->turns >= FEWEST_TURNS) {
        size_t trim = values_to_trim(s->turns);
        sorted = sorted_copy(s->turn_medians, s->turns);
        result.low = fmin(sorted[trim], result.median);
        result.high = fmax(sorted[s->turns - 1 - trim], result.median);
        result.settled = result.low >= 0.99 * result.median && result.high <= 1.01 * result.median;
        free(sorted);
    }
    return result;
}
