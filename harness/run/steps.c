#include "harness/run/steps.h"

#include "backends/registry.h"
#include "harness/check/checks.h"
#include "harness/run/forecast.h"

#include <dlfcn.h>
#include <omp.h>

static void open_device(workbench *bench, const request *asked, reply *answer) {
    bench->device = &host_device;
    const char *reason = nullptr;
    if (asked->device == MMB_GPU)
#ifdef WITH_CUDA
        bench->device = &gpu_device;
#else
        reason = "this build has no CUDA; install the CUDA Toolkit and run make again";
#endif
    if (reason || (reason = bench->device->open(asked->settings.device, &bench->info)))
        reject(&answer->verdict, STATUS_SKIPPED, "%s", reason);
    answer->info = bench->info;
}

static bool load_plugin(const char *path, mmb_backend *methods, verdict *result) {
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return reject(result, STATUS_SKIPPED, "%s", dlerror());
    const mmb_backend *found = dlsym(library, "mmbench_plugin");
    if (!found)
        return reject(result, STATUS_SKIPPED,
                      "it defines no backend; add MMB_PLUGIN(.multiply = your_function);");
    if (found->version != MMB_VERSION)
        return reject(
            result, STATUS_SKIPPED,
            "it was built for version %d of mmbench.h, and this is version %d; compile it again",
            found->version, MMB_VERSION);
    if (!found->multiply)
        return reject(result, STATUS_SKIPPED, "its MMB_PLUGIN has no .multiply");
    *methods = *found;
    return true;
}

static void open_slot(backend_slot *place, const request *asked, reply *answer) {
    mmb_backend *methods = &place->backend.methods;
    if (*asked->builtin)
        *methods = *find_builtin(asked->builtin)->methods;
    else if (!load_plugin(asked->path, methods, &answer->verdict))
        return;
    answer->device = methods->device;
    answer->traits = methods->traits;
    if (methods->device != asked->device)
        return; /* the supervisor will ask the right worker */
    int threads = methods->traits & MMB_SERIAL ? 1 : asked->threads;
    omp_set_num_threads(threads);
    mmb_library library = {
        .argument = asked->path,
        .threads = threads,
        .dtypes = methods->dtypes ? methods->dtypes : MMB_TYPE(MMB_F32),
    };
    const char *reason = methods->open ? methods->open(&library) : nullptr;
    if (reason)
        reject(&answer->verdict, STATUS_SKIPPED, "%s", reason);
    answer->dtypes = methods->dtypes = library.dtypes;
    place->backend.state = library.state;
    place->backend.threads = threads;
    SET_TEXT(answer->version, "%.255s", library.version);
    SET_TEXT(answer->warning, "%.255s", library.warning);
}

static void load_timed_data(operands *data) {
    fill_timed_data(data);
    for (int which = 0; which < OPERAND_COUNT; which++)
        spread_operand(data, which);
    data->device->finish();
}

static bool call_on_timed_data(trial *t, verdict *result) {
    mmb_problem timed = case_problem(&t->data->item);
    fill_timed_operand(t->data, OPERAND_C);
    return try_call(t, timed.alpha, timed.beta, result);
}

/* Makes the first call, and skips the case if the rest will not fit in the timeout. */
static bool first_call(trial *t, double started, reply *answer) {
    operands *data = t->data;
    fill_timed_operand(data, OPERAND_A);
    fill_timed_operand(data, OPERAND_B);
    if (!call_on_timed_data(t, &answer->verdict))
        return false;
    answer->first_call_seconds = t->fastest_call;
    double spent = monotonic_seconds() - started;
    if (data->settings.profile || fits_timeout(t, spent, &(verdict){}))
        return true;
    /* The first call may have been slow only because it was the first. */
    if (spent + 2 * t->fastest_call < data->settings.timeout &&
        !call_on_timed_data(t, &answer->verdict))
        return false;
    return fits_timeout(t, spent, &answer->verdict);
}

static bool check_reference_quietly(const trial *t, accuracy *error, verdict *result) {
    trial quiet = *t;
    quiet.witness = nullptr;
    return check_reference(&quiet, error, result);
}

/* A clock that stands still while the backend multiplies. */
static double own_seconds(const trial *t) { return monotonic_seconds() - t->calling; }

static void check_all(trial *t, double started, reply *answer) {
    enum { REST_OF_CHECKS = 12 }; /* in reference checks, each of which reads the operands once */
    verdict *result = &answer->verdict, reference = {};
    if (t->data->settings.check == CHECK_REFERENCE) {
        check_reference(t, &answer->error, result);
        return;
    }
    /* The other checks say more about a fault, so this one's complaint waits for theirs. */
    double before = monotonic_seconds();
    bool close_enough = check_reference_quietly(t, &answer->error, &reference);
    double now = monotonic_seconds();
    if (reference.trespassed) {
        *result = reference;
        testify(t, result);
    } else if ((close_enough &&
                !fits_timeout(t, now - started + REST_OF_CHECKS * (now - before), result)) ||
               !check_exact(t, result)) {
        return;
    } else if (!check_precision(t, &answer->error.bits, result)) {
        /* It may have gone stale since the exact check, which can tell. */
        if (answer->error.bits < 3 && !result->trespassed)
            check_exact(t, result);
    } else if (!close_enough) {
        *result = reference;
        fill_timed_data(t->data);
        call_on_timed_data(t, nullptr);
        check_reference(t, &answer->error, result);
    }
}

/* The timed calls differ from the checked ones: they are many, they may be replayed, and they find
 * a finite C. */
static void check_after_timing(backend_slot *place, verdict *result) {
    const double unlike_the_result = 96;
    trial *t = &place->trial;
    verdict reference = {};
    if (!check_untouched(t->data, result)) {
        testify(t, result);
        return;
    }
    if (case_problem(&t->data->item).beta == 0) {
        fill_operand(t->data, OPERAND_C, constant_pattern(unlike_the_result));
        double start = monotonic_seconds();
        take_sample(&place->watch);
        t->calling += monotonic_seconds() - start;
    } else {
        call_on_timed_data(t, nullptr);
    }
    if (!check_reference_quietly(t, &(accuracy){}, &reference)) {
        APPEND(reference.reason, "; it was right before the timing");
        testify(t, &reference);
    }
    if (reference.trespassed || t->data->settings.check != CHECK_FULL || check_exact(t, result))
        *result = reference;
}

static void end_trial(backend_slot *place) {
    stop_stopwatch(&place->watch);
    close_host_copies(&place->copies);
    if (place->trial.backend)
        close_trial(&place->trial);
}

static void admit(workbench *bench, backend_slot *place, const request *asked, reply *answer) {
    double started = monotonic_seconds();
    verdict *result = &answer->verdict;
    operands *data = &bench->data;
    trial *t = &place->trial;
    if (!takes_case(&place->backend.methods, &asked->item, result) ||
        (!data->device && !open_operands(data, bench->device, &bench->info, &asked->item,
                                         &asked->settings, result)) ||
        (!asked->settings.profile && !fits_by_probing(&place->backend, data, result)) ||
        !open_trial(t, &place->backend, data, result) ||
        !first_call(t, started - (asked->transfer ? predict_copying(data) : 0), answer) ||
        !open_host_copies(&place->copies, data, asked->transfer, result))
        return;
    t->witness = bench->witness;
    if (t->call.variants > 1 && !asked->settings.profile) {
        load_timed_data(data);
        choose_variant(t, asked->may_record);
        call_on_timed_data(t, nullptr);
    }
    const char *kernel =
        place->backend.methods.describe ? place->backend.methods.describe(&t->call) : nullptr;
    SET_TEXT(answer->kernel, "%s", kernel ? kernel : "");
    answer->cold = data->cold && !place->copies.data;
    answer->error = (accuracy){NAN, NAN, NAN};
    double before = own_seconds(t);
    if (asked->settings.check == CHECK_NONE)
        result->status = STATUS_UNCHECKED;
    else
        check_all(t, started, answer);
    answer->check_seconds = own_seconds(t) - before;
    answer->call_seconds = t->fastest_call;
}

static void take_turn(stopwatch *watch, const request *asked, reply *answer) {
    double start = monotonic_seconds();
    while (monotonic_seconds() - start + watch->call_seconds / 8 < asked->lead_in_seconds)
        take_sample(watch);
    answer->seconds = start - monotonic_seconds(); /* the lead-in does not count */
    start = monotonic_seconds();
    while (answer->count < asked->most_samples &&
           (!answer->count || monotonic_seconds() - start < asked->turn_seconds)) {
        answer->samples[answer->count] = take_sample(watch);
        for (int part = 0; part < PART_COUNT; part++)
            answer->parts[part][answer->count] = watch->part_seconds[part];
        answer->count++;
    }
}

static void finish(backend_slot *place, const request *asked, reply *answer) {
    double before = own_seconds(&place->trial);
    if (asked->settings.check != CHECK_NONE)
        check_after_timing(place, &answer->verdict);
    answer->check_seconds = own_seconds(&place->trial) - before;
    if (answer->verdict.status == STATUS_OK)
        end_trial(place);
}

static void release(workbench *bench) {
    for (backend_slot *place = bench->slots; place < bench->slots + MOST_SLOTS; place++)
        end_trial(place);
    if (bench->data.device)
        close_operands(&bench->data);
}

void run_step(workbench *bench, const request *asked, reply *answer) {
    double start = monotonic_seconds();
    backend_slot *place = &bench->slots[asked->slot];
    *answer = (reply){};
    if (asked->reload)
        load_timed_data(&bench->data);
    else if (asked->step == STEP_ARM || asked->step == STEP_INSPECT)
        expect_timed_data(&bench->data);
    switch (asked->step) {
    case STEP_DEVICE: open_device(bench, asked, answer); break;
    case STEP_OPEN: open_slot(place, asked, answer); break;
    case STEP_ADMIT: admit(bench, place, asked, answer); break;
    case STEP_INSPECT: answer->timer = choose_timer(&place->trial, asked->may_record); break;
    case STEP_ARM:
        place->watch = place->copies.data
                           ? start_round_trips(&place->trial, &place->copies, asked->timer,
                                               asked->sample_seconds)
                           : start_stopwatch(&place->trial, asked->timer, asked->sample_seconds);
        answer->timer = place->watch.timer;
        answer->calls_per_sample = place->watch.calls * place->watch.batches;
        answer->call_seconds = place->watch.call_seconds;
        break;
    case STEP_TURN: take_turn(&place->watch, asked, answer); break;
    case STEP_SURVEY:
        answer->roof = survey_device(&bench->data, place->backend.threads, place->watch.timer,
                                     asked->turn_seconds);
        break;
    case STEP_FINISH: finish(place, asked, answer); break;
    case STEP_RELEASE: release(bench); break;
    }
    if (asked->audit && !check_untouched(&bench->data, &answer->verdict))
        testify(&place->trial, &answer->verdict);
    if (bench->data.device)
        bench->device->finish();
    answer->seconds += monotonic_seconds() - start;
}
