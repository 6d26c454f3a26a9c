#include "harness/run/resume.h"

#include "harness/report/likeness.h"
#include "harness/report/provenance.h"

#include <search.h>
#include <stdlib.h>
#include <sys/stat.h>

void read_earlier_run(earlier_run *earlier, const options *given) {
    struct stat old;
    if (!given->resume || stat(given->json, &old) != 0)
        return;
    if (!S_ISREG(old.st_mode))
        die("--resume needs a file that it can read back, and %s is none", given->json);
    if (old.st_size)
        earlier->file = read_saved(given->json, true);
    for (const saved_result *r = earlier->file.results;
         r && r < earlier->file.results + earlier->file.count; r++)
        if (*(saved_result **)must(tsearch(r, &earlier->tree, compare_records)) != r)
            die("cannot resume %s: it holds %s of %s from two runs", given->json, r->dataset,
                r->record.backend);
}

static void keep(void *result) {}

void free_earlier_run(earlier_run *earlier) {
    tdestroy(earlier->tree, keep);
    free_saved(&earlier->file);
}

const record *earlier_result(const earlier_run *earlier, const record *wanted) {
    record **found = tfind(wanted, &earlier->tree, compare_records);
    return found ? *found : NULL;
}

static const char *obstacle(const saved_file *file, const saved_program *old, const options *given,
                            const field *f) {
    static char text[512];
    const char *name = text_at(old->about, "backend");
    const entrant *who = f->entrants;
    while (who < f->entrants + f->count && strcmp(who->backend->name, name) != 0)
        who++;
    if (who == f->entrants + f->count) {
        SET_TEXT(text, "it has results of %.200s, which is not among the backends of this run",
                 name);
        return text;
    }
    cJSON *now = describe_run(given, f, who->backend);
    const char *found = difference_of_programs(old->about, now);
    if (!found && given->shard.count)
        found = difference_at(old->about, now, "shards");
    cJSON_Delete(now);
    char *key = old->count ? program_key(given, &file->results[old->first].record) : NULL;
    if (!found && key && strcmp(key, old->key) != 0) {
        SET_TEXT(text, "its program %.200s would now be %.200s", old->key, key);
        found = text;
    }
    free(key);
    return found;
}

/* Under --futhark-program, another type or transpose would repeat a dataset's name. */
static void require_one_kind(const earlier_run *earlier, const field *f, const case_list *cases) {
    size_t planned = 0;
    for (size_t i = 0; i < cases->count; i++) {
        record wanted = entrant_record(f->entrants, &cases->items[i]->item);
        planned += earlier_result(earlier, &wanted) != NULL;
    }
    if (planned != earlier->file.count)
        die("cannot resume %s: under --futhark-program, every case in it must be part of this run",
            earlier->file.path);
}

void continue_earlier_run(const earlier_run *earlier, results *saved, const field *f,
                          const case_list *cases) {
    const saved_file *file = &earlier->file;
    for (size_t p = 0; p < file->program_count; p++) {
        const saved_program *old = &file->programs[p];
        const char *reason = obstacle(file, old, saved->given, f);
        if (reason)
            die("cannot resume %s: %s", file->path, reason);
        program *home = add_program(saved, old->key, must(cJSON_Duplicate(old->about, true)));
        if (!saved->given->shard.count) /* this run fills in the others */
            cJSON_DeleteItemFromObjectCaseSensitive(home->about, "shards");
        for (size_t i = 0; i < old->count; i++)
            copy_result(saved, home, &file->results[old->first + i]);
    }
    saved->has_unsaved = false;
    if (saved->given->futhark_program)
        require_one_kind(earlier, f, cases);
}
