#include "harness/run/timeline.h"

#include "harness/support.h"

#include <math.h>
#include <stdlib.h>

static timeline_point joined(timeline_point a, timeline_point b) {
    return (timeline_point){a.seconds + b.seconds, a.call_ns + b.call_ns, a.samples + b.samples,
                            summed(a.state, b.state)};
}

/* The first points stay as they are, so that the start of a long run keeps its detail. */
static void make_room(timeline *line) {
    enum { KEPT = 16 };
    line->count = KEPT;
    for (size_t i = KEPT; i < MOST_POINTS; i += 2)
        line->points[line->count++] = joined(line->points[i], line->points[i + 1]);
    line->samples_in_point *= 2;
}

void extend_timeline(timeline *line, const double *call_seconds, int count, double start,
                     double end, const vigil *watch) {
    if (!line->points)
        *line = (timeline){new_array(MOST_POINTS, sizeof *line->points), .samples_in_point = 1};
    for (int i = 0; i < count; i++) {
        timeline_point sample = {start + (end - start) * (i + 1) / count, 1e9 * call_seconds[i], 1,
                                 state_within_turn(watch, (i + 0.5) / count)};
        if (line->count && line->points[line->count - 1].samples < line->samples_in_point) {
            line->points[line->count - 1] = joined(line->points[line->count - 1], sample);
            continue;
        }
        if (line->count == MOST_POINTS)
            make_room(line);
        line->points[line->count++] = sample;
    }
}

void free_timeline(timeline *line) {
    free(line->points);
    *line = (timeline){};
}

double burst_ns(const timeline *line, double level_ns) {
    enum { FEWEST_LATER_POINTS = 6 };
    const timeline_point *p = line->points;
    timeline_point first = {};
    size_t i = 0;
    for (; i < line->count && point_seconds(&p[i]) - point_seconds(p) < 0.1; i++)
        first = joined(first, p[i]);
    if (line->count - i < FEWEST_LATER_POINTS || point_ns(&first) > 0.97 * level_ns)
        return 0;
    /* A rate that comes back later is noise. The first half may still hold the way down. */
    for (i = (i + line->count) / 2; i < line->count; i++)
        if (point_ns(&p[i]) <= point_ns(&first))
            return 0;
    return rint(100 * point_ns(&first)) / 100;
}
