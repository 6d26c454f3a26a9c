#include "harness/report/likeness.h"

#include "harness/support.h"

#include <stdlib.h>
#include <string.h>

static void report(const cJSON *old, const cJSON *new, const char *path, difference_sink *sink,
                   void *context) {
    char *before = cJSON_PrintUnformatted(old), *after = cJSON_PrintUnformatted(new);
    char *text = new_text("%s was %s, and is %s", path, before ? before : "not set",
                          after ? after : "not set");
    sink(text, context);
    free(text);
    free(before);
    free(after);
}

void find_differences(const cJSON *old, const cJSON *new, const char *path, difference_sink *sink,
                      void *context) {
    if (!old || !new || !cJSON_IsObject(old) || !cJSON_IsObject(new)) {
        if ((old || new) && !cJSON_Compare(old, new, true))
            report(old, new, path, sink, context);
        return;
    }
    for (int side = 0; side < 2; side++) {
        for (const cJSON *one = (side ? new : old)->child; one; one = one->next) {
            char *inner = new_text("%s.%s", path, one->string);
            if (!side || !member(old, one->string))
                find_differences(member(old, one->string), member(new, one->string), inner, sink,
                                 context);
            free(inner);
        }
    }
}

static char first_difference[768];

static void keep_first(const char *text, void *context) {
    if (!*first_difference)
        SET_TEXT(first_difference, "%s", text);
}

const char *difference_at(const cJSON *old, const cJSON *new, const char *path) {
    *first_difference = '\0';
    find_differences(member_at(old, path), member_at(new, path), path, keep_first, nullptr);
    return *first_difference ? first_difference : nullptr;
}

static const char *difference_among(const cJSON *old, const cJSON *new, const char *const *paths) {
    const char *found = nullptr;
    for (; *paths && !found; paths++)
        found = difference_at(old, new, *paths);
    return found;
}

static bool runs_on(const cJSON *about, const char *device) {
    return strcmp(text_at(about, "device"), device) == 0;
}

const char *difference_of_runs(const cJSON *old, const cJSON *new) {
    static const char *const cpu[] = {"machine.cpu.model", "machine.cpu.usable_cpus", nullptr};
    static const char *const gpu[] = {"machine.gpu.model", "machine.gpu.multiprocessors",
                                      "machine.gpu.cuda_runtime", nullptr};
    static const char *const always[] = {"label", "settings", "environment", "version", nullptr};
    const char *found =
        runs_on(old, "cpu") || runs_on(new, "cpu") ? difference_among(old, new, cpu) : nullptr;
    if (!found && member_at(old, "machine.gpu") && member_at(new, "machine.gpu") &&
        (runs_on(old, "gpu") || runs_on(new, "gpu")))
        found = difference_among(old, new, gpu);
    return found ? found : difference_among(old, new, always);
}

const char *difference_of_programs(const cJSON *old, const cJSON *new) {
    static const char *const backend[] = {"backend",   "source", "device", "library",
                                          "file_hash", "build",  nullptr};
    const char *found = difference_of_runs(old, new);
    return found ? found : difference_among(old, new, backend);
}
