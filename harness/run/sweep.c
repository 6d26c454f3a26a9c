#include "harness/run/sweep.h"

#include "harness/device/machine.h"
#include "harness/dtype.h"
#include "harness/plan/cases.h"
#include "harness/report/digest.h"
#include "harness/report/progress.h"
#include "harness/report/provenance.h"
#include "harness/report/results.h"
#include "harness/report/table.h"
#include "harness/report/text.h"
#include "harness/run/contest.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    const options *given;
    case_list cases;
    roster backends;
    field field;
    record *records; /* of the current case, one for each entrant */
    digest summary;
} sweep;

static void start_records(sweep *s, const bench_case *item) {
    for (size_t i = 0; i < s->field.count; i++) {
        const entrant *who = &s->field.entrants[i];
        free_record(&s->records[i]);
        s->records[i] = (record){
            .item = *item,
            .backend = who->backend->name,
            .device = who->backend->device,
            .traits = who->backend->traits,
            .threads = who->threads,
            .default_threads = who->threads == usable_cpus(),
        };
    }
}

static void require_baseline(const sweep *s) {
    const char *name = s->given->baseline;
    const backend_choice *baseline = name ? find_choice(&s->backends, name) : NULL;
    if (name && !baseline)
        die("the baseline '%s' is not among the backends of this run; add it with --backend", name);
    if (name && *baseline->unavailable)
        die("the baseline %s is unavailable: %s", name, baseline->unavailable);
}

/* Under --futhark-program a result is known by its shape alone. */
static void require_distinct_names(const sweep *s) {
    const bench_case *twin = s->given->futhark_program ? find_repeated_shape(&s->cases) : NULL;
    if (twin || (s->given->futhark_program && s->field.count > 1))
        die("under --futhark-program two results would share the name %s; choose one %s",
            dataset_stem(twin ? twin : s->cases.items[0]).text,
            twin ? "--dtype, --trans and --batch" : "backend and thread count");
}

static void make_dump_folder(const char *path) {
    char *inside = new_text("%s/.", path);
    if ((mkdir(path, 0777) != 0 && errno != EEXIST) || access(inside, W_OK) != 0)
        die("cannot write into %s: %s", path, strerror(errno));
    free(inside);
}

static void print_warnings(const roster *backends) {
    for (size_t i = 0; i < backends->count; i++)
        if (*backends->items[i]->warning)
            note("warning: %s: %s", backends->items[i]->name, backends->items[i]->warning);
}

static int print_plan(sweep *s) {
    for (size_t c = 0; c < s->cases.count && !ferror(stdout) && !interrupted(); c++) {
        start_records(s, s->cases.items[c]);
        for (const record *r = s->records; r < s->records + s->field.count; r++)
            printf("%s%s %s %s\n", shape_name(&r->item).text, record_suffix(r).text,
                   dtypes[r->item.dtype].name, r->backend);
    }
    return interrupted() ? EXIT_INTERRUPTED : EXIT_SUCCESS;
}

static table open_table(sweep *s, FILE *out) {
    table t = new_table(out);
    for (size_t c = 0; c < s->cases.count; c++)
        fit_case(&t, s->cases.items[c]);
    start_records(s, s->cases.items[0]);
    for (size_t i = 0; i < s->field.count; i++)
        fit_backend(&t, &s->records[i], s->given->baseline);
    print_devices(out, &s->field);
    print_table_head(&t);
    return t;
}

static int exit_status(const sweep *s) {
    if (interrupted()) {
        note("interrupted");
        return EXIT_INTERRUPTED;
    }
    for (status outcome = 0; outcome < STATUS_COUNT; outcome++)
        if (is_failure(outcome) && s->summary.outcomes[outcome])
            return EXIT_CASE_FAILED;
    if (s->summary.outcomes[STATUS_OK] || s->summary.outcomes[STATUS_UNCHECKED])
        return EXIT_SUCCESS;
    note("nothing could be run: every case was skipped");
    return EXIT_USAGE;
}

/* Reasons for skipping are no substitute for the results that a file holds. */
static bool is_worth_saving(const sweep *s, const output *json) {
    bool ran = false;
    for (status outcome = 0; outcome < STATUS_COUNT; outcome++)
        ran |= outcome != STATUS_SKIPPED && s->summary.outcomes[outcome];
    return ran || !json->existed;
}

static int run_cases(sweep *s, output *json) {
    const options *given = s->given;
    results saved = {.file = json, .one_program = given->futhark_program, .label = given->label};
    print_warnings(&s->backends);
    table t = open_table(s, json && json->is_stdout ? stderr : stdout);
    progress bar = new_progress(s->cases.count);
    size_t done = 0;
    for (; done < s->cases.count && !ferror(t.out); done++) {
        start_records(s, s->cases.items[done]);
        show_progress(&bar, done, s->cases.items[done]);
        run_contest(&s->field, MMB_CPU, s->records, given->dump);
        run_contest(&s->field, MMB_GPU, s->records, given->dump);
        erase_status_line();
        if (interrupted())
            break;
        set_speedups(s->records, s->field.count, given->baseline);
        print_case(&t, s->records, s->field.count);
        add_to_digest(&s->summary, s->records, s->field.count);
        for (size_t i = 0; i < s->field.count; i++) {
            const record *r = &s->records[i];

            if (!json)
                continue;
            program *home = program_for(&saved, r);
            if (!home->about)
                home->about = describe_run(given, &s->field, s->field.entrants[i].backend);
            add_result(&saved, home, r);
        }
        if (json && is_worth_saving(s, json))
            save_now_and_then(&saved);
    }
    print_table_foot(&t);
    print_digest(t.out, &s->summary);
    if (!given->run.runs)
        warn_of_unsettled(&s->summary);
    if (json && done && is_worth_saving(s, json))
        save_results(&saved, done == s->cases.count);
    free_results(&saved);
    return exit_status(s);
}

int run_sweep(const options *given) {
    sweep s = {.given = given, .backends = plan_roster(given), .cases = plan_cases(given)};
    if (given->run.profile && given->threads.count > 1)
        die("--profile runs in one process, which takes one thread count");
    output json = {0};
    if (given->json && !given->dry_run)
        open_output(&json, given->json);
    prepare_links(given->run.profile);
    open_field(&s.field, &s.backends, given);
    int outcome = EXIT_INTERRUPTED;
    s.records = new_array(s.field.count, sizeof *s.records);
    if (!interrupted()) {
        require_backends(&s.field, &s.backends);
        require_baseline(&s);
        require_distinct_names(&s);
        if (given->dump && !given->dry_run)
            make_dump_folder(given->dump);
        outcome = given->dry_run ? print_plan(&s) : run_cases(&s, given->json ? &json : NULL);
    }
    for (size_t i = 0; i < s.field.count; i++)
        free_record(&s.records[i]);
    free(s.records);
    free_digest(&s.summary);
    close_output(&json);
    close_field(&s.field);
    free_roster(&s.backends);
    free_cases(&s.cases);
    return outcome;
}

int list_backends(const options *given) {
    enum { DETAIL_COLUMN = 22 };
    roster backends =
        given->backends.count || given->plugins.count ? plan_roster(given) : full_roster();
    field f;
    prepare_links(false);
    open_field(&f, &backends, given);
    print_warnings(&backends);
    print_devices(stdout, &f);
    for (size_t i = 0; i < backends.count && !interrupted(); i++) {
        const backend_choice *backend = backends.items[i];
        char detail[1024] = "";
        if (*backend->unavailable)
            APPEND(detail, "unavailable: %s", backend->unavailable);
        else
            append_dtypes(detail, sizeof detail, backend->dtypes);
        if (!*backend->unavailable && *backend->version)
            APPEND(detail, "; %s", backend->version);
        printf("%-16s %s  ", backend->name, backend->device == MMB_GPU ? "GPU" : "CPU");
        print_wrapped(stdout, detail, DETAIL_COLUMN);
    }
    close_field(&f);
    free_roster(&backends);
    return interrupted() ? EXIT_INTERRUPTED : EXIT_SUCCESS;
}
