#include "harness/run/steps.h"

#include "backends/registry.h"
#include "harness/check/checks.h"
#include "harness/run/forecast.h"

#include <dlfcn.h>
#include <omp.h>

static void open_device(workbench *bench, const request *asked, reply *answer) {
    bench->device = &host_device;
    const char *reason = NULL;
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
    int threads = methods->traits & MMB_THREADED ? asked->threads : 1;
    omp_set_num_threads(asked->threads);
    mmb_library library = {
        .argument = asked->path,
        .threads = threads,
        .dtypes = methods->dtypes ? methods->dtypes : MMB_TYPE(MMB_F32),
    };
    const char *reason = methods->open ? methods->open(&library) : NULL;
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
}

static bool call_on_timed_data(trial *t, verdict *result) {
    mmb_problem timed = case_problem(&t->data->item);
    fill_timed_operand(t->data, OPERAND_C);
    return try_call(t, timed.alpha, timed.beta, result);
}

/* Makes the first call, and skips the case if the rest will not fit in the timeout. */
static bool first_call(trial *t, double started, reply *answer) {
    enum { CHECKS_IN_FILLS = 12 }; /* all the checks, measured in fills of the operands */
    operands *data = t->data;
    double before_fill = monotonic_seconds();
    fill_timed_operand(data, OPERAND_A);
    fill_timed_operand(data, OPERAND_B);
    if (!call_on_timed_data(t, &answer->verdict))
        return false;
    answer->first_call_seconds = t->fastest_call;
    if (data->settings.profile)
        return true;
    double fill = monotonic_seconds() - before_fill - t->fastest_call,
           timeout = data->settings.timeout;
    /* The first fill also pays for the page faults. */
    double other = monotonic_seconds() - started +
                   (data->settings.check == CHECK_FULL ? CHECKS_IN_FILLS / 4.0 : 1) * fill;
    if (fits_timeout(data, t->fastest_call, other, &(verdict){0}))
        return true;
    /* The first call may have been slow only because it was the first. */
    if (other + 2 * t->fastest_call < timeout && !call_on_timed_data(t, &answer->verdict))
        return false;
    return fits_timeout(data, t->fastest_call, other, &answer->verdict);
}

static void check_all(trial *t, reply *answer) {
    verdict *result = &answer->verdict, reference = {0};
    if (t->data->settings.check == CHECK_REFERENCE) {
        check_reference(t, &answer->error, result);
        return;
    }
    /* The other checks say more about a fault, so this one's complaint waits for theirs. */
    trial quiet = *t;
    quiet.witness = NULL;
    bool close_enough = check_reference(&quiet, &answer->error, &reference);
    if (reference.trespassed) {
        *result = reference;
        testify(t, result);
    } else if (check_exact(t, result) && check_precision(t, &answer->error.bits, result) &&
               !close_enough) {
        *result = reference;
        fill_timed_data(t->data);
        call_on_timed_data(t, NULL);
        check_reference(t, &answer->error, result);
    }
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
        !open_trial(t, &place->backend, data, result) || !first_call(t, started, answer))
        return;
    t->witness = bench->witness;
    if (t->call.variants > 1 && !asked->settings.profile) {
        load_timed_data(data);
        choose_variant(t, asked->may_record);
        call_on_timed_data(t, NULL);
    }
    const char *kernel =
        place->backend.methods.describe ? place->backend.methods.describe(&t->call) : NULL;
    SET_TEXT(answer->kernel, "%s", kernel ? kernel : "");
    answer->cold = data->cold;
    answer->error = (accuracy){NAN, NAN, NAN};
    if (asked->settings.check == CHECK_NONE)
        result->status = STATUS_UNCHECKED;
    else
        check_all(t, answer);
    answer->call_seconds = t->fastest_call;
}

static void take_turn(stopwatch *watch, const request *asked, reply *answer) {
    double start = monotonic_seconds();
    while (monotonic_seconds() - start + watch->call_seconds / 8 < asked->lead_in_seconds)
        take_sample(watch);
    start = monotonic_seconds();
    while (answer->count < asked->most_samples &&
           (!answer->count || monotonic_seconds() - start < asked->turn_seconds))
        answer->samples[answer->count++] = take_sample(watch);
    answer->seconds = monotonic_seconds() - start;
}

static void release(workbench *bench) {
    for (backend_slot *place = bench->slots; place < bench->slots + MOST_SLOTS; place++) {
        stop_stopwatch(&place->watch);
        if (place->trial.backend)
            close_trial(&place->trial);
    }
    if (bench->data.device)
        close_operands(&bench->data);
}

void run_step(workbench *bench, const request *asked, reply *answer) {
    double start = monotonic_seconds();
    backend_slot *place = &bench->slots[asked->slot];
    *answer = (reply){0};
    if (asked->reload)
        load_timed_data(&bench->data);
    switch (asked->step) {
    case STEP_DEVICE: open_device(bench, asked, answer); break;
    case STEP_OPEN: open_slot(place, asked, answer); break;
    case STEP_ADMIT: admit(bench, place, asked, answer); break;
    case STEP_INSPECT: answer->timer = choose_timer(&place->trial, asked->may_record); break;
    case STEP_ARM:
        place->watch = start_stopwatch(&place->trial, asked->timer, asked->sample_seconds);
        answer->timer = place->watch.timer;
        answer->calls_per_sample = place->watch.calls;
        answer->call_seconds = place->watch.call_seconds;
        break;
    case STEP_TURN: take_turn(&place->watch, asked, answer); return;
    case STEP_RECHECK: check_exact(&place->trial, &answer->verdict); break;
    case STEP_RELEASE: release(bench); break;
    }
    answer->seconds = monotonic_seconds() - start;
}
