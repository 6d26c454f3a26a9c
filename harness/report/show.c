#include "harness/report/show.h"

#include "harness/report/digest.h"
#include "harness/report/likeness.h"
#include "harness/report/merge.h"
#include "harness/report/results.h"
#include "harness/report/table.h"
#include "harness/report/text.h"

#include <stdlib.h>

typedef struct {
    const saved_result *result;
    size_t section, program;
} row;

typedef struct {
    results out;
    saved_file *files;
    merger merged;
    size_t *sections; /* for each program, the first whose table it shares */
    row *rows;
    size_t count;
} viewer;

static int by_section_and_case(const void *a, const void *b) {
    const row *x = a, *y = b;
    if (x->section != y->section)
        return x->section < y->section ? -1 : 1;
    int order = compare_cases(&x->result->record.item, &y->result->record.item);
    if (!order && x->program != y->program)
        order = x->program < y->program ? -1 : 1;
    order = order ? order : x->result->record.threads - y->result->record.threads;
    return order ? order : compare_ways(&x->result->record, &y->result->record);
}

static bool fits_section(const viewer *v, size_t index, size_t section) {
    const merged_program *all = v->merged.programs, *p = &all[index];
    bool fits =
        v->sections[section] == section && !difference_at(all[section].about, p->about, "edition");
    for (size_t other = section; fits && other < index; other++)
        fits = v->sections[other] != section || !difference_of_runs(all[other].about, p->about);
    return fits;
}

static void arrange_rows(viewer *v) {
    v->sections = new_array(v->merged.count, sizeof *v->sections);
    for (size_t i = 0; i < v->merged.count; i++) {
        size_t section = 0;
        while (section < i && !fits_section(v, i, section))
            section++;
        v->sections[i] = section;
        const merged_program *p = &v->merged.programs[i];
        const char *difference = section == i && !member(p->about, "edition")
                                     ? difference_of_runs(v->merged.programs->about, p->about)
                                     : nullptr;
        if (difference)
            note("%s is from another kind of run than %s: %s", p->key, v->merged.programs->key,
                 difference);
        for (size_t r = 0; r < p->count; r++) {
            v->rows = grow(v->rows, v->count, sizeof *v->rows);
            v->rows[v->count++] = (row){p->results[r], section, i};
        }
    }
    if (!v->count)
        die("there are no results in %s",
            v->out.given->files.count == 1 ? v->files->path : "these files");
    qsort(v->rows, v->count, sizeof *v->rows, by_section_and_case);
}

static void save_rows(viewer *v) {
    for (const merged_program *p = v->merged.programs; p < v->merged.programs + v->merged.count;
         p++)
        add_program(&v->out, p->key, must(cJSON_Duplicate(p->about, true)));
    for (const row *r = v->rows; r < v->rows + v->count; r++)
        copy_result(&v->out, v->out.programs[r->program], r->result);
    save_results(&v->out, v->merged.is_complete);
}

static void print_heading(FILE *out, const viewer *v, size_t section) {
    const merged_program *first = &v->merged.programs[section];
    char lines[][256] = {"", "", ""};
    for (size_t i = section; i < v->merged.count; i++) {
        const cJSON *about = v->merged.programs[i].about;
        if (v->sections[i] == section && strcmp(text_at(about, "device"), "gpu") == 0)
            SET_TEXT(lines[1], "GPU: %.70s, %.0f SMs", text_at(about, "machine.gpu.model"),
                     number_at(about, "machine.gpu.multiprocessors"));
        else if (v->sections[i] == section)
            SET_TEXT(lines[0], "CPU: %.70s, %.0f usable", text_at(about, "machine.cpu.model"),
                     number_at(about, "machine.cpu.usable_cpus"));
    }
    SET_TEXT(lines[2], "Run: %.30s", text_at(first->about, "date"));
    if (member(first->about, "edition"))
        APPEND(lines[2], ", #%.0f", number_at(first->about, "edition"));
    if (*text_at(first->about, "label"))
        APPEND(lines[2], ", %s", text_at(first->about, "label"));
    for (size_t i = 0; i < COUNT(lines); i++)
        if (*lines[i])
            print_wrapped(out, lines[i], 0);
}

/* A resumed sweep may have gained a vendor library. Without one, the run's first backend stands,
 * wherever the file now has it. */
static const char *baseline_for(const cJSON *about, const record *records, size_t count) {
    const char *named = text_at(about, "settings.baseline"), *saved = nullptr;
    for (const record *r = records; !*named && r < records + count; r++) {
        if (r->traits & MMB_VENDOR)
            return nullptr;
        saved = saved ? saved : r->baseline;
    }
    return *named ? named : saved;
}

/* Returns whether any case failed. */
static bool print_section(FILE *out, const viewer *v, const row *rows, size_t count) {
    table t = new_table(out);
    for (const row *r = rows; r < rows + count; r++) {
        if (r == rows || compare_cases(&r[-1].result->record.item, &r->result->record.item))
            fit_case(&t, &r->result->record.item);
        fit_backend(&t, &r->result->record);
    }
    print_heading(out, v, rows->section);
    print_table_head(&t);

    digest totals = {};
    record *records = nullptr;
    for (size_t next = 0, taken; next < count && !ferror(out);) {
        for (taken = 0; next < count &&
                        (!taken || !compare_cases(&records->item, &rows[next].result->record.item));
             taken++) {
            records = grow(records, taken, sizeof *records);
            records[taken] = rows[next++].result->record;
        }
        set_speedups(records, taken, baseline_for(rows->result->about, records, taken));
        print_case(&t, records, taken);
        add_to_digest(&totals, records, taken);
    }
    print_table_foot(&t);
    print_digest(out, &totals);
    bool failed = has_failures(&totals);
    free_digest(&totals);
    free(records);
    return failed;
}

int show_files(const options *given) {
    static viewer v; /* static, so that it is still reachable if bad input ends the program */
    if (!given->files.count)
        die("show takes the files to print: mmbench show FILE...");
    open_results(&v.out, given);
    v.files = new_array(given->files.count, sizeof *v.files);
    for (size_t i = 0; i < given->files.count; i++)
        v.files[i] = read_saved(given->files.items[i], true);
    v.merged = merge_files(v.files, given->files.count);
    arrange_rows(&v);
    if (is_saving(&v.out))
        save_rows(&v);

    FILE *out = table_stream(&v.out);
    static char block[1 << 16];
    setvbuf(out, block, _IOFBF, sizeof block);
    bool failed = false;
    for (size_t first = 0, end = 0; first < v.count; first = end) {
        while (end < v.count && v.rows[end].section == v.rows[first].section)
            end++;
        fputs(first ? "\n" : "", out);
        failed |= print_section(out, &v, v.rows + first, end - first);
    }
    close_results(&v.out);
    free_merger(&v.merged);
    for (size_t i = 0; i < given->files.count; i++)
        free_saved(&v.files[i]);
    free(v.files);
    free(v.sections);
    free(v.rows);
    return failed ? EXIT_CASE_FAILED : EXIT_SUCCESS;
}
