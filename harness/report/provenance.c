#include "harness/report/provenance.h"

#include "harness/dtype.h"
#include "harness/report/text.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

/* People publish these files, so only variables that change how a backend runs are kept. No
 * pattern may match a licence key, a token or a job's identity. */
static const char *const kept_variables[] = {
    "OMP_NUM_THREADS",
    "OMP_PROC_BIND",
    "OMP_PLACES",
    "OMP_DYNAMIC",
    "OMP_SCHEDULE",
    "OMP_WAIT_POLICY",
    "OMP_THREAD_LIMIT",
    "OMP_STACKSIZE",
    "OMP_MAX_ACTIVE_LEVELS",
    "OMP_NESTED",
    "GOMP_CPU_AFFINITY",
    "GOMP_SPINCOUNT",
    "GOMP_STACKSIZE",
    "KMP_AFFINITY",
    "KMP_BLOCKTIME",
    "KMP_HW_SUBSET",
    "KMP_LIBRARY",
    "OPENBLAS_CORETYPE",
    "OPENBLAS_*NUM_THREADS",
    "OPENBLAS_THREAD_TIMEOUT",
    "OPENBLAS_MAIN_FREE",
    "OPENBLAS_BLOCK_FACTOR",
    "OPENBLAS_L2_SIZE",
    "OPENBLAS_ADAPTIVE",
    "GOTO_NUM_THREADS",
    "GOTO_BLOCK_FACTOR",
    "MKL_*NUM_THREADS",
    "MKL_DYNAMIC",
    "MKL_CBWR",
    "MKL_ENABLE_INSTRUCTIONS",
    "MKL_DEBUG_CPU_TYPE",
    "MKL_*_LAYER",
    "MKL_NUM_STRIPES",
    "MKL_BLAS_COMPUTE_MODE",
    "BLIS_NUM_THREADS",
    "BLIS_*_NT",
    "BLIS_ARCH_TYPE",
    "BLIS_THREAD_IMPL",
    "NVIDIA_TF32_OVERRIDE",
    "CUBLAS_EMULAT*",
    "CUBLAS_WORKSPACE_CONFIG",
    "CUBLAS_FIXEDPOINT_*",
    "CUBLASLT_HEURISTICS_CACHE_CAPACITY",
    "CUBLASLT_DISABLE_CPU_INSTRUCTIONS_MASK",
    "CUDA_LAUNCH_BLOCKING",
    "CUDA_MODULE_LOADING",
    "CUDA_FORCE_PTX_JIT",
    "CUDA_MPS_ACTIVE_THREAD_PERCENTAGE",
    "MMBENCH_ISA",
    nullptr,

};

static cJSON *variables(const char *const *patterns) {
    cJSON *kept = cJSON_CreateObject();
    for (char **entry = environ; *entry; entry++) {
        const char *equals = strchr(*entry, '=');
        char *name = must(strndup(*entry, strcspn(*entry, "=")));
        for (size_t i = 0; equals && patterns[i]; i++)
            if (fnmatch(patterns[i], name, 0) == 0 && is_plain_text(name) &&
                !cJSON_GetObjectItemCaseSensitive(kept, name))
                add_published(kept, name, equals + 1);
        free(name);
    }
    return kept;
}

static const device_info *gpu_in_use(const field *f) {
    return f->gpu && f->gpu_trouble.status == STATUS_OK ? &f->gpu->info : nullptr;
}

static void add_version(cJSON *object, const char *key, int major, int minor) {
    char text[32];
    SET_TEXT(text, "%d.%d", major, minor);
    cJSON_AddStringToObject(object, key, text);
}

static cJSON *add_device(cJSON *machine, const char *key, const device_info *info,
                         const char *units) {
    cJSON *object = cJSON_AddObjectToObject(machine, key);
    add_published(object, "model", info->name);
    cJSON_AddNumberToObject(object, units, info->units);
    cJSON_AddNumberToObject(object, "memory_bytes", info->memory_bytes);
    cJSON_AddNumberToObject(object, "cache_bytes", info->cache_bytes);
    return object;
}

static cJSON *describe_machine(const field *f) {
    cJSON *machine = cJSON_CreateObject();
    add_device(machine, "cpu", &f->host, "usable_cpus");
    const device_info *gpu = gpu_in_use(f);
    if (gpu) {
        cJSON *card = add_device(machine, "gpu", gpu, "multiprocessors");
        if (f->power_limit_watts > 0)
            cJSON_AddNumberToObject(card, "power_limit_w", f->power_limit_watts);
        add_version(card, "compute_capability", gpu->major, gpu->minor);
        add_version(card, "cuda_driver", gpu->driver / 1000, gpu->driver % 1000 / 10);
        add_version(card, "cuda_runtime", gpu->runtime / 1000, gpu->runtime % 1000 / 10);
    }
    struct utsname system;
    uname(&system);
    char *text = new_text("%s %s %s", system.sysname, system.release, system.machine);
    add_published(machine, "system", text);
    free(text);
    return machine;
}

/* Options that hold for every case, where they are not at their defaults. */
static void add_case_options(cJSON *settings, const options *given) {
    bench_case item = {.batch = 1,
                       .alpha = given->alpha,
                       .beta = isnan(given->beta) ? 0 : given->beta,
                       .fill = (fill_kind)given->fill,
                       .column_major = given->layout};
    if (given->pads[0] >= 0)
        memcpy(item.pads, given->pads, sizeof item.pads);
    case_name text = option_suffix(&item, 0);
    if (given->out_dtype >= 0)
        APPEND(text.text, ",out-dtype=%s", dtypes[given->out_dtype].name);
    if (*text.text)
        cJSON_AddStringToObject(settings, "options", text.text + 1);
}

static void add_hash(cJSON *object, const char *key, uint64_t hash) {
    char text[32];
    SET_TEXT(text, "%016" PRIx64, hash);
    cJSON_AddStringToObject(object, key, text);
}

/* It tells an edited or rebuilt plugin from the one that a sweep began with. */
static void add_origin(cJSON *about, const backend_choice *backend) {
    add_published(about, "file", backend->path);
    uint64_t hash = EMPTY_HASH;
    if (hash_file(backend->path, &hash)) /* but for a library that the loader found by its name */
        add_hash(about, "file_hash", hash);
    if (backend->builtin)
        return;
    cJSON *build = variables(build_variables(backend->kind));
    if (backend->headers_hash)
        add_hash(build, "headers_hash", backend->headers_hash);
    if (build->child)
        cJSON_AddItemToObject(about, "build", build);
    else
        cJSON_Delete(build);
}

/* `sweep` tells the shards that belong together. */
static void add_shard(cJSON *about, const options *given, const field *f, const case_list *cases) {
    uint64_t hash = hash_text(cases->hash, given->label ? given->label : "");
    for (size_t i = 0; i < f->count; i++)
        if (!i || f->entrants[i].backend != f->entrants[i - 1].backend)
            hash = hash_text(hash, f->entrants[i].backend->name);
    cJSON *shards = cJSON_AddObjectToObject(about, "shards");
    cJSON_AddNumberToObject(shards, "count", (double)given->shard.count);
    cJSON_AddNumberToObject(shards, "index", (double)given->shard.index);
    add_hash(shards, "sweep", hash_text(hash, as_number((double)given->shard.count).text));
}

static cJSON *describe_settings(const options *given) {
    const run_settings *run = &given->run;
    cJSON *settings = cJSON_CreateObject();
    char seed[32]; /* a string, since JSON readers round large integers */
    SET_TEXT(seed, "%" PRIu64, run->seed);
    cJSON_AddStringToObject(settings, "seed", seed);
    cJSON_AddStringToObject(settings, "check", check_names[run->check]);
    if (!isnan(run->rtol))
        cJSON_AddNumberToObject(settings, "rtol", run->rtol);
    if (!isnan(run->atol))
        cJSON_AddNumberToObject(settings, "atol", run->atol);
    if (run->runs)
        cJSON_AddNumberToObject(settings, "runs", (double)run->runs);
    if (run->seconds)
        cJSON_AddNumberToObject(settings, "time", run->seconds);
    if (run->sets_cache)
        cJSON_AddStringToObject(settings, "cache", cache_names[run->cache]);
    cJSON_AddNumberToObject(settings, "timeout", run->timeout);
    if (given->baseline)
        cJSON_AddStringToObject(settings, "baseline", given->baseline);
    add_case_options(settings, given);
    return settings;
}

cJSON *describe_command(const options *given) {
    cJSON *command = cJSON_CreateArray();
    for (char **word = given->command; *word; word++)
        cJSON_AddItemToArray(command, published(word == given->command ? "mmbench" : *word));
    return command;
}

cJSON *describe_run(const options *given, const field *f, const case_list *cases,
                    const backend_choice *backend) {
    cJSON *about = cJSON_CreateObject();
    cJSON_AddNumberToObject(about, "format", FORMAT_VERSION);
    cJSON_AddStringToObject(about, "backend", backend->name);
    cJSON_AddStringToObject(about, "source", backend->builtin ? backend->builtin->name : "plugin");
    if (*backend->path)
        add_origin(about, backend);
    cJSON_AddStringToObject(about, "device", backend->device == MMB_GPU ? "gpu" : "cpu");
    cJSON_AddBoolToObject(about, "vendor", (backend->traits & MMB_VENDOR) != 0);
    cJSON_AddBoolToObject(about, "emulated", (backend->traits & MMB_EMULATED) != 0);
    add_published(about, "library", backend->version);
    if (given->label)
        cJSON_AddStringToObject(about, "label", given->label);
    cJSON_AddStringToObject(about, "version", MMBENCH_RELEASE);
    cJSON_AddStringToObject(about, "compiler", __VERSION__);

    char date[32];
    strftime(date, sizeof date, "%FT%TZ", gmtime(&(time_t){time(nullptr)}));
    cJSON_AddStringToObject(about, "date", date);
    cJSON_AddItemToObject(about, "command", describe_command(given));

    cJSON_AddItemToObject(about, "settings", describe_settings(given));
    if (given->shard.count)
        add_shard(about, given, f, cases);
    cJSON_AddItemToObject(about, "machine", describe_machine(f));
    cJSON_AddItemToObject(about, "environment", variables(kept_variables));
    return about;
}

void print_devices(FILE *out, const field *f) {
    bool uses_cpu = false;
    for (size_t i = 0; i < f->count; i++)
        uses_cpu |= f->entrants[i].backend->device == MMB_CPU;
    if (uses_cpu)
        fprintf(out, "CPU: %.70s, %d usable\n", f->host.name, f->host.units);
    const device_info *gpu = gpu_in_use(f);
    if (gpu)
        fprintf(out, "GPU: %.70s, %d SMs, %s\n", gpu->name, gpu->units,
                as_bytes(gpu->memory_bytes).text);
}
