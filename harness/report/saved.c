#include "harness/report/saved.h"

#include "harness/report/decode.h"
#include "harness/report/json.h"

#include <errno.h>
#include <stdlib.h>

typedef struct {
    saved_file *file;
    json_cursor in;
} parser;

static void refuse(parser *p, const char *name, const char *fault) {
    if (fault && !*p->file->fault && !p->in.broken)
        SET_TEXT(p->file->fault, "%.500s is not a result file: '%.100s' %s", p->file->path, name,
                 fault);
}

/* futhark's runs are separate executions, so each counts as a turn. Its times are whole
 * microseconds. */
static const char *read_runtimes(const cJSON *runtimes, record *r) {
    series times = {};
    bool valid = cJSON_IsArray(runtimes) && runtimes->child;
    for (const cJSON *one = valid ? runtimes->child : nullptr; one && valid; one = one->next)
        if ((valid = cJSON_IsNumber(one) && one->valuedouble >= 0 && one->valuedouble < 1e18))
            add_turn(&times, &(double){1e-6 * one->valuedouble}, 1);
    if (valid) {
        r->statistics = summarise(&times);
        r->statistics.low = fmax(r->statistics.low - 500, r->statistics.low / 2);
        r->statistics.high += 500;
        r->times.count = times.count;
    }
    free_series(&times);
    return valid ? nullptr : "has no valid times";
}

static const char *read_result(const cJSON *value, bool is_setback, record *r) {
    const cJSON *fields = is_setback ? value : member(value, "mmbench");
    if (!fields && cJSON_IsString(value)) {
        r->verdict.status = STATUS_CRASHED;
        return nullptr;
    }
    if (!fields)
        return read_runtimes(member(value, "runtimes"), r);
    const char *fault = decode_fields(fields, r);
    return fault || is_setback != has_time(r->verdict.status) ? fault
                                                              : "is not where its status belongs";
}

/* Returns whether an object was there. */
static bool read_results(parser *p, bool are_setbacks) {
    saved_file *file = p->file;
    if (!enter_object(&p->in)) {
        cJSON_Delete(take_value(&p->in, nullptr));
        return false;
    }
    for (char *key; (key = take_key(&p->in));) {
        file->results = grow(file->results, file->count, sizeof *file->results);
        saved_result *result = &file->results[file->count++];
        *result = (saved_result){.dataset = key};
        cJSON *value = take_value(&p->in, &result->text);
        refuse(p, key, read_result(value, are_setbacks, &result->record));
        cJSON_Delete(value);
    }
    return true;
}

static void read_about(parser *p, saved_program *program) {
    cJSON_Delete(program->about);
    program->about = must(cJSON_CreateObject());
    if (!enter_object(&p->in)) {
        cJSON_Delete(take_value(&p->in, nullptr));
        return;
    }
    for (char *key; (key = take_key(&p->in)); free(key)) {
        if (strcmp(key, "failed") == 0 || strcmp(key, "skipped") == 0)
            read_results(p, true);
        else
            cJSON_AddItemToObject(program->about, key, take_value(&p->in, nullptr));
    }
    program->is_complete = !cJSON_IsFalse(member(program->about, "complete"));
    cJSON_DeleteItemFromObjectCaseSensitive(program->about, "complete");
}

/* The `mmbench` object comes after the datasets, so only now can they be understood. */
static void finish_program(parser *p, saved_program *program) {
    saved_file *file = p->file;
    size_t kept = program->first;
    for (size_t i = program->first; i < file->count; i++) {
        saved_result *result = &file->results[i];
        bool has_fields = result->record.item.m;
        if (program->about && !has_fields && !has_time(result->record.verdict.status)) {
            free(result->dataset); /* it is under `failed` too, with its fields */
            continue;
        }
        file->is_plain |= !has_fields;
        result->program = program->key;
        result->about = program->about;
        decode_backend(program->about, &result->record);
        if (kept++ != i)
            file->results[kept - 1] = *result;
    }
    file->is_plain |= !program->about;
    program->count = kept - program->first;
    file->count = kept;
    if (program->about && number_at(program->about, "format") != FORMAT_VERSION) {
        *file->fault = '\0';
        refuse(p, program->key, "has another format; a newer mmbench may read it");
    }
}

static void read_program(parser *p, saved_program *program) {
    bool has_datasets = false, is_object = enter_object(&p->in);
    for (char *key; is_object && (key = take_key(&p->in)); free(key)) {
        if (strcmp(key, "datasets") == 0)
            has_datasets = read_results(p, false);
        else if (strcmp(key, "mmbench") == 0)
            read_about(p, program);
        else
            cJSON_Delete(take_value(&p->in, nullptr));
    }
    if (!is_object)
        cJSON_Delete(take_value(&p->in, nullptr));
    finish_program(p, program);
    refuse(p, program->key, has_datasets ? nullptr : "has no datasets");
}

static void read_programs(parser *p) {
    saved_file *file = p->file;
    if (!enter_object(&p->in)) {
        cJSON_Delete(take_value(&p->in, nullptr));
        refuse(p, "the top level", "is no object");
        return;
    }
    for (char *key; (key = take_key(&p->in));) {
        file->programs = grow(file->programs, file->program_count, sizeof *file->programs);
        saved_program *program = &file->programs[file->program_count++];
        *program = (saved_program){key, .is_complete = true, .first = file->count};
        read_program(p, program);
    }
    expect_end_of_json(&p->in);
}

saved_file parse_saved(FILE *stream, const char *path) {
    char *whole = new_array(1, 1);
    const ssize_t length = max64(0, getdelim(&whole, &(size_t){1}, '\0', stream));
    saved_file file = {path, .text = whole};
    const char *text = whole;
    const bool has_bom = length >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0;
    parser p = {&file, {text + 3 * has_bom, text + length}};
    if (ferror(stream))
        SET_TEXT(file.fault, "cannot read %.500s: %s", path, strerror(errno));
    else
        read_programs(&p);
    fclose(stream);
    long line = 1;
    for (; p.in.broken && text < p.in.at; text++)
        line += *text == '\n';
    if (p.in.broken)
        SET_TEXT(file.fault, "%.500s:%ld: this is not whole JSON in UTF-8", path, line);
    return file;
}

saved_file read_saved(const char *path, bool own) {
    saved_file file = parse_saved(open_input(path), path);
    if (!*file.fault && own && file.is_plain)
        SET_TEXT(file.fault,
                 "%.500s was not written by mmbench, and so only 'mmbench compare' reads it", path);
    if (*file.fault) {
        free_saved(&file);
        die("%s", file.fault);
    }
    return file;
}

void free_saved(saved_file *file) {
    for (size_t i = 0; i < file->count; i++) {
        free(file->results[i].dataset);
        free((char *)file->results[i].record.name);
        free((char *)file->results[i].record.baseline);
    }
    for (size_t i = 0; i < file->program_count; i++) {
        free(file->programs[i].key);
        cJSON_Delete(file->programs[i].about);
    }
    free(file->results);
    free(file->programs);
    free(file->text);
}

int compare_records(const void *a, const void *b) {
    const record *x = a, *y = b;
    int order = compare_cases(&x->item, &y->item);
    order = order ? order : strcmp(x->backend, y->backend);
    return order ? order : compare_ways(x, y);
}
