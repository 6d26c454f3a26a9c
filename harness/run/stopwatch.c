#include "harness/run/stopwatch.h"

#include "harness/check/checks.h"
#include "harness/device/placement.h"
#include "harness/dtype.h"

#include <stdlib.h>

const char *const timer_names[TIMER_COUNT] = {"clock", "graph", "events", "events+sync"};

enum { MOST_GPU_CALLS = 512, MOST_HOST_CALLS = 1 << 24 };

/* A call this long needs no second opinion on its time. */
static constexpr double LONG_CALL = 0.1;

static void start_batch(void *context) {
    stopwatch *watch = context;
    const operands *data = watch->t->data;
    for (int64_t call = 0, set = 0; call < watch->calls; call++) {
        const char *error = start_call(watch->t, set);
        if (error && !watch->is_recording)
            device_fault("it reported an error: %s", error);
        if (error) {
            watch->recording_failed = true;
            return;
        }
        if (watch->timer == TIMER_SYNCED)
            data->device->finish();
        set = set + 1 == data->sets ? 0 : set + 1;
    }
    if (watch->timer == TIMER_EVENTS && !watch->copies)
        data->device->finish();
}

static work batch_of(stopwatch *watch) {
    mmb_problem timed = case_problem(&watch->t->data->item);
    watch->t->call.problem = timed;
    return (work){start_batch, watch};
}

void stop_stopwatch(stopwatch *watch) {
    if (watch->recording)
        watch->t->data->device->discard(watch->recording);
    watch->recording = nullptr;
}

static bool record_batch(stopwatch *watch) {
    stop_stopwatch(watch);
    watch->is_recording = true;
    watch->recording = watch->t->data->device->record(batch_of(watch));
    watch->is_recording = false;
    if (watch->recording_failed)
        stop_stopwatch(watch);
    return watch->recording;
}

static bool work_escapes(stopwatch *watch) {
    const double noise = 4e-6 + 0.01 * watch->t->fastest_call;
    for (int tries = 0; tries < 3; tries++)
        if (watch->t->data->device->overhang(batch_of(watch)) < noise)
            return false;
    return true;
}

/* A launch on some other stream runs at once, and is missing from the recording. */
static bool replay_is_right(stopwatch *watch) {
    trial quiet = *watch->t;
    quiet.witness = nullptr;
    if (quiet.data->settings.check == CHECK_NONE)
        return true;
    fill_timed_operand(quiet.data, OPERAND_C);
    quiet.data->device->time(batch_of(watch), watch->recording, false);
    return check_reference(&quiet, &(accuracy){}, &(verdict){});
}

timer_kind choose_timer(trial *t, bool may_record) {
    if (!t->data->device->record)
        return TIMER_CLOCK;
    stopwatch watch = {.t = t, .timer = TIMER_GRAPH, .calls = 1};
    if (work_escapes(&watch))
        return TIMER_SYNCED;
    if (!may_record)
        return TIMER_EVENTS;
    announce_recording(true);
    bool recorded = record_batch(&watch);
    announce_recording(false);
    if (!recorded)
        return TIMER_EVENTS;
    bool whole = replay_is_right(&watch);
    stop_stopwatch(&watch);
    return whole ? TIMER_GRAPH : TIMER_SYNCED;
}

static double time_batch(stopwatch *watch) {
    operands *data = watch->t->data;
    work batch = batch_of(watch);
    if (watch->t->call.problem.beta != 0) {
        data->between_samples = true;
        fill_timed_operand(data, OPERAND_C);
        data->between_samples = false;
        spread_operand(data, OPERAND_C);
        data->device->finish();
    }
    for (int which = 0; data->cold && data->device->evict && which < OPERAND_COUNT; which++)
        data->device->evict(stretch_of(data, which, min64(watch->calls, data->sets)));
    if (watch->recording)
        watch->t->calls_made += watch->calls;
    return data->device->time(batch, watch->recording, data->cold);
}

/* A batch during which two threads shared a CPU timed the scheduler. */
static double time_uncrowded_batch(stopwatch *watch) {
    enum { MOST_RETAKES = 3 };
    double seconds = time_batch(watch);
    for (int retakes = 0; watch->timer == TIMER_CLOCK && spread_threads() && seconds < LONG_CALL &&
                          retakes < MOST_RETAKES;
         retakes++)
        seconds = time_batch(watch);
    return seconds;
}

static double sample_round_trips(stopwatch *watch) {
    double parts[PART_COUNT] = {};
    for (int64_t trip = 0; trip < watch->batches; trip++)
        time_round_trip(watch->copies, batch_of(watch), parts);
    watch->call_seconds = 0;
    for (int part = 0; part < PART_COUNT; part++)
        watch->call_seconds += watch->part_seconds[part] = parts[part] / (double)watch->batches;
    return watch->call_seconds;
}

double take_sample(stopwatch *watch) {
    if (watch->copies)
        return sample_round_trips(watch);
    double seconds = 0;
    for (int64_t batch = 0; batch < watch->batches; batch++)
        seconds += time_uncrowded_batch(watch);
    return watch->call_seconds = seconds / (double)(watch->calls * watch->batches);
}

static int64_t most_calls(const trial *t) {
    const operands *data = t->data;
    double most = data->device->record ? MOST_GPU_CALLS : MOST_HOST_CALLS;
    if (data->cold && !data->outgrows_cache)
        most = (double)data->sets;
    /* Each reuse scales C by beta, which must take it neither to infinity nor to subnormals. */
    double beta = fabs(case_problem(&data->item).beta);
    if (beta != 0 && beta != 1) {
        double reuses = floor(log2(dtypes[data->item.out_dtype].largest) / 2 / fabs(log2(beta)));
        most = fmin(most, fmax(1, reuses) * (double)data->sets);
    }
    return (int64_t)most;
}

stopwatch start_stopwatch(trial *t, timer_kind timer, double sample_seconds) {
    stopwatch watch = {.t = t, .timer = timer, .batches = 1, .call_seconds = t->fastest_call};
    int64_t most = most_calls(t);
    double batch_seconds = sample_seconds;
    for (;;) {
        int64_t wanted =
            (int64_t)fmin((double)most, ceil(sample_seconds / fmax(watch.call_seconds, 1e-9)));
        if (watch.calls && 2 * wanted <= 3 * watch.calls)
            break;
        watch.calls = wanted;
        if (watch.timer == TIMER_GRAPH && !record_batch(&watch))
            watch.timer = TIMER_EVENTS;
        double start = monotonic_seconds();
        if (watch.call_seconds < LONG_CALL)
            take_sample(&watch);
        batch_seconds = fmax(monotonic_seconds() - start, (double)watch.calls * watch.call_seconds);
    }
    /* Where a batch is as long as it can be, this keeps the samples of a long run few. */
    if (t->data->settings.seconds)
        watch.batches = max64(1, (int64_t)(sample_seconds / batch_seconds));
    return watch;
}

stopwatch start_round_trips(trial *t, const host_copies *copies, timer_kind timer,
                            double sample_seconds) {
    /* The host takes part in a pageable copy, so no graph can hold one. */
    stopwatch watch = {t, timer == TIMER_GRAPH ? TIMER_EVENTS : timer, 1, 1, .copies = copies};
    fill_timed_operand(t->data, OPERAND_C);
    keep_inputs(copies);
    if (take_sample(&watch) < LONG_CALL) /* the first makes the driver's own buffers */
        take_sample(&watch);
    watch.batches = (int64_t)ceil(sample_seconds / watch.call_seconds);
    return watch;
}

void choose_variant(trial *t, bool may_record) {
    enum { ROUNDS = 4 };
    const double sample_seconds = 5e-4;
    int count = t->call.variants;
    stopwatch *watches = new_array((size_t)count, sizeof *watches);
    double *totals = new_array((size_t)count, sizeof *totals);
    mmb_problem timed = case_problem(&t->data->item);
    timer_kind timer = choose_timer(t, may_record);
    for (t->call.variant = 0; t->call.variant < count; t->call.variant++) {
        t->fastest_call = INFINITY;
        for (int call = 0; call < 2; call++) /* the first loads the kernel */
            make_call(t, timed.alpha, timed.beta);
        watches[t->call.variant] = start_stopwatch(t, timer, sample_seconds);
    }
    /* There and back, so that a drifting clock favours no place in the order. */
    for (int round = 0; round < (t->fastest_call < 10 * sample_seconds ? ROUNDS : 2); round++) {
        for (int i = 0; i < count; i++) {
            t->call.variant = round % 2 ? count - 1 - i : i;
            totals[t->call.variant] += take_sample(&watches[t->call.variant]);
        }
    }
    t->call.variant = 0;
    for (int i = 0; i < count; i++) {
        if (totals[i] < totals[t->call.variant])
            t->call.variant = i;
        stop_stopwatch(&watches[i]);
    }
    t->fastest_call = INFINITY;
    free(watches);
    free(totals);
}
