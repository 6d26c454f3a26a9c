#include "harness/report/results.h"

#include "harness/dtype.h"

#include <stdlib.h>

static void open_members(members *object) {
    object->stream = must(open_memstream(&object->text, &object->length));
}

static void free_members(members *object) {
    fclose(object->stream);
    free(object->text);
}

/* Takes the value over. */
static void print_value(FILE *out, cJSON *value) {
    char *text = must(cJSON_PrintUnformatted(value));
    fputs(text, out);
    free(text);
    cJSON_Delete(value);
}

static void add_member(members *object, const char *key, cJSON *value) {
    fputs(object->length ? ",\n    " : "\n    ", object->stream);
    print_value(object->stream, cJSON_CreateString(key));
    fputs(": ", object->stream);
    print_value(object->stream, value);
    if (fflush(object->stream) != 0)
        die("out of memory");
}

program *program_for(results *saved, const record *r) {
    char *key = saved->one_program
                    ? new_text("%s", saved->one_program)
                    : new_text("%s:%s%s%s", r->backend, dtypes[r->item.dtype].name,
                               saved->label ? "@" : "", saved->label ? saved->label : "");
    for (size_t i = 0; i < saved->count; i++) {
        if (strcmp(saved->programs[i]->key, key) == 0) {
            free(key);
            return saved->programs[i];
        }
    }
    program *fresh = new_array(1, sizeof *fresh);
    fresh->key = key;
    open_members(&fresh->datasets);
    open_members(&fresh->failed);
    open_members(&fresh->skipped);
    saved->programs = grow(saved->programs, saved->count, sizeof(program *));
    return saved->programs[saved->count++] = fresh;
}

void add_result(const results *saved, program *home, const record *r) {
    case_name name = dataset_stem(&r->item);
    if (!saved->one_program)
        APPEND(name.text, "%s", record_suffix(r).text);
    status outcome = r->verdict.status;
    if (outcome != STATUS_SKIPPED)
        add_member(&home->datasets, name.text, dataset_value(r));
    if (!has_time(outcome))
        add_member(is_failure(outcome) ? &home->failed : &home->skipped, name.text,
                   setback_value(r));
}

static void print_members(FILE *out, const char *key, const members *object) {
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

void save_results(results *saved, bool complete) {
    FILE *out = begin_writing(saved->file);
    fputc('{', out);
    for (size_t i = 0; i < saved->count; i++) {
        fputs(i ? ",\n " : "", out);
        print_program(out, saved->programs[i], complete);
    }
    fputs("}\n", out);
    finish_writing(saved->file, out);
}

void save_now_and_then(results *saved) {
    const double pause = 2, share = 0.05;
    double start = monotonic_seconds();
    if (saved->file->stream || start < saved->next_save)
        return;
    save_results(saved, false);
    saved->next_save = start + fmax(pause, (monotonic_seconds() - start) / share);
}

void free_results(results *saved) {
    for (size_t i = 0; i < saved->count; i++) {
        program *p = saved->programs[i];
        free_members(&p->datasets);
        free_members(&p->failed);
        free_members(&p->skipped);
        cJSON_Delete(p->about);
        free(p->key);
        free(p);
    }
    free(saved->programs);
}
