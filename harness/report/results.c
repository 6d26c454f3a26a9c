#include "harness/report/results.h"

#include "harness/dtype.h"
#include "harness/report/csv.h"

#include <stdlib.h>

static void open_buffer(buffer *b) { b->stream = must(open_memstream(&b->text, &b->length)); }

static void flush_buffer(buffer *b) {
    if (fflush(b->stream) != 0)
        die("out of memory");
}

static void free_buffer(buffer *b) {
    if (b->stream)
        fclose(b->stream);
    free(b->text);
}

static void require_other(const char *option, const char *output_path, const text_list *inputs) {
    for (size_t i = 0; output_path && i < inputs->count; i++)
        if (is_same_file(output_path, inputs->items[i]))
            die("--%s %s would replace an input; choose another name", option, output_path);
}

/* The file's old contents may go, unless the command looks like a slip. */
static void require_replaceable(const options *given, const char *path, bool by_csv) {
    saved_file old = parse_saved(open_input(path), path);
    bool unfinished = false, is_shard = false, has_results = !*old.fault && old.count;
    for (size_t i = 0; i < old.program_count; i++) {
        unfinished |= !old.programs[i].is_complete;
        is_shard |= member(old.programs[i].about, "shards") != nullptr;
    }
    free_saved(&old);
    bool shows = given->kind == COMMAND_SHOW;
    if (has_results && (by_csv || (shows && (is_shard || given->json_precedes_files))))
        die("--%s %s would replace the results in that file; name another, or add --overwrite",
            by_csv ? "csv" : "json", path);
    if (unfinished)
        die("%s holds an unfinished sweep; %sreplace it with --overwrite", path,
            shows ? "" : "continue it with --resume, or ");
}

void open_results(results *saved, const options *given) {
    *saved = (results){given};
    require_other("json", given->json, &given->shapes_files);
    require_other("csv", given->csv, &given->shapes_files);
    require_other("json", given->json, &given->plugins);
    require_other("csv", given->csv, &given->plugins);
    require_other("csv", given->csv, &given->files);
    if (given->json)
        open_output(&saved->json, given->json);
    if (given->csv) {
        open_output(&saved->csv, given->csv);
        open_buffer(&saved->rows);
        print_csv_head(saved->rows.stream);
        flush_buffer(&saved->rows);
    }
    if (given->json && given->csv && is_same_output(&saved->json, &saved->csv))
        die("--json and --csv cannot both go to %s", saved->csv.is_stdout ? "stdout" : given->csv);
    bool is_kept = given->resume;
    for (size_t i = 0; given->json && i < given->files.count; i++)
        is_kept |= is_same_file(given->json, given->files.items[i]);
    if (saved->json.existed && !is_kept && !given->overwrite)
        require_replaceable(given, given->json, false);
    if (saved->csv.existed && !given->overwrite)
        require_replaceable(given, given->csv, true);
}

/* Takes the value over. */
static void print_value(FILE *out, cJSON *value) {
    char *text = must(cJSON_PrintUnformatted(value));
    fputs(text, out);
    free(text);
    cJSON_Delete(value);
}

static void start_member(buffer *object, const char *key) {
    fputs(object->length ? ",\n    " : "\n    ", object->stream);
    print_value(object->stream, cJSON_CreateString(key));
    fputs(": ", object->stream);
}

char *program_key(const options *given, const record *r) {
    return given->futhark_program
               ? new_text("%s", given->futhark_program)
               : new_text("%s:%s%s%s", r->backend, dtypes[r->item.dtype].name,
                          given->label ? "@" : "", given->label ? given->label : "");
}

program *find_program(const results *saved, const char *key) {
    for (size_t i = 0; i < saved->count; i++)
        if (strcmp(saved->programs[i]->key, key) == 0)
            return saved->programs[i];
    return nullptr;
}

program *add_program(results *saved, const char *key, cJSON *about) {
    program *fresh = new_array(1, sizeof *fresh);
    *fresh = (program){new_text("%s", key), about};
    open_buffer(&fresh->datasets);
    open_buffer(&fresh->failed);
    open_buffer(&fresh->skipped);
    saved->programs = grow(saved->programs, saved->count, sizeof(program *));
    return saved->programs[saved->count++] = fresh;
}

/* `text` is the dataset if the record has a time, and else its fields. */
static void add_text(results *saved, program *home, const char *name, const record *r,
                     json_text text) {
    status outcome = r->verdict.status;
    saved->has_unsaved = true;
    if (saved->csv.name) {
        cJSON *value = must(cJSON_ParseWithLength(text.start, text.length));
        print_csv_row(saved->rows.stream, home->key, home->about,
                      has_time(outcome) ? member(value, "mmbench") : value);
        flush_buffer(&saved->rows);
        cJSON_Delete(value);
    }
    if (!saved->json.name)
        return;
    if (is_failure(outcome)) {
        start_member(&home->datasets, name);
        print_value(home->datasets.stream, dataset_value(r));
        flush_buffer(&home->datasets);
    }
    buffer *object = has_time(outcome)     ? &home->datasets
                     : is_failure(outcome) ? &home->failed
                                           : &home->skipped;
    start_member(object, name);
    fwrite(text.start, 1, text.length, object->stream);
    flush_buffer(object);
}

void add_result(results *saved, program *home, const record *r) {
    case_name name = dataset_stem(&r->item);
    if (!saved->given->futhark_program)
        APPEND(name.text, "%s", record_suffix(r).text);
    cJSON *value = has_time(r->verdict.status) ? dataset_value(r) : setback_value(r);
    char *text = must(cJSON_PrintUnformatted(value));
    add_text(saved, home, name.text, r, (json_text){text, strlen(text)});
    free(text);
    cJSON_Delete(value);
}

void copy_result(results *saved, program *home, const saved_result *old) {
    add_text(saved, home, old->dataset, &old->record, old->text);
}

static void print_members(FILE *out, const char *key, const buffer *object) {
    fprintf(out, "\"%s\": {", key);
    if (object->length)
        fwrite(object->text, 1, object->length, out);
    fputc('}', out);
}

static void print_program(FILE *out, const program *p, bool complete) {
    print_value(out, cJSON_CreateString(p->key));
    fputs(": {\n  ", out);
    print_members(out, "datasets", &p->datasets);
    char *about = must(cJSON_PrintUnformatted(p->about));
    fprintf(out, ",\n  \"mmbench\": %.*s,\n   \"complete\": %s,\n   ", (int)strlen(about) - 1,
            about, complete ? "true" : "false");
    free(about);
    print_members(out, "failed", &p->failed);
    fputs(",\n   ", out);
    print_members(out, "skipped", &p->skipped);
    fputs("}}", out);
}

static void save_json(results *saved, bool complete) {
    FILE *out = begin_writing(&saved->json);
    fputc('{', out);
    for (size_t i = 0; i < saved->count; i++) {
        fputs(i ? ",\n " : "", out);
        print_program(out, saved->programs[i], complete);
    }
    fputs("}\n", out);
    finish_writing(&saved->json, out);
}

static void save_csv(results *saved) {
    FILE *out = begin_writing(&saved->csv);
    fwrite(saved->rows.text, 1, saved->rows.length, out);
    finish_writing(&saved->csv, out);
}

void save_results(results *saved, bool complete) {
    if (saved->json.name)
        save_json(saved, complete);
    if (saved->csv.name)
        save_csv(saved);
}

void save_now_and_then(results *saved) {
    const double pause = 2, share = 0.1;
    double start = monotonic_seconds();
    if (!saved->has_unsaved || start < saved->next_save)
        return;
    if (saved->json.path)
        save_json(saved, false);
    if (saved->csv.path)
        save_csv(saved);
    saved->has_unsaved = false;
    saved->next_save = start + fmax(pause, (monotonic_seconds() - start) / share);
}

void close_results(results *saved) {
    for (size_t i = 0; i < saved->count; i++) {
        program *p = saved->programs[i];
        free_buffer(&p->datasets);
        free_buffer(&p->failed);
        free_buffer(&p->skipped);
        cJSON_Delete(p->about);
        free(p->key);
        free(p);
    }
    free(saved->programs);
    free_buffer(&saved->rows);
    close_output(&saved->json);
    close_output(&saved->csv);
}
