/* Energy and state from scripted sensors, whose counter moves in steps. */
#include "harness/run/vitals.h"
#include "tests/unit/random.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static double now, joules, counted, next_step, step_period;

double read_joules(void) { return counted; }

gpu_state read_gpu_state(void) { return (gpu_state){{now, 40, 300}, 1 | 4}; }

static void pass_time(double seconds, double watts) {
    for (int ticks = (int)ceil(seconds / 1e-4); ticks > 0; ticks--) {
        now += 1e-4;
        joules += 1e-4 * watts;
        if (now >= next_step)
            counted = joules, next_step += step_period;
    }
}

static void take_turn(vigil *v, vitals *of, double lead_in, double seconds, double watts) {
    watch_turn(v, of, now, lead_in, seconds);
    for (double end = now + lead_in + seconds; now < end;)
        pass_time(fmin(end - now, look_at_gpu(v, now) + 1e-4 * (double)below(30)), watts);
}

static vigil start(double period) {
    now = 1;
    step_period = period;
    next_step = now + period * (double)below(100) / 100;
    return new_vigil();
}

static void backends_that_take_turns_each_get_their_own_power(void **state) {
    for (int trial = 0; trial < 50; trial++) {
        vigil v = start(0.01 * (double)(1 + below(10)));
        vitals seen[2] = {};
        for (int turn = 0; turn < 24; turn++)
            take_turn(&v, &seen[turn / 6 % 2], turn % 6 ? 0 : 0.15, 0.17, turn / 6 % 2 ? 700 : 200);
        assert_float_equal(metered_watts(&seen[0]), 200, 6);
        assert_float_equal(metered_watts(&seen[1]), 700, 21);
    }
}

static void short_turns_give_a_state_but_no_energy(void **state) {
    vigil v = start(0.1);
    vitals seen[2] = {};
    for (int turn = 0; turn < 200; turn++) {
        take_turn(&v, &seen[turn % 2], 0, 0.03, 300);
        assert_true(seen[turn % 2].readings >= 1 && isnan(metered_watts(&seen[turn % 2])));
    }
    assert_int_equal(seen[0].sums.throttles, 4);
}

static void a_sample_gets_the_state_of_its_moment(void **state) {
    vigil v = start(0.1);
    vitals seen = {};
    take_turn(&v, &seen, 1, 20, 300);
    for (int tenth = 0; tenth <= 10; tenth++)
        assert_float_equal(state_within_turn(&v, tenth / 10.0).of[0], 2 + 2 * tenth, 0.4);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(backends_that_take_turns_each_get_their_own_power),
        cmocka_unit_test(short_turns_give_a_state_but_no_energy),
        cmocka_unit_test(a_sample_gets_the_state_of_its_moment),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
