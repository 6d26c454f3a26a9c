/* A GPU's state and energy during one backend's turns. The supervisor reads the sensors while the
 * worker keeps the card busy. */
#ifndef HARNESS_RUN_VITALS_H
#define HARNESS_RUN_VITALS_H

#include "harness/device/sensors.h"

extern const char *const sensor_names[SENSOR_COUNT];

enum { THROTTLE_BITS = 8, TURN_READINGS = 64 };
/* By bit. The first says that the card is idle, and is never kept. */
extern const char *const throttle_names[THROTTLE_BITS];

typedef struct {
    double readings;
    gpu_state sums;                 /* with every throttle that was seen */
    double joules, metered_seconds; /* between steps of the energy counter */
} vitals;

/* One watch over the card, which goes from turn to turn. Times are seconds on any one clock. */
typedef struct {
    vitals *of; /* the backend whose turn it is, or was */
    double samples_start, samples_end;
    bool meters;
    gpu_state latest;
    double latest_at;
    struct {
        double at;
        gpu_state state;
    } readings[TURN_READINGS]; /* of this turn */
    int count;
    double joules, joules_at, step_at; /* `step_at` is 0 until a step is seen in this stint */
} vigil;

static inline gpu_state summed(gpu_state a, gpu_state b) {
    for (int sensor = 0; sensor < SENSOR_COUNT; sensor++)
        a.of[sensor] += b.of[sensor];
    a.throttles |= b.throttles;
    return a;
}

vigil new_vigil(void);
void watch_turn(vigil *v, vitals *of, double now, double lead_in, double seconds);

/* Returns the seconds until it wants to look again. */
double look_at_gpu(vigil *v, double now);

/* The reading that is nearest to a point in the turn's samples, from 0 to 1. */
gpu_state state_within_turn(const vigil *v, double share);

static inline double mean_reading(const vitals *seen, int sensor) {
    return seen->sums.of[sensor] / seen->readings;
}

/* NaN unless the counter was followed for long enough. */
double metered_watts(const vitals *seen);

#endif
