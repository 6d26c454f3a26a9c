#include "harness/report/compare.h"

#include "harness/report/likeness.h"
#include "harness/report/saved.h"
#include "harness/report/text.h"
#include "harness/support.h"

#include <math.h>
#include <search.h>
#include <stdlib.h>

typedef enum { FASTER, SAME, SLOWER, UNCLEAR, LOST, GAINED, UNTIMED, CHANGE_COUNT } change;
static const char *const change_names[CHANGE_COUNT] = {"faster", "same", "slower", "unclear",
                                                       "lost",   "new",  "untimed"};

typedef struct {
    const options *given;
    saved_file old, new;
    void *trees[2]; /* each file's results, by identity */
    size_t changes[CHANGE_COUNT];
    const cJSON *described; /* the last old program whose settings were compared */
    void *differences;      /* those already named */
    int widths[2];
} pairing;

static int by_names(const void *a, const void *b) {
    const saved_result *x = a, *y = b;
    int order = strcmp(x->program, y->program);
    return order ? order : strcmp(x->dataset, y->dataset);
}
static bool is_timed(const saved_result *r) { return r && has_time(r->record.verdict.status); }

static comparison_fn_t order_of(const pairing *p) {
    return p->old.is_plain || p->new.is_plain ? by_names : compare_records;
}

static void index_file(pairing *p, const saved_file *file, void **tree) {
    for (const saved_result *r = file->results; r < file->results + file->count; r++) {
        if (*(saved_result **)must(tsearch(r, tree, order_of(p))) != r)
            die("%s holds %s of %s twice, so it cannot be paired", file->path, r->dataset,
                r->program);
        p->widths[0] = (int)min64(24, max64(p->widths[0], text_width(r->program)));
        p->widths[1] = (int)min64(40, max64(p->widths[1], text_width(r->dataset)));
    }
}

static const saved_result *partner_of(const pairing *p, const saved_result *r, int file) {
    saved_result **found = tfind(r, &p->trees[file], order_of(p));
    return found ? *found : nullptr;
}

static void name_difference(const char *text, void *context) {
    pairing *p = context;
    if (tfind(text, &p->differences, compare_texts))
        return;
    must(tsearch(new_text("%s", text), &p->differences, compare_texts));
    note("the runs differ: %s", text);
}

static void compare_settings(pairing *p, const cJSON *old, const cJSON *new) {
    static const char *const keys[] = {"machine", "settings", "environment",
                                       "library", "build",    "version"};
    for (size_t i = 0; old && new && old != p->described && i < COUNT(keys); i++)
        find_differences(member(old, keys[i]), member(new, keys[i]), keys[i], name_difference, p);
    p->described = old;
}

/* A verdict needs the whole interval on one side of the threshold. */
static change judge(const record *old, const record *new, double threshold) {
    double limit = 1 + threshold / 100, low = new->statistics.low / old->statistics.high,
           high = new->statistics.high / old->statistics.low;
    if (old->times.count < FEWEST_SAMPLES || new->times.count < FEWEST_SAMPLES)
        return UNCLEAR;
    return low > limit                         ? SLOWER
           : high < 1 / limit                  ? FASTER
           : low >= 1 / limit && high <= limit ? SAME
                                               : UNCLEAR;
}

/* Names come from files, and must not become markup or move a terminal's cursor. */
static void print_cell(const pairing *p, const char *text, int width) {
    bool markdown = p->given->markdown;
    fputs(markdown ? "| " : "", stdout);
    if (!markdown && width > 0)
        printf("%*s", (int)max64(0, width - text_width(text)), "");
    for (const char *at = text; *at; at++) {
        if (markdown && strchr("\\|`*_<>[]&~", *at))
            putchar('\\');
        print_harmless(stdout, at, 1);
    }
    printf("%*s", markdown ? 1 : width ? 2 + (int)max64(0, -width - text_width(text)) : 0, "");
}

static void print_row(const pairing *p, const char *const *cells) {
    const int widths[] = {-p->widths[0], -p->widths[1], 8, 8, 7, -14, 0};
    for (size_t i = 0; i < COUNT(widths); i++)
        print_cell(p, cells[i], widths[i]);
    puts(p->given->markdown ? "|" : "");
}

static phrase time_or_reason(const saved_result *r) {
    phrase text;
    if (is_timed(r))
        return as_seconds(1e-9 * r->record.statistics.median);
    SET_TEXT(text.text, "%s",
             !r         ? "missing"
             : r->about ? status_names[r->record.verdict.status]
                        : "failed");
    return text;
}

static void compare_pair(pairing *p, const saved_result *named, const saved_result *old,
                         const saved_result *new) {
    bool had_time = is_timed(old), has_time = is_timed(new);
    change outcome = had_time
                         ? has_time ? judge(&old->record, &new->record, p->given->threshold) : LOST
                     : has_time ? GAINED
                                : UNTIMED;
    phrase ratio = {""}, interval = {""};
    if (had_time && has_time) {
        SET_TEXT(ratio.text, "%.3f", new->record.statistics.median / old->record.statistics.median);
        SET_TEXT(interval.text, "%.3f to %.3f",
                 new->record.statistics.low / old->record.statistics.high,
                 new->record.statistics.high / old->record.statistics.low);
        compare_settings(p, old->about, new->about);
        if (old->record.shared_gpu != new->record.shared_gpu)
            name_difference(old->record.shared_gpu
                                ? "the old one shared its GPU with another process"
                                : "the new one shared its GPU with another process",
                            p);
    }
    p->changes[outcome]++;

    print_row(p, (const char *[]){named->program, named->dataset, time_or_reason(old).text,
                                  time_or_reason(new).text, ratio.text, interval.text,
                                  change_names[outcome]});
}

static int conclude(const pairing *p) {
    const size_t *n = p->changes;
    const char *separator = "\n";
    for (change kind = 0; kind < CHANGE_COUNT; kind++)
        if (n[kind])
            printf("%s%zu %s", separator, n[kind], change_names[kind]), separator = ", ";
    putchar('\n');
    if (n[FASTER] + n[SAME] + n[SLOWER] + n[UNCLEAR])
        return n[SLOWER] || n[LOST] || (n[UNCLEAR] && p->given->strict) ? EXIT_CASE_FAILED
                                                                        : EXIT_SUCCESS;
    for (size_t i = 0; i < p->old.count; i++)
        if (is_timed(&p->old.results[i]) && partner_of(p, &p->old.results[i], 1))
            return EXIT_CASE_FAILED; /* the same cases, and all of them failed */
    note("nothing could be compared: no case has a time in both files");
    return EXIT_USAGE;
}

int compare_files(const options *given) {
    static pairing p; /* static, so that it is still reachable if bad input ends the program */
    if (given->files.count != 2)
        die("compare takes two files: mmbench compare OLD NEW");
    p = (pairing){given, .widths = {(int)strlen("program"), (int)strlen("case")}};
    p.old = read_saved(given->files.items[0], false);
    p.new = read_saved(given->files.items[1], false);
    index_file(&p, &p.old, &p.trees[0]);
    index_file(&p, &p.new, &p.trees[1]);
    print_row(&p,
              (const char *[]){"program", "case", "old", "new", "new/old", "interval", "verdict"});
    if (given->markdown)
        puts("|---|---|--:|--:|--:|---|---|");
    for (const saved_result *r = p.old.results; r < p.old.results + p.old.count; r++)
        compare_pair(&p, r, r, partner_of(&p, r, 1));
    for (const saved_result *r = p.new.results; r < p.new.results + p.new.count; r++)
        if (!partner_of(&p, r, 0))
            compare_pair(&p, r, nullptr, r);
    int outcome = conclude(&p);
    tdestroy(p.trees[0], keep_key);
    tdestroy(p.trees[1], keep_key);
    tdestroy(p.differences, free);
    free_saved(&p.old);
    free_saved(&p.new);
    return outcome;
}
