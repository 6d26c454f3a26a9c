#include "harness/run/sweep.h"

#include "harness/dtype.h"
#include "harness/plan/cases.h"
#include "harness/report/digest.h"
#include "harness/report/progress.h"
#include "harness/report/provenance.h"
#include "harness/report/results.h"
#include "harness/report/table.h"
#include "harness/report/text.h"
#include "harness/run/contest.h"
#include "harness/run/resume.h"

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
    earlier_run earlier;
    results saved;
    bool warned_of_sharing;
} sweep;

/* Returns how many entrants have no result for the case yet. */
static size_t start_records(sweep *s, const planned_case *planned) {
    size_t missing = 0;
    for (size_t i = 0; i < s->field.count; i++) {
        entrant *who = &s->field.entrants[i];
        record *r = &s->records[i];
        free_record(r);
        *r = entrant_record(who, &planned->item);
        const record *earlier = earlier_result(&s->earlier, r);
        if (earlier)
            *r = *earlier;
        r->calls = planned->calls;
        r->name = planned->name;
        who->sits_out = earlier;
        missing += !earlier;
    }
    return missing;
}

static void require_baseline(const sweep *s) {
    const char *name = s->given->baseline;
    const backend_choice *baseline = name ? find_choice(&s->backends, name) : nullptr;
    if (name && !baseline)
        die("the baseline '%s' is not among the backends of this run; add it with --backend", name);
    if (name && *baseline->unavailable)
        die("the baseline %s is unavailable: %s", name, baseline->unavailable);
}

/* Under --futhark-program a result is known by its shape alone. */
static void require_distinct_names(const sweep *s) {
    const bench_case *twin = s->given->futhark_program ? find_repeated_shape(&s->cases) : nullptr;
    if (twin || (s->given->futhark_program && s->field.count > 1 && s->cases.count))
        die("under --futhark-program two results would share the name %s; choose one %s",
            dataset_stem(twin ? twin : &s->cases.items[0]->item).text,
            twin ? "--dtype, --trans and --batch" : "backend, thread count and --transfer");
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

static void warn_of_idle_transfer(const sweep *s) {
    bool has_gpu = false;
    for (size_t i = 0; i < s->field.count; i++)
        has_gpu |= s->field.entrants[i].backend->device == MMB_GPU;
    if (!has_gpu && (s->given->transfers.count > 1 || s->given->transfers.items[0]))
        note("warning: --transfer is for GPU backends, and this run has none");
}

static int print_plan(sweep *s) {
    for (size_t c = 0; c < s->cases.count && !ferror(stdout) && !interrupted(); c++) {
        start_records(s, s->cases.items[c]);
        for (const record *r = s->records; r < s->records + s->field.count; r++)
            if (!s->field.entrants[r - s->records].sits_out)
                printf("%s%s %s %s\n", shape_name(&r->item).text, record_suffix(r).text,
                       dtypes[r->item.dtype].name, r->backend);
    }
    return interrupted() ? EXIT_INTERRUPTED : EXIT_SUCCESS;
}

/* Returns how many cases are left to run. */
static size_t open_table(sweep *s, table *t) {
    size_t left = 0;
    for (size_t c = 0; c < s->cases.count; c++) {
        if (s->earlier.file.count && !start_records(s, s->cases.items[c]))
            continue;
        fit_case(t, &s->cases.items[c]->item);
        left++;
    }
    if (s->earlier.file.count)
        note("resuming %s: %zu of %zu cases are left", s->given->json, left, s->cases.count);
    start_records(s, s->cases.items[0]);
    for (size_t i = 0; i < s->field.count; i++)
        fit_backend(t, &s->records[i]);
    print_devices(t->out, &s->field);
    if (left)
        print_table_head(t);
    return left;
}

static bool has_run(const sweep *s) {
    return s->summary.outcomes[STATUS_OK] || s->summary.outcomes[STATUS_UNCHECKED] ||
           has_failures(&s->summary);
}

static int exit_status(const sweep *s) {
    if (interrupted()) {
        note("interrupted%s",
             s->saved.json.path && has_run(s) ? "; --resume continues the sweep" : "");
        return EXIT_INTERRUPTED;
    }
    if (has_failures(&s->summary))
        return EXIT_CASE_FAILED;
    if (has_run(s))
        return EXIT_SUCCESS;
    note("nothing could be run: every case was skipped");
    return EXIT_USAGE;
}

/* Reasons for skipping are no substitute for the results that a file holds. */
static bool is_worth_saving(const sweep *s) {
    return has_run(s) || s->given->resume || !(s->saved.json.existed || s->saved.csv.existed);
}

static void save_news(void *context) {
    sweep *s = context;
    if (is_worth_saving(s))
        save_now_and_then(&s->saved);
}

static program *program_for(sweep *s, const entrant *who, const record *r) {
    char *key = program_key(s->given, r);
    program *home = find_program(&s->saved, key);
    home = home ? home
                : add_program(&s->saved, key,
                              describe_run(s->given, &s->field, &s->cases, who->backend));
    free(key);
    return home;
}

static void warn_of_sharing(sweep *s) {
    for (size_t i = 0; i < s->field.count && !s->warned_of_sharing; i++)
        if ((s->warned_of_sharing = s->records[i].shared_gpu))
            note("warning: another process is using GPU %d, which can slow every call; stop it "
                 "(nvidia-smi names it), or choose another GPU with --device",
                 s->given->run.device);
}

/* Returns false if it was interrupted. */
static bool run_case(sweep *s, table *t) {
    run_contest(&s->field, MMB_CPU, s->records, s->given->dump);
    run_contest(&s->field, MMB_GPU, s->records, s->given->dump);
    erase_status_line();
    if (interrupted())
        return false;
    warn_of_sharing(s);
    set_speedups(s->records, s->field.count, s->given->baseline);
    print_case(t, s->records, s->field.count);
    fflush(t->out);
    for (size_t i = 0; i < s->field.count && is_saving(&s->saved); i++)
        if (!s->field.entrants[i].sits_out)
            add_result(&s->saved, program_for(s, &s->field.entrants[i], &s->records[i]),
                       &s->records[i]);
    return true;
}

/* A job array may have more tasks than the sweep has cases, and `show` must still find each. */
static int save_empty_shard(sweep *s) {
    note("this shard has no cases");
    record none = entrant_record(s->field.entrants,
                                 &(bench_case){.dtype = s->given->dtypes.count
                                                            ? (mmb_dtype)s->given->dtypes.items[0]
                                                            : MMB_F32});
    program_for(s, s->field.entrants, &none);
    save_results(&s->saved, true);
    return EXIT_SUCCESS;
}

static int run_cases(sweep *s) {
    match_earlier_run(&s->earlier, s->given, &s->field, &s->cases);
    copy_earlier_run(&s->earlier, &s->saved);
    if (!s->cases.count)
        return save_empty_shard(s);
    print_warnings(&s->backends);
    warn_of_idle_transfer(s);
    table t = new_table(table_stream(&s->saved));
    const size_t left = open_table(s, &t);
    if (left)
        record_resumption(&s->saved);
    progress bar = new_progress(left);

    set_chore(save_news, s);
    size_t done = 0, ran = 0;
    for (; done < s->cases.count && !ferror(t.out); done++) {
        if (start_records(s, s->cases.items[done])) {
            show_progress(&bar, ran++, &s->cases.items[done]->item);
            if (!run_case(s, &t))
                break;
        }
        add_to_digest(&s->summary, s->records, s->field.count);
    }
    set_chore(nullptr, nullptr);
    if (done && is_worth_saving(s))
        save_results(&s->saved, done == s->cases.count);
    print_table_foot(&t);
    print_digest(t.out, &s->summary);
    if (!s->given->run.runs)
        warn_of_unsettled(&s->summary);
    return exit_status(s);
}

int run_sweep(const options *given) {
    static sweep s; /* static, so that it is still reachable if bad input ends the program */
    s.given = given;
    s.backends = plan_roster(given);
    s.cases = plan_cases(given);
    if (given->run.profile && given->threads.count > 1)
        die("--profile runs in one process, which takes one thread count");
    if (!given->dry_run)
        open_results(&s.saved, given);
    read_earlier_run(&s.earlier, given);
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
        outcome = given->dry_run ? print_plan(&s) : run_cases(&s);
    }
    for (size_t i = 0; i < s.field.count; i++)
        free_record(&s.records[i]);
    free(s.records);
    free_digest(&s.summary);
    close_results(&s.saved);
    free_earlier_run(&s.earlier);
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
