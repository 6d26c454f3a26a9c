#include "harness/report/likeness.h"

#include "harness/support.h"

#include <stdlib.h>
#include <string.h>

static const char *difference_of(const cJSON *old, const cJSON *new, const char *path) {
    static char text[768];
    if ((!old && !new) || cJSON_Compare(old, new, true))
        return NULL;
    for (int side = 0; side < 2 && old && new &&cJSON_IsObject(old) && cJSON_IsObject(new);
         side++) {
        for (const cJSON *one = (side ? new : old)->child; one; one = one->next) {
            char inner[128];
            SET_TEXT(inner, "%s.%s", path, one->string);
            if (difference_of(member(old, one->string), member(new, one->string), inner))
                return text;
        }
    }
    char *before = cJSON_PrintUnformatted(old), *after = cJSON_PrintUnformatted(new);
    SET_TEXT(text, "%s was %.300s, and is %.300s", path, before ? before : "not set",
             after ? after : "not set");
    free(before);
    free(after);
    return text;
}

const char *difference_at(const cJSON *old, const cJSON *new, const char *path) {
    return difference_of(member_at(old, path), member_at(new, path), path);
}

static const char *difference_among(const cJSON *old, const cJSON *new, const char *const *paths) {
    const char *found = NULL;
    for (; *paths && !found; paths++)
        found = difference_at(old, new, *paths);
    return found;
}

static bool runs_on(const cJSON *about, const char *device) {
    return strcmp(text_at(about, "device"), device) == 0;
}

const char *difference_of_runs(const cJSON *old, const cJSON *new) {
    static const char *const cpu[] = {"machine.cpu.model", "machine.cpu.usable_cpus", NULL};
    static const char *const gpu[] = {"machine.gpu.model", "machine.gpu.multiprocessors",
                                      "machine.gpu.cuda_runtime", NULL};
    static const char *const always[] = {"label", "settings", "environment", "version", NULL};
    const char *found =
        runs_on(old, "cpu") || runs_on(new, "cpu") ? difference_among(old, new, cpu) : NULL;
    if (!found && member_at(old, "machine.gpu") && member_at(new, "machine.gpu") &&
        (runs_on(old, "gpu") || runs_on(new, "gpu")))
        found = difference_among(old, new, gpu);
    return found ? found : difference_among(old, new, always);
}

const char *difference_of_programs(const cJSON *old, const cJSON *new) {
    static const char *const backend[] = {"backend", "source",    "device",
                                          "library", "file_hash", NULL};
    const char *found = difference_of_runs(old, new);
    return found ? found : difference_among(old, new, backend);
}
