#include "harness/report/merge.h"

#include "harness/plan/options.h"
#include "harness/report/likeness.h"

#include <search.h>
#include <stdlib.h>

static int by_dataset(const void *a, const void *b) {
    return strcmp(((const saved_result *)a)->dataset, ((const saved_result *)b)->dataset);
}

static const saved_result *twin_of(const merged_program *home, const saved_result *r) {
    saved_result **found = tfind(r, &home->by_fields, compare_records);
    found = found ? found : tfind(r, &home->by_name, by_dataset);
    return found ? *found : NULL;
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
    return NULL;
}

static merged_program *home_for(merger *m, const saved_file *file, const saved_program *from) {
    char reason[768] = "";
    for (int edition = 1;; edition++) {
        char *key =
            edition == 1 ? new_text("%s", from->key) : new_text("%s#%d", from->key, edition);
        merged_program *home = program_named(m, key);
        if (!home) {
            if (edition > 1)
                note("%s: %s is kept apart, as %s: %s", file->path, from->key, key, reason);
            const char *mark = strrchr(key, '#');
            m->programs = grow(m->programs, m->count, sizeof *m->programs);
            m->programs[m->count] = (merged_program){key, must(cJSON_Duplicate(from->about, true)),
                                                     mark ? (int)strtol(mark + 1, NULL, 10) : 1};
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

static void mark_shard(const cJSON *value, bool *held, double count) {
    double index = cJSON_GetNumberValue(value);
    if (index >= 0 && index < count)
        held[(size_t)index] = true;
}

/* A shard may have no case of some type, so every program of the same sweep counts. */
static void mark_shards(const cJSON *about, const saved_file *file, bool *held, double count) {
    for (const saved_program *p = file->programs; p < file->programs + file->program_count; p++) {
        if (number_at(p->about, "shards.count") != count || difference_at(about, p->about, "label"))
            continue;
        if (p->is_complete)
            mark_shard(member_at(p->about, "shards.index"), held, count);
        const cJSON *merged = member_at(p->about, "shards.finished"), *one;
        cJSON_ArrayForEach(one, merged) mark_shard(one, held, count);
    }
}

/* Rewrites the program's `shards`, and lists those that no file has whole. */
static void gather_shards(cJSON *about, const saved_file *files, size_t file_count, char *missing,
                          size_t size) {
    const double count = number_at(about, "shards.count");
    if (!(count >= 1 && count <= MAX_SHARDS))
        return;
    bool *held = new_array((size_t)count + 1, sizeof *held);
    for (size_t i = 0; i < file_count; i++)
        mark_shards(about, &files[i], held, count);
    cJSON *indices = cJSON_CreateArray();
    for (int i = 0; i < count; i++) {
        if (held[i])
            cJSON_AddItemToArray(indices, cJSON_CreateNumber(i));
        else
            append(missing, size, "%s%d/%.0f", *missing ? ", " : "", i, count);
    }
    free(held);
    cJSON_DeleteItemFromObjectCaseSensitive(about, "shards");
    if (!*missing) {
        cJSON_Delete(indices);
        return;
    }
    cJSON *shards = cJSON_AddObjectToObject(about, "shards");
    cJSON_AddNumberToObject(shards, "count", count);
    cJSON_AddItemToObject(shards, "finished", indices);
}

merger merge_files(const saved_file *files, size_t count) {
    merger m = {.is_complete = true};
    for (const saved_file *file = files; file < files + count; file++) {
        bool is_complete = true;
        for (const saved_program *p = file->programs; p < file->programs + file->program_count;
             p++) {
            merge_program(&m, file, p);
            is_complete &= p->is_complete || member(p->about, "shards");
        }
        if (!is_complete)
            note("%s holds an unfinished sweep", file->path);
        m.is_complete &= is_complete;
    }
    char said[200] = "";
    for (size_t i = 0; i < m.count; i++) {
        char missing[sizeof said] = "";
        gather_shards(m.programs[i].about, files, count, missing, sizeof missing);
        if (*missing && strcmp(missing, said) != 0) {
            note("these shards are missing or unfinished: %s%s", missing,
                 strlen(missing) + 1 == sizeof missing ? "..." : "");
            SET_TEXT(said, "%s", missing);
        }
        m.is_complete &= !*missing;
    }
    return m;
}

static void keep(void *result) {}

void free_merger(merger *m) {
    for (size_t i = 0; i < m->count; i++) {
        merged_program *p = &m->programs[i];
        tdestroy(p->by_fields, keep);
        tdestroy(p->by_name, keep);
        cJSON_Delete(p->about);
        free(p->results);
        free(p->key);
    }
    free(m->programs);
}
