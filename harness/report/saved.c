#include "harness/report/saved.h"

#include "harness/report/json.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

static cJSON *parse_file(const char *path) {
    FILE *file = strcmp(path, "-") == 0 ? stdin : fopen(path, "re");
    char *text = NULL;
    ssize_t length = file ? getdelim(&text, &(size_t){0}, '\0', file) : -1;
    if (!file || ferror(file))
        die("cannot read %s: %s", path, strerror(errno));
    const char *end = text;
    cJSON *root = length > 0 && text[length - 1] ? cJSON_ParseWithOpts(text, &end, true) : NULL;
    long line = 1;
    for (const char *at = text; !root && at < end; at++)
        line += *at == '\n';
    free(text);
    fclose(file);
    if (!root)
        die("%s:%ld: this is not whole JSON in UTF-8", path, line);
    return root;
}

static _Noreturn void refuse(saved_file *file, const char *name, const char *fault) {
    char message[512];
    SET_TEXT(message, "%.200s is not a result file: '%.100s' %s", file->path, name, fault);
    free_saved(file);
    die("%s", message);
}

/* A label, a dataset's name and the default thread count may all differ between two runs. */
static char *identity_of(const cJSON *about, const cJSON *fields) {
    static const char *const keys[] = {"m",     "n",         "k",      "batch", "trans",
                                       "dtype", "out_dtype", "layout", "alpha", "beta",
                                       "pad",   "fill",      "threads"};
    const char *backend = cJSON_GetStringValue(member(about, "backend"));
    const double usual_threads =
        cJSON_GetNumberValue(member(member(member(about, "machine"), "cpu"), "usable_cpus"));
    char identity[1024];
    SET_TEXT(identity, "%s", backend ? backend : "");
    for (size_t i = 0; i < COUNT(keys); i++) {
        const cJSON *value = member(fields, keys[i]);
        if (cJSON_IsNumber(value) &&
            !(strcmp(keys[i], "threads") == 0 && value->valuedouble == usual_threads))
            APPEND(identity, "\n%a", value->valuedouble);
        else
            APPEND(identity, "\n%s", cJSON_IsString(value) ? value->valuestring : "");
    }
    return new_text("%s", identity);
}

static saved_result *add_result(saved_file *file, const cJSON *program, const char *dataset,
                                const cJSON *fields) {
    const cJSON *about = member(program, "mmbench");
    file->results = grow(file->results, file->count, sizeof *file->results);
    saved_result *result = &file->results[file->count++];
    *result =
        (saved_result){identity_of(about, fields), new_text("%s\n%s", program->string, dataset),
                       program->string, dataset, about};
    file->is_plain |= !fields;
    return result;
}

/* futhark's runs are separate executions, so each counts as a turn. Its times are whole
 * microseconds. */
static bool read_runtimes(const cJSON *runtimes, saved_result *result) {
    series times = {0};
    bool valid = cJSON_IsArray(runtimes) && runtimes->child;
    for (const cJSON *one = valid ? runtimes->child : NULL; one && valid; one = one->next)
        if ((valid = cJSON_IsNumber(one) && one->valuedouble >= 0 && one->valuedouble < 1e18))
            add_turn(&times, &(double){1e-6 * one->valuedouble}, 1);
    if (valid) {
        result->times = summarise(&times);
        result->times.low = fmax(result->times.low - 500, result->times.low / 2);
        result->times.high += 500;
        result->samples = times.count;
    }
    free_series(&times);
    return valid;
}

static bool read_times(const cJSON *fields, saved_result *result) {
    const cJSON *interval = member(fields, "ci_ns");
    summary *s = &result->times;
    s->median = cJSON_GetNumberValue(member(fields, "median_ns"));
    s->low = cJSON_GetNumberValue(cJSON_GetArrayItem(interval, 0));
    s->high = cJSON_GetNumberValue(cJSON_GetArrayItem(interval, 1));
    result->samples = (size_t)cJSON_GetArraySize(member(fields, "samples_ns"));
    return s->low > 0 && s->low <= s->median && s->median <= s->high && isfinite(s->high);
}

static void read_program(saved_file *file, const cJSON *program) {
    const cJSON *about = member(program, "mmbench"), *datasets = member(program, "datasets"), *one;
    if (!cJSON_IsObject(datasets))
        refuse(file, program->string, "has no datasets");
    if (about && cJSON_GetNumberValue(member(about, "format")) != FORMAT_VERSION)
        refuse(file, program->string, "has another format; a newer mmbench may read it");
    cJSON_ArrayForEach(one, datasets) {
        if (about && cJSON_IsString(one))
            continue; /* it is under `failed`, with its fields */
        const cJSON *fields = member(one, "mmbench");
        saved_result *result = add_result(file, program, one->string, fields);
        result->setback = cJSON_GetStringValue(one);
        if (!result->setback &&
            !(fields ? read_times(fields, result) : read_runtimes(member(one, "runtimes"), result)))
            refuse(file, one->string, "has no valid times");
    }
    for (int skipped = 0; skipped < 2; skipped++) {
        const cJSON *setbacks = member(about, skipped ? "skipped" : "failed");
        for (one = cJSON_IsObject(setbacks) ? setbacks->child : NULL; one; one = one->next) {
            const char *outcome = cJSON_GetStringValue(member(one, "status"));
            add_result(file, program, one->string, one)->setback = outcome ? outcome : "failed";
        }
    }
}

saved_file read_saved(const char *path) {
    saved_file file = {path, parse_file(path)};
    if (!cJSON_IsObject(file.root))
        refuse(&file, "the top level", "is no object");
    for (const cJSON *program = file.root->child; program; program = program->next)
        read_program(&file, program);
    return file;
}

void free_saved(saved_file *file) {
    for (size_t i = 0; i < file->count; i++) {
        free(file->results[i].identity);
        free(file->results[i].futhark_identity);
    }
    free(file->results);
    cJSON_Delete(file->root);
}
