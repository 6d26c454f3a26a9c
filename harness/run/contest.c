#include "harness/run/contest.h"

#include "harness/dtype.h"
#include "harness/run/pacing.h"

#include <poll.h>
#include <stdlib.h>

typedef enum {
    WAITING, /* also after its worker was lost to another backend's fault */
    RACING,
    FINISHED,
} stage;

typedef struct {
    entrant *who;
    record *result;
    stage stage;
    double spent;   /* seconds that count against --timeout */
    double sampled; /* seconds of samples */
    double call_seconds;
    int64_t calls_in_batch, timed_calls;
    series parts[PART_COUNT];
} runner;

typedef struct {
    field *field;
    runner *runners;
    size_t count;
    const char *dump_folder;
    bool holds_timed_data;
    const runner *last_to_run;
    double clock; /* seconds of turns so far, of all runners */
    vigil watch;
} contest;

/* Loops with `r` over the runners that are still in the race. */
#define EACH_RACING(c)                                                                   \
    for (runner *r = (c)->runners; r < (c)->runners + (c)->count && !interrupted(); r++) \
        if (r->stage == RACING)

static size_t racing(const contest *c) {
    size_t count = 0;
    for (size_t i = 0; i < c->count; i++)
        count += c->runners[i].stage == RACING;
    return count;
}

static void name_dump(const contest *c, const record *r, request *asked) {
    SET_TEXT(asked->path, "%s/", c->dump_folder);
    char *name = asked->path + strlen(asked->path);
    APPEND(asked->path, "%s-%s-%s%s", r->backend, dtypes[r->item.dtype].name,
           shape_name(&r->item).text, record_suffix(r).text);
    while ((name = strchr(name, '/')))
        *name = '_';
}

static void settle_failure(contest *c, runner *r, const reply *answer) {
    c->holds_timed_data = false;
    r->stage = answer->recording ? WAITING : FINISHED;
    r->who->backend->never_record |= answer->recording;
    r->result->verdict = answer->verdict;
}

static void recall_stranded(contest *c) {
    for (runner *r = c->runners; r < c->runners + c->count; r++)
        if (r->stage == RACING && !is_running(r->who->link))
            r->stage = WAITING;
}

/* Returns whether the runner is still in the race. */
static bool ask(contest *c, runner *r, request *asked, double allowance, reply *answer) {
    const run_settings *settings = &c->field->settings;
    bool checks = asked->step == STEP_ADMIT || asked->step == STEP_FINISH;
    asked->slot = r->who->slot;
    asked->settings = *settings;
    asked->item = r->result->item;
    asked->transfer = r->who->transfer;
    asked->may_record = !r->who->backend->never_record;
    asked->reload = asked->step != STEP_ADMIT && !c->holds_timed_data && !settings->profile;
    asked->audit =
        !checks && asked->step != STEP_SURVEY && racing(c) > 1 && settings->check != CHECK_NONE;
    if (c->dump_folder)
        name_dump(c, r->result, asked);
    *answer = ask_worker(r->who->link, asked,
                         fmax(settings->timeout - r->spent, settings->timeout / 4) + allowance);
    c->last_to_run = r;
    c->holds_timed_data = !checks || (asked->step == STEP_FINISH && settings->check == CHECK_NONE);
    if (asked->step != STEP_TURN)
        r->spent += answer->seconds;
    r->result->check_ns += rint(1e9 * answer->check_seconds);
    if (!has_time(answer->verdict.status))
        settle_failure(c, r, answer);
    recall_stranded(c);
    return r->stage == RACING;
}

static void free_parts(runner *r) {
    for (int part = 0; part < PART_COUNT; part++)
        free_series(&r->parts[part]);
}

static void admit(contest *c, runner *r) {
    record *result = r->result;
    reply answer;
    free_record(result);
    free_parts(r);
    *r = (runner){r->who, result, .stage = RACING};
    result->verdict = (verdict){};
    result->check_ns = 0;
    if (!revive(c->field, r->who, &result->verdict)) {
        r->stage = FINISHED;
        recall_stranded(c);
    } else if (ask(c, r, &(request){.step = STEP_ADMIT}, 0, &answer)) {
        result->verdict = answer.verdict;
        result->error = answer.error;
        result->cold = answer.cold;
        result->first_call_ns = rint(answer.first_call_seconds * 1e9);
        SET_TEXT(result->kernel, "%s", answer.kernel);
        r->call_seconds = answer.call_seconds;
    }
}

/* A ratio is fair only between like timers, so one backend that needs events gives them to all. */
static void arm(contest *c, const pacing *pace) {
    reply answer;
    timer_kind shared = TIMER_CLOCK;
    EACH_RACING(c) {
        r->result->timer = TIMER_CLOCK;
        if (r->result->device == MMB_GPU &&
            ask(c, r, &(request){.step = STEP_INSPECT}, 2 * r->call_seconds, &answer))
            shared = answer.timer > shared ? answer.timer : shared;
    }
    EACH_RACING(c) {
        request asked = {STEP_ARM, .timer = shared, .sample_seconds = pace->sample_seconds};
        if (ask(c, r, &asked, 1 + r->call_seconds, &answer)) {
            r->result->timer = answer.timer;
            r->calls_in_batch = answer.calls_per_sample;
            r->call_seconds = answer.call_seconds;
        }
    }
}

static void take_turn(contest *c, runner *r, double lead_in, double seconds, int most_samples) {
    request asked = {STEP_TURN, .lead_in_seconds = lead_in, .turn_seconds = seconds,
                     .most_samples = most_samples};
    reply answer;
    watch_turn(&c->watch, &r->result->gpu, monotonic_seconds(), lead_in, seconds);
    r->who->link->watch = r->result->device == MMB_GPU ? &c->watch : nullptr;
    bool goes_on = ask(c, r, &asked, 1 + lead_in + seconds + 4 * r->call_seconds, &answer);
    r->who->link->watch = nullptr;
    if (goes_on) {
        add_turn(&r->result->times, answer.samples, (size_t)answer.count);
        for (int part = 0; r->who->transfer && part < PART_COUNT; part++)
            add_turn(&r->parts[part], answer.parts[part], (size_t)answer.count);
        r->sampled += answer.seconds;
        r->timed_calls += answer.count * r->calls_in_batch;
        double start = c->clock + lead_in;
        c->clock = start + answer.seconds;
        extend_timeline(&r->result->course, answer.samples, answer.count, start, c->clock,
                        &c->watch);
    }
}

static double lead_in_for(const contest *c, const runner *r, const pacing *pace) {
    return c->last_to_run != r ? pace->lead_in_seconds : 0;
}

static void take_stint(contest *c, runner *r, const pacing *pace) {
    for (int turn = 0; turn < pace->turns_in_stint && r->stage == RACING; turn++) {
        int samples = samples_in_turn(pace, &c->field->settings, &r->result->times, r->sampled);
        if (samples)
            take_turn(c, r, lead_in_for(c, r, pace), pace->turn_seconds, samples);
    }
}

/* Each turn makes up for what the one before overran, so that the stint ends on time. */
static void take_pooled_stint(contest *c, runner *r, const pacing *pace) {
    series *times = &r->result->times;
    const size_t count = times->count, turns = times->turns;
    const double start = r->sampled;
    if (!samples_in_turn(pace, &c->field->settings, times, start))
        return;
    for (int turn = 1; turn <= pace->turns_in_stint && r->stage == RACING; turn++)
        take_turn(c, r, lead_in_for(c, r, pace),
                  start + turn * pace->turn_seconds - r->sampled - r->call_seconds / 2,
                  MOST_TURN_SAMPLES);
    pool_turns(times, count, turns);
    for (int part = 0; r->who->transfer && part < PART_COUNT; part++)
        pool_turns(&r->parts[part], count, turns);
}

static bool needs_round(const contest *c, const pacing *pace) {
    EACH_RACING(c)
    if (needs_samples(pace, &c->field->settings, &r->result->times, r->sampled))
        return true;
    return false;
}

static bool calls_for_longer_stints(const contest *c, const runner *r, const pacing *pace) {
    return r->stage == RACING && pace->when_unsteady && !c->field->settings.runs &&
           !c->field->settings.seconds && r->call_seconds < pace->turn_seconds &&
           is_unsteady(&r->result->times);
}

/* Returns false if it gave up at this pace. */
static bool take_rounds(contest *c, const pacing *pace) {
    for (size_t round = 0; needs_round(c, pace); round++) {
        /* There and back, so that a steady drift favours no place in the order. */
        for (size_t i = 0; i < c->count; i++) {
            runner *r = &c->runners[round % 2 ? c->count - 1 - i : i];
            (pace->pools_stints ? take_pooled_stint : take_stint)(c, r, pace);
            if (round == 0 && calls_for_longer_stints(c, r, pace))
                return false;
        }
    }
    return true;
}

static void drop_samples(contest *c) {
    EACH_RACING(c) {
        free_series(&r->result->times);
        free_parts(r);
        r->result->gpu = (vitals){};
        r->result->course.warm_up_ends = c->clock;
        r->sampled = 0;
        r->timed_calls = 0;
    }
}

static void sample_in_turns(contest *c, const pacing *pace) {
    size_t rivals = racing(c);
    bool unsteady = false;
    EACH_RACING(c) {
        double seconds = warm_up_seconds(pace, r->call_seconds, rivals);
        bool watched =
            (pace->when_unsteady || is_long_run(&c->field->settings)) && r->call_seconds < seconds;
        do
            take_turn(c, r, watched ? 0 : seconds, seconds - r->sampled,
                      watched ? MOST_TURN_SAMPLES : 0);
        while (watched && r->stage == RACING && r->sampled < seconds);
        unsteady |= watched && calls_for_longer_stints(c, r, pace);
    }
    drop_samples(c);
    if (!unsteady && take_rounds(c, pace))
        return;
    drop_samples(c);
    take_rounds(c, pace->when_unsteady);
}

static bool shares_ceilings(const runner *a, const runner *b) {
    return a->stage == RACING && a->result->timer == b->result->timer &&
           max64(1, a->who->threads) == max64(1, b->who->threads);
}

/* Once for each thread count, so that backends are held against the same ceilings. */
static void survey(contest *c) {
    const double share_of_sampling = 0.05;
    const bool shared_gpu = c->runners->result->device == MMB_GPU && count_gpu_processes() > 1;
    EACH_RACING(c) {
        r->result->shared_gpu = shared_gpu;
        if (r->who->transfer)
            continue;
        const runner *twin = c->runners;
        while (!shares_ceilings(twin, r))
            twin++;
        request asked = {STEP_SURVEY, .turn_seconds = share_of_sampling * r->sampled};
        reply answer;
        if (twin != r)
            r->result->roof = twin->result->roof;
        else if (ask(c, r, &asked, 1, &answer))
            r->result->roof = answer.roof;
    }
}

/* The card's power is that of the calls only if they fill most of the turns. */
static double joules_of_call(const runner *r) {
    const record *result = r->result;
    double call_seconds = 1e-9 * result->statistics.mean,
           timed = call_seconds * (double)r->timed_calls;
    return timed >= 0.8 * r->sampled ? fmax(0, metered_watts(&result->gpu) * call_seconds) : 0;
}

static void conclude(const runner *r, const run_settings *settings) {
    record *result = r->result;
    result->statistics = summarise(&result->times);
    result->calls_per_sample = r->timed_calls / (int64_t)result->times.count;
    for (int part = 0; part < PART_COUNT && r->parts[part].count; part++)
        result->parts_ns[part] = summarise(&r->parts[part]).median;
    result->joules = joules_of_call(r);
    result->burst_ns = burst_ns(&result->course, result->statistics.low);
    if (!is_long_run(settings))
        free_timeline(&result->course);
}

/* A worker that fails to release has done its part; the next case starts another. */
static void release_workers(contest *c) {
    const run_settings *settings = &c->field->settings;
    for (size_t i = 0; i < c->count; i++) {
        worker_link *link = c->runners[i].who->link;
        if (is_running(link) && (i == 0 || link != c->runners[i - 1].who->link))
            ask_worker(link, &(request){STEP_RELEASE, .settings = *settings},
                       10 + settings->timeout);
    }
}

/* Returns whether any runner lost its worker, and must run again. */
static bool run_heat(contest *c) {
    const run_settings *settings = &c->field->settings;
    for (runner *r = c->runners; r < c->runners + c->count && !interrupted(); r++) {
        if (r->stage != WAITING)
            continue;
        admit(c, r);
        /* Those before it went down with the worker, and all must take their turns together. */
        if (r->result->device == MMB_GPU && !is_running(r->who->link))
            return true;
    }
    if (settings->profile) {
        EACH_RACING(c)
        add_turn(&r->result->times, &r->call_seconds, 1);
    } else {
        pacing pace =
            pacing_for(&c->runners[0].result->item, c->runners[0].result->device, settings);
        c->clock = 0;
        c->watch = new_vigil();
        worker_link *link = c->runners->who->link;
        double rest = link->rested_at - monotonic_seconds();
        if (rest > 0 && !pace.rest_seconds)
            poll(nullptr, 0, (int)(1000 * rest));
        arm(c, &pace);
        sample_in_turns(c, &pace);
        link->rested_at = monotonic_seconds() + pace.rest_seconds;
        survey(c);
    }
    reply answer;
    EACH_RACING(c)
    ask(c, r, &(request){.step = STEP_FINISH}, 0, &answer);
    bool again = false;
    for (runner *r = c->runners; r < c->runners + c->count; r++) {
        if (r->stage == RACING && !interrupted())
            conclude(r, settings);
        r->stage = r->stage == RACING ? FINISHED : r->stage;
        again |= r->stage == WAITING;
    }
    release_workers(c);
    return again;
}

static void run_alike(field *f, mmb_device device, transfer_kind transfer, record *records,
                      const char *dump_folder) {
    contest c = {f, new_array(f->count, sizeof *c.runners), .dump_folder = dump_folder};
    for (size_t i = 0; i < f->count; i++)
        if (f->entrants[i].backend->device == device && f->entrants[i].transfer == transfer &&
            !f->entrants[i].sits_out)
            c.runners[c.count++] = (runner){&f->entrants[i], &records[i], .stage = WAITING};
    if (c.count && device == MMB_GPU)
        quiet_cpus();
    while (c.count && run_heat(&c) && !interrupted())
        continue;
    for (size_t i = 0; i < c.count; i++)
        free_parts(&c.runners[i]);
    free(c.runners);
}

/* One transfer after another, since a backend is prepared for one case at a time. */
void run_contest(field *f, mmb_device device, record *records, const char *dump_folder) {
    for (transfer_kind transfer = 0; transfer < TRANSFER_COUNT; transfer++)
        run_alike(f, device, transfer, records, dump_folder);
}
