/* The measuring loop under a scripted clock: this file stands in for the workers. */
#include "harness/run/contest.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { ENTRANTS = 2 };

static double now, calls_per_sample;
static double (*call_seconds)(int slot);
static int fails_at_turn, turns;
static timer_kind timers[ENTRANTS];

bool interrupted(void) { return false; }
void quiet_cpus(void) {}

bool revive(field *f, entrant *who, verdict *result) {
    who->link->pid = 1;
    return true;
}

reply ask_worker(worker_link *link, const request *asked, double deadline_seconds) {
    reply answer = {
        .call_seconds = call_seconds(asked->slot),
    };
    answer.timer = asked->step == STEP_INSPECT ? timers[asked->slot] : asked->timer;
    if (asked->step == STEP_ARM)
        calls_per_sample = ceil(asked->sample_seconds / answer.call_seconds);
    answer.calls_per_sample = (int64_t)calls_per_sample;
    if (asked->step != STEP_TURN)
        return answer;
    if (asked->slot == 1 && ++turns == fails_at_turn) {
        link->pid = 0;
        reject(&answer.verdict, STATUS_CRASHED, "scripted");
        return answer;
    }
    now += asked->lead_in_seconds;
    while (answer.count < asked->most_samples &&
           (!answer.count || answer.seconds < asked->turn_seconds)) {
        answer.samples[answer.count++] = call_seconds(asked->slot);
        double sample = calls_per_sample * call_seconds(asked->slot);
        answer.seconds += sample;
        now += sample;
    }
    return answer;
}

static record records[ENTRANTS];

static void race_with(int64_t size, run_settings settings, double (*script)(int)) {
    backend_choice backend = {.name = "scripted", .device = MMB_GPU};
    worker_link link = {MMB_GPU};
    entrant entrants[ENTRANTS] = {{&backend, 0, &link, 0}, {&backend, 0, &link, 1}};
    field f = {entrants, ENTRANTS, .settings = settings};
    for (int i = 0; i < ENTRANTS; i++)
        records[i] = (record){{size, size, size, 1}, .device = MMB_GPU};
    call_seconds = script;
    run_contest(&f, MMB_GPU, records, nullptr);
}

static void race(int64_t size, int64_t runs, double (*script)(int)) {
    race_with(size, (run_settings){.runs = runs, .timeout = 60}, script);
}

static int reset(void **state) {
    now = fails_at_turn = turns = 0;
    for (int i = 0; i < ENTRANTS; i++) {
        timers[i] = TIMER_GRAPH;
        free_record(&records[i]);
    }
    return 0;
}

static double steady(int slot) { return 1e-3; }
static double slow(int slot) { return 2; }
static double drifting(int slot) { return 1e-3 * (1 + 0.1 * now); }
static double warming(int slot) { return 1e-3 * (1 + 0.005 * now); }
static double swinging(int slot) { return 1e-3 * (1 + 0.08 * sin(2 * M_PI * now)); }
static double lopsided(int slot) { return 1e-3 * (0.94 + 0.16 * pow(sin(M_PI * now), 4)); }
static double long_and_swinging(int slot) { return 35 * swinging(slot); }
static double bursting(int slot) { return now < 0.4 ? 1e-3 : 1.2e-3; }
static double noisy(int slot) {
    return 1e-3 * (1 + (double)(hashed(1, (uint64_t)turns) % 100) / 100);
}

static bool is_level(double within) {
    return fabs(records[0].statistics.median / records[1].statistics.median - 1) < within;
}

static void steady_times_end_after_the_fewest_turns(void **state) {
    race(64, 0, steady);
    assert_int_equal(records[0].times.turns, FEWEST_TURNS);
    assert_true(records[0].statistics.settled && records[0].statistics.median == 1e6);
}

static void noisy_times_end_after_a_second_unsettled(void **state) {
    race(64, 0, noisy);
    assert_false(records[0].statistics.settled);
    assert_true(now > 2 && now < 2.1);
}

static void slow_calls_get_three_samples(void **state) {
    race(64, 0, slow);
    assert_int_equal(records[1].times.count, 3);
}

static void runs_gives_exactly_that_many(void **state) {
    for (int64_t runs = 1; runs < 3000; runs = 3 * runs + 1) {
        reset(nullptr);
        race(64, runs, noisy);
        assert_int_equal(records[0].times.count, runs);
        assert_int_equal(records[1].times.count, runs);
    }
}

static void drift_favours_neither(void **state) {
    race(64, 0, drifting);
    assert_true(is_level(0.01));
    reset(nullptr);
    race(8192, 0, warming);
    assert_true(is_level(0.002));
}

static void a_clock_that_swings_at_the_power_cap_is_averaged(void **state) {
    for (int phase = 0; phase < 20; phase++) {
        reset(nullptr);
        now = phase / 20.0;
        race(8192, 0, phase % 2 ? swinging : lopsided);
        assert_true(is_level(0.005) && fabs(records[0].statistics.median / 1e6 - 1) < 0.006);
        assert_in_range(records[0].calls_per_sample, 950, 1050);
        reset(nullptr);
        now = phase / 20.0;
        race(8192, 0, long_and_swinging);
        assert_float_equal(records[0].statistics.median / 35e6, 1, 0.006);
    }
}

static void a_heavy_case_warms_up_past_the_burst(void **state) {
    race(8192, 0, bursting);
    assert_true(records[0].statistics.min == 1.2e6);
}

static void only_a_real_burst_is_reported(void **state) {
    race(8192, 0, bursting);
    assert_true(records[0].burst_ns == 1e6 && records[0].statistics.median == 1.2e6);
    for (int phase = 0; phase < 50; phase++) {
        reset(nullptr);
        now = phase / 50.0;
        race(8192, 0, swinging);
        assert_true(records[0].burst_ns == 0);
    }
}

static void a_long_run_lasts_its_time_and_keeps_a_bounded_series(void **state) {
    race_with(8192, (run_settings){.seconds = 300, .timeout = 60}, bursting);
    const timeline *line = &records[0].course;
    assert_true(now > 600 && now < 620 && records[0].times.count <= 1100);
    assert_in_range(line->count, MOST_POINTS / 2, MOST_POINTS);
    assert_true(point_seconds(line->points) < line->warm_up_ends);
    assert_true(point_seconds(&line->points[line->count - 1]) > 550);
    assert_float_equal(point_ns(&line->points[line->count - 1]), 1.2e6, 1);
}

static void a_fault_reruns_the_others_in_its_worker(void **state) {
    fails_at_turn = 4;
    race(64, 12, steady);
    assert_int_equal(records[1].verdict.status, STATUS_CRASHED);
    assert_int_equal(records[0].verdict.status, STATUS_OK);
    assert_int_equal(records[0].times.count, 12);
}

static void one_backend_that_needs_events_gives_them_to_all(void **state) {
    timers[1] = TIMER_EVENTS;
    race(64, 1, steady);
    assert_int_equal(records[0].timer, TIMER_EVENTS);
}

static void the_interval_holds_the_median_19_times_in_20(void **state) {
    enum { TRIALS = 2000 };
    int held = 0;
    for (uint64_t attempt = 0; attempt < TRIALS; attempt++) {
        series s = {};
        for (uint64_t turn = 0; turn < FEWEST_TURNS + attempt % 30; turn++) {
            double level = 1 + (double)pick(hashed(attempt, turn), 1000) / 1000;
            add_turn(&s, (double[]){level, level, level, level}, 4); /* fully correlated */
        }
        summary found = summarise(&s);
        held += found.low <= 1.5e9 && 1.5e9 <= found.high;
        free_series(&s);
    }
    assert_in_range(held, TRIALS * 95 / 100, TRIALS * 99 / 100);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, reset, reset)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(steady_times_end_after_the_fewest_turns),
        TEST(noisy_times_end_after_a_second_unsettled),
        TEST(slow_calls_get_three_samples),
        TEST(runs_gives_exactly_that_many),
        TEST(drift_favours_neither),
        TEST(a_clock_that_swings_at_the_power_cap_is_averaged),
        TEST(a_heavy_case_warms_up_past_the_burst),
        TEST(only_a_real_burst_is_reported),
        TEST(a_long_run_lasts_its_time_and_keeps_a_bounded_series),
        TEST(a_fault_reruns_the_others_in_its_worker),
        TEST(one_backend_that_needs_events_gives_them_to_all),
        TEST(the_interval_holds_the_median_19_times_in_20),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
