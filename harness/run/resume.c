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

void free_earlier_run(earlier_run *earlier) {
    tdestroy(earlier->tree, keep_key);
    free(earlier->planned);
    free_saved(&earlier->file);
}

const record *earlier_result(const earlier_run *earlier, const record *wanted) {
    record **found = tfind(wanted, &earlier->tree, compare_records);
    return found ? *found : nullptr;
}

static const char *obstacle(const saved_file *file, const saved_program *old, const options *given,
                            const field *f, const case_list *cases) {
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
    cJSON *now = describe_run(given, f, cases, who->backend);
    const char *found = difference_of_programs(old->about, now);
    if (!found && given->shard.count)
        found = difference_at(old->about, now, "shards");
    cJSON_Delete(now);
    char *key = old->count ? program_key(given, &file->results[old->first].record) : nullptr;
    if (!found && key && strcmp(key, old->key) != 0) {
        SET_TEXT(text, "its program %.200s would now be %.200s", old->key, key);
        found = text;
    }
    free(key);
    return found;
}

static const planned_case **match_cases(const earlier_run *earlier, const field *f,
                                        const case_list *cases) {
    const planned_case **planned = new_array(earlier->file.count, sizeof(planned_case *));
    for (size_t c = 0; earlier->file.count && c < cases->count; c++) {
        for (size_t i = 0; i < f->count; i++) {
            record wanted = entrant_record(&f->entrants[i], &cases->items[c]->item);
            const saved_result *found = (const saved_result *)earlier_result(earlier, &wanted);
            if (found)
                planned[found - earlier->file.results] = cases->items[c];
        }
    }
    return planned;
}

/* A --shapes-file may have gained calls or other names since. */
static void copy_with_calls(results *saved, program *home, const saved_result *old,
                            const planned_case *now) {
    if (!now ||
        (now->calls == old->record.calls &&
         strcmp(now->name ? now->name : "", old->record.name ? old->record.name : "") == 0)) {
        copy_result(saved, home, old);
        return;
    }
    cJSON *value = must(cJSON_ParseWithLength(old->text.start, old->text.length));
    set_calls(has_time(old->record.verdict.status) ? member(value, "mmbench") : value, now->calls,
              now->name);
    saved_result renewed = *old;
    char *text = must(cJSON_PrintUnformatted(value));
    renewed.text = (json_text){text, strlen(text)};
    copy_result(saved, home, &renewed);
    free(text);
    cJSON_Delete(value);
}

static bool has_command(const cJSON *about, const char *key, const options *given) {
    cJSON *command = describe_command(given);
    bool same = cJSON_Compare(member(about, key), command, true);
    cJSON_Delete(command);
    return same;
}

/* Otherwise the sweep would pass for finished, or under --futhark-program repeat a name. */
static bool may_leave_out_results(const saved_program *old, const options *given) {
    const char *last = member(old->about, "resumed_with") ? "resumed_with" : "command";
    return !given->futhark_program && (old->is_complete || has_command(old->about, last, given));
}

void match_earlier_run(earlier_run *earlier, const options *given, const field *f,
                       const case_list *cases) {
    const saved_file *file = &earlier->file;
    earlier->planned = match_cases(earlier, f, cases);
    for (size_t p = 0; p < file->program_count; p++) {
        const saved_program *old = &file->programs[p];
        const char *reason = obstacle(file, old, given, f, cases);
        if (reason)
            die("cannot resume %s: %s", file->path, reason);
        if (may_leave_out_results(old, given))
            continue;
        for (size_t i = old->first; i < old->first + old->count; i++)
            if (!earlier->planned[i])
                die("cannot resume %s: it has %s of %s, which this command does not run; repeat "
                    "the command that last wrote it",
                    file->path, file->results[i].dataset, old->key);
    }
}

void copy_earlier_run(const earlier_run *earlier, results *saved) {
    const saved_file *file = &earlier->file;
    for (size_t p = 0; p < file->program_count; p++) {
        const saved_program *old = &file->programs[p];
        program *home = add_program(saved, old->key, must(cJSON_Duplicate(old->about, true)));
        if (!saved->given->shard.count) /* this run fills in the others */
            cJSON_DeleteItemFromObjectCaseSensitive(home->about, "shards");

        for (size_t i = old->first; i < old->first + old->count; i++)
            copy_with_calls(saved, home, &file->results[i], earlier->planned[i]);
    }
    saved->has_unsaved = false;
}

void record_resumption(results *saved) {
    for (size_t i = 0; i < saved->count; i++) {
        cJSON *about = saved->programs[i]->about;
        cJSON_DeleteItemFromObjectCaseSensitive(about, "resumed_with");
        if (!has_command(about, "command", saved->given))
            cJSON_AddItemToObject(about, "resumed_with", describe_command(saved->given));
    }
}
