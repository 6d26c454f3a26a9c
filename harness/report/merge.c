#include "harness/report/merge.h"

#include "harness/report/likeness.h"
#include "harness/report/shards.h"

#include <search.h>
#include <stdlib.h>

static int by_dataset(const void *a, const void *b) {
    return strcmp(((const saved_result *)a)->dataset, ((const saved_result *)b)->dataset);
}

static const saved_result *twin_of(const merged_program *home, const saved_result *r) {
    saved_result **found = tfind(r, &home->by_fields, compare_records);
    found = found ? found : tfind(r, &home->by_name, by_dataset);
    return found ? *found : nullptr;
}

/* A tool such as jq may have laid one of them out anew. */
static bool is_same_value(json_text a, json_text b) {
    if (a.length == b.length && memcmp(a.start, b.start, a.length) == 0)
        return true;
    cJSON *x = cJSON_ParseWithLength(a.start, a.length),
          *y = cJSON_ParseWithLength(b.start, b.length);
    bool same = cJSON_Compare(x, y, true);
    cJSON_Delete(x);
    cJSON_Delete(y);
    return same;
}

static const char *reason_to_keep_apart(const merged_program *home, const saved_file *file,
                                        const saved_program *from) {
    static char text[256];
    const char *difference = difference_of_programs(home->about, from->about);
    for (size_t i = 0; !difference && i < from->count; i++) {
        const saved_result *r = &file->results[from->first + i], *twin = twin_of(home, r);
        if (twin && !is_same_value(twin->text, r->text)) {
            SET_TEXT(text, "it is another measurement of %.200s", r->dataset);
            return text;
        }
    }
    return difference;
}

static merged_program *program_named(merger *m, const char *key) {
    for (size_t i = 0; i < m->count; i++)
        if (strcmp(m->programs[i].key, key) == 0)
            return &m->programs[i];
    return nullptr;
}

static merged_program *home_for(merger *m, const saved_file *file, const saved_program *from) {
    char reason[768] = "";
    for (int edition = 1;; edition++) {
        char *key =
            edition == 1 ? new_text("%s", from->key) : new_text("%s#%d", from->key, edition);
        merged_program *home = program_named(m, key);
        if (!home) {

            cJSON *about = must(cJSON_Duplicate(from->about, true));
            if (edition > 1) {
                note("%s: %s is kept apart, as %s: %s", file->path, from->key, key, reason);
                cJSON_DeleteItemFromObjectCaseSensitive(about, "edition");
                cJSON_AddNumberToObject(about, "edition", edition);
            }
            m->programs = grow(m->programs, m->count, sizeof *m->programs);
            m->programs[m->count] = (merged_program){key, about};
            return &m->programs[m->count++];
        }
        free(key);
        const char *found = reason_to_keep_apart(home, file, from);
        if (!found)
            return home;
        if (edition == 1)
            SET_TEXT(reason, "%s", found);
    }
}

static void merge_program(merger *m, const saved_file *file, const saved_program *from) {
    merged_program *home = home_for(m, file, from);
    for (size_t i = 0; i < from->count; i++) {
        const saved_result *r = &file->results[from->first + i], *twin = twin_of(home, r);
        if (twin && !is_same_value(twin->text, r->text))
            die("%s holds %s of %s twice", file->path, r->dataset, r->program);
        if (twin)
            continue;
        must(tsearch(r, &home->by_fields, compare_records));
        must(tsearch(r, &home->by_name, by_dataset));
        home->results = grow(home->results, home->count, sizeof(saved_result *));
        home->results[home->count++] = r;
    }
}

static void merge_file(merger *m, const saved_file *file, shard_census *census) {
    bool is_complete = true;
    for (const saved_program *p = file->programs; p < file->programs + file->program_count; p++) {
        merge_program(m, file, p);
        is_complete &= count_shards(census, p) || p->is_complete;
    }
    if (!is_complete)
        note("%s holds an unfinished sweep", file->path);
    m->is_complete &= is_complete;
}

merger merge_files(const saved_file *files, size_t count) {
    merger m = {.is_complete = true};
    shard_census census = {};
    for (size_t i = 0; i < count; i++)
        merge_file(&m, &files[i], &census);
    for (size_t i = 0; i < m.count; i++)
        restate_shards(&census, m.programs[i].about);
    m.is_complete &= close_census(&census);
    return m;
}

void free_merger(merger *m) {
    for (size_t i = 0; i < m->count; i++) {
        merged_program *p = &m->programs[i];
        tdestroy(p->by_fields, keep_key);
        tdestroy(p->by_name, keep_key);
        cJSON_Delete(p->about);
        free(p->results);
        free(p->key);
    }
    free(m->programs);
}
