#include "harness/run/pacing.h"

#include "harness/run/protocol.h"

/* From this size on, a product can hold a GPU at its power cap. */
static constexpr double HEAVY_FLOPS = 0x1p32;

static const pacing on_cpu = {1e-3, 0.01, 1, 3e-3, 0.03, 100, 1};
static const pacing counted_on_cpu = {2.5e-4, 0.01, 1, 3e-3, 0.03, 100, 1};
static const pacing light = {1e-3, 3e-3, 1, 0, 5e-3, INFINITY, 1};

/* At the cap, an H100's clock swings by about 8% with a period of a second, so a stint lasts that
 * long. The swing is lopsided, and only its mean is steady. After a backend that draws more power,
 * the clock needs 0.15 s to recover. */
static const pacing at_power_cap = {0.01, 1.0 / 6, 6, 0.15, 0, INFINITY, 2.5, .pools_stints = true};
static const pacing heavy = {0.01, 0.04, 3, 0.15, 0.6, INFINITY, 1, &at_power_cap, 0.5};

pacing pacing_for(const bench_case *item, mmb_device where, const run_settings *settings) {
    enum { SAMPLES_IN_TIME = 1000, TURNS_IN_TIME = 50 };
    pacing pace = where == MMB_CPU                  ? settings->runs ? counted_on_cpu : on_cpu
                  : case_flops(item) >= HEAVY_FLOPS ? heavy
                                                    : light;
    if (settings->seconds) {
        pace.sample_seconds = fmax(pace.sample_seconds, settings->seconds / SAMPLES_IN_TIME);
        pace.turn_seconds = fmax(pace.turn_seconds, settings->seconds / TURNS_IN_TIME);
        pace.turn_seconds = fmin(pace.turn_seconds, settings->seconds / FEWEST_TURNS);
    }
    return pace;
}

bool is_long_run(const run_settings *settings) {
    return settings->seconds || settings->runs >= 100;
}

bool is_unsteady(const series *so_far) {
    summary found = summarise(so_far);
    return found.high - found.low > 0.03 * found.median;
}

double warm_up_seconds(const pacing *pace, double call_seconds, size_t backends) {
    return fmin(pace->warm_up_seconds / (double)backends, pace->warm_up_calls * call_seconds);
}

int samples_in_turn(const pacing *pace, const run_settings *settings, const series *so_far,
                    double seconds) {
    if (settings->runs) {
        int64_t left = settings->runs - (int64_t)so_far->count;
        return (int)min64(min64(left, max64(1, settings->runs / FEWEST_TURNS)), MOST_TURN_SAMPLES);
    }
    if (settings->seconds)
        return seconds < settings->seconds ? MOST_TURN_SAMPLES : 0;
    bool out_of_time = seconds >= fmin(pace->most_seconds, settings->timeout / 4) &&
                       so_far->count >= FEWEST_SAMPLES;
    return out_of_time ? 0 : MOST_TURN_SAMPLES;
}

bool needs_samples(const pacing *pace, const run_settings *settings, const series *so_far,
                   double seconds) {
    return samples_in_turn(pace, settings, so_far, seconds) &&
           (settings->runs || settings->seconds || so_far->turns < FEWEST_TURNS ||
            !summarise(so_far).settled);
}
