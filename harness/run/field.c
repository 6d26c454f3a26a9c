#include "harness/run/field.h"

#include "harness/device/machine.h"
#include "harness/device/sensors.h"
#include "harness/plan/compile.h"

#include <stdlib.h>

record entrant_record(const entrant *who, const bench_case *item) {
    return (record){
        .item = *item,
        .backend = who->backend->name,
        .device = who->backend->device,
        .traits = who->backend->traits,
        .threads = who->threads,
        .default_threads = who->threads == usable_cpus(),
        .transfer = who->transfer,
    };
}

static worker_link *new_link(mmb_device device) {
    worker_link *link = new_array(1, sizeof *link);
    link->device = device;
    return link;
}

static void free_link(worker_link *link) {
    if (link)
        end_worker(link);
    free(link);
}

/* nullptr if there is no GPU to use, which is found out only once. */
static worker_link *gpu_link(field *f) {
    if (!f->gpu) {
        f->gpu = new_link(MMB_GPU);
        if (start_worker(f->gpu, &f->settings, &f->gpu_trouble) && !f->settings.profile)
            f->power_limit_watts = open_sensors(f->gpu->info.uuid);
    }
    return f->gpu_trouble.status == STATUS_OK ? f->gpu : nullptr;
}

static reply open_entrant(const field *f, entrant *who) {
    const double patience = 120; /* large libraries load slowly from a network file system */
    const backend_choice *backend = who->backend;
    reply answer = {};
    if (!is_running(who->link) && !start_worker(who->link, &f->settings, &answer.verdict))
        return answer;
    request asked = {STEP_OPEN, who->slot, f->settings, who->link->device,
                     .threads = who->threads ? who->threads : 1};
    SET_TEXT(asked.builtin, "%s", backend->builtin ? backend->builtin->name : "");
    SET_TEXT(asked.path, "%s", backend->compiled ? backend->compiled : backend->path);
    answer = ask_worker(who->link, &asked, patience);
    who->link->is_open[who->slot] = answer.verdict.status == STATUS_OK;
    return answer;
}

bool revive(field *f, entrant *who, verdict *result) {
    if (!is_running(who->link) || !who->link->is_open[who->slot])
        *result = open_entrant(f, who).verdict;
    return result->status == STATUS_OK;
}

static int next_gpu_slot(const field *f) {
    int slot = 0;
    for (size_t i = 0; i < f->count; i++)
        if (f->entrants[i].link == f->gpu)
            slot = f->entrants[i].slot + 1;
    if (slot == MOST_SLOTS)
        die("a sweep takes at most %d GPU backends", MOST_SLOTS);
    return slot;
}

static bool is_threaded(const backend_choice *backend) {
    return backend->device == MMB_CPU && !(backend->traits & MMB_SERIAL);
}

/* A backend enters once for each thread count, or for each transfer. */
static size_t ways_to_enter(const backend_choice *backend, const options *given) {
    return backend->device == MMB_GPU ? given->transfers.count
           : is_threaded(backend)     ? given->threads.count
                                      : 1;
}

static entrant new_entrant(backend_choice *backend, const options *given, size_t way) {
    return backend->device == MMB_GPU
               ? (entrant){backend, .transfer = (transfer_kind)given->transfers.items[way]}
               : (entrant){backend, (int)given->threads.items[way]};
}

static void keep_entrant(field *f, entrant who) {
    if (!is_threaded(who.backend))
        who.threads = 0;
    f->entrants = grow(f->entrants, f->count, sizeof *f->entrants);
    f->entrants[f->count++] = who;
}

static bool enter(field *f, backend_choice *backend, const options *given, size_t way) {
    bool on_gpu = backend->device == MMB_GPU;
    entrant who = new_entrant(backend, given, way);
    who.link = on_gpu ? gpu_link(f) : new_link(MMB_CPU);
    if (on_gpu && way) {
        who.slot = f->entrants[f->count - 1].slot;
        keep_entrant(f, who);
        return true;
    }
    who.slot = on_gpu ? next_gpu_slot(f) : 0;
    reply answer = who.link ? open_entrant(f, &who) : (reply){.verdict = f->gpu_trouble};
    bool opened = answer.verdict.status == STATUS_OK,
         misplaced = opened && answer.device != backend->device;
    if (!on_gpu && (!opened || misplaced))
        free_link(who.link);
    if (!opened) {
        SET_TEXT(backend->unavailable, "%s", answer.verdict.reason);
        return false;
    }
    if (misplaced) { /* only loading a plugin shows its device */
        backend->device = answer.device;
        return enter(f, backend, given, way);
    }
    SET_TEXT(backend->warning, "%s", answer.warning);
    backend->dtypes = answer.dtypes;
    backend->traits = answer.traits;
    SET_TEXT(backend->version, "%s", answer.version);
    keep_entrant(f, who);
    return true;
}

static bool build(field *f, backend_choice *backend) {
    backend->kind = kind_of_plugin(backend->path);
    if (backend->kind == PLUGIN_CUDA) {
        backend->device = MMB_GPU;
        if (!gpu_link(f)) {
            SET_TEXT(backend->unavailable, "%s", f->gpu_trouble.reason);
            return false;
        }
    }
    backend->compiled =
        build_plugin(backend->path, f->gpu ? &f->gpu->info : nullptr, &backend->headers_hash);
    if (!backend->compiled)
        SET_TEXT(backend->unavailable, "%s did not compile", backend->path);
    return backend->compiled;
}

/* A plan can be read on a machine that lacks its backends, such as a cluster's login node. */
static void assume_available(field *f, backend_choice *backend, const options *given) {
    const mmb_backend *methods = backend->builtin->methods;
    backend->traits = methods ? methods->traits : 0;
    for (size_t way = 0; way < ways_to_enter(backend, given); way++)
        keep_entrant(f, new_entrant(backend, given, way));
}

void open_field(field *f, roster *backends, const options *given) {
    *f = (field){.settings = given->run};
    host_device.open(0, &f->host);
    for (size_t i = 0; i < backends->count; i++)
        if (!backends->items[i]->builtin)
            kind_of_plugin(backends->items[i]->path);
    for (size_t i = 0; i < backends->count && !interrupted(); i++) {
        backend_choice *backend = backends->items[i];
        if (given->dry_run && backend->builtin && backend->demand != WANTED_BY_DEFAULT) {
            assume_available(f, backend, given);
            continue;
        }
        if (!backend->builtin && !build(f, backend))
            return;
        for (size_t way = 0; way < ways_to_enter(backend, given); way++)
            if (!enter(f, backend, given, way))
                break;
        if (!backend->builtin && !given->backends.count && !given->futhark_program)
            add_vendor(backends, backend->device);
    }
}

void require_backends(const field *f, const roster *backends) {
    for (size_t i = 0; i < backends->count; i++)
        if (*backends->items[i]->unavailable && backends->items[i]->demand == WANTED_BY_NAME)
            die("%s is unavailable: %s", backends->items[i]->name, backends->items[i]->unavailable);
    char names[1024] = "";
    for (size_t i = 0; i < backends->count; i++) {
        const backend_choice *backend = backends->items[i];
        if (!*backend->unavailable || backend->demand != WANTED_IN_GROUP)
            continue;
        APPEND(names, "%s%s", *names ? ", " : "", backend->name);
        if (i + 1 == backends->count ||
            strcmp(backend->unavailable, backends->items[i + 1]->unavailable) != 0) {
            note("leaving out %s: %s", names, backend->unavailable);
            *names = '\0';
        }
    }
    if (!f->count)
        die("no backend is available; see 'mmbench list'");
}

void close_field(field *f) {
    for (size_t i = 0; i < f->count; i++)
        if (f->entrants[i].link != f->gpu)
            free_link(f->entrants[i].link);
    free_link(f->gpu);
    free(f->entrants);
    *f = (field){};
}
