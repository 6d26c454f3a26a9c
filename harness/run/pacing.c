#include "harness/run/pacing.h"

#include "harness/run/protocol.h"

/* From this size on, a product can hold a GPU at its power cap. The clock then falls after about
 * 0.1 s, and short turns would share one clock and hide a difference in power. */
static const double HEAVY_FLOPS = 0x1p32;

pacing pacing_for(const bench_case *item, mmb_device device, const run_settings *settings) {
    if (device == MMB_CPU)
        return (pacing){settings->runs ? 2.5e-4 : 1e-3, 0.01, 3e-3, 0.03, 100};
    if (case_flops(item) >= HEAVY_FLOPS)
        return (pacing){0.01, 0.08, 0.03, 0.6, INFINITY};
    return (pacing){1e-3, 3e-3, 0, 5e-3, INFINITY};
}

double warm_up_seconds(const pacing *pace, double call_seconds, size_t backends) {
    return fmin(pace->warm_up_seconds / (double)backends, pace->warm_up_calls * call_seconds);
}

int samples_in_turn(const run_settings *settings, const series *so_far, double seconds) {
    if (settings->runs) {
        int64_t left = settings->runs - (int64_t)so_far->count;
        return (int)min64(min64(left, max64(1, settings->runs / FEWEST_TURNS)), MOST_TURN_SAMPLES);
    }
    bool out_of_time = seconds >= fmin(1, settings->timeout / 4) && so_far->count >= FEWEST_SAMPLES;
    return out_of_time ? 0 : MOST_TURN_SAMPLES;
}

bool needs_samples(const run_settings *settings, const series *so_far, double seconds) {
    return samples_in_turn(settings, so_far, seconds) &&
           (settings->runs || so_far->turns < FEWEST_TURNS || !summarise(so_far).settled);
}
