#include "harness/run/vitals.h"

#include <math.h>
#include <stddef.h>

const char *const sensor_names[SENSOR_COUNT] = {"clock_mhz", "temperature_c", "power_w"};
const char *const throttle_names[THROTTLE_BITS] = {
    nullptr,      "clock setting", "power cap",     "hardware slowdown",
    "sync boost", "heat",          "hardware heat", "power brake"};

/* Seconds between readings of the counter, and of the state. */
static constexpr double METER_PERIOD = 0.01;
static constexpr double STATE_PERIOD = 0.05;

vigil new_vigil(void) { return (vigil){.latest = {{NAN, NAN, NAN}}}; }

void watch_turn(vigil *v, vitals *of, double now, double lead_in, double seconds) {
    if (v->of != of)
        v->joules_at = v->step_at = 0;
    v->of = of;
    v->samples_start = now + lead_in;
    v->samples_end = v->samples_start + seconds;
    v->meters = lead_in + seconds >= 2 * METER_PERIOD;
    v->count = 0;
}

/* The counter moves in steps, so energy is known only from one step to another. Both must fall in
 * one backend's stint, and each between two readings that are close together. */
static void follow_counter(vigil *v, double now) {
    double joules = read_joules(), step_at = (v->joules_at + now) / 2;
    if (now - v->joules_at > 5 * METER_PERIOD) {
        v->step_at = 0;
    } else if (joules > v->joules) {
        if (v->step_at) {
            v->of->joules += joules - v->joules;
            v->of->metered_seconds += step_at - v->step_at;
        }
        v->step_at = step_at;
    }
    v->joules = joules;
    v->joules_at = now;
}

static void read_state(vigil *v, double now) {
    const unsigned idle = 1;
    v->latest = read_gpu_state();
    v->latest.throttles &= ((1U << THROTTLE_BITS) - 1) & ~idle;
    v->latest_at = now;
    v->readings[v->count].at = now;
    v->readings[v->count++].state = v->latest;
    v->of->readings++;
    v->of->sums = summed(v->of->sums, v->latest);
}

double look_at_gpu(vigil *v, double now) {
    double length = v->samples_end - v->samples_start;
    /* The counter takes milliseconds to read, for which the card would wait at the end of a turn.
     */
    if (v->meters && fabs(now - v->samples_end - METER_PERIOD / 2) > METER_PERIOD)
        follow_counter(v, now);
    double period = fmax(STATE_PERIOD, length / (TURN_READINGS - 1));
    if (now >= v->samples_start && v->count < TURN_READINGS &&
        (!v->of->readings || now - v->latest_at >= period))
        read_state(v, now);
    return METER_PERIOD;
}

gpu_state state_within_turn(const vigil *v, double share) {
    double at = v->samples_start + share * (v->samples_end - v->samples_start);
    int i = 0;
    while (i + 1 < v->count && v->readings[i].at + v->readings[i + 1].at < 2 * at)
        i++;
    return v->count ? v->readings[i].state : v->latest;
}

double metered_watts(const vitals *seen) {
    const double long_enough = 0.5; /* for the timing of two steps to err by 2% */
    return seen->metered_seconds >= long_enough ? seen->joules / seen->metered_seconds : NAN;
}
