#include "harness/report/table.h"

#include "harness/dtype.h"
#include "harness/report/text.h"

enum {
    GAP = 2,
    DTYPE_WIDTH = 4,
    WIDEST_BACKEND = 16,
    WIDEST_BASELINE = 10,
    NARROWEST_BASELINE = 8
};

typedef struct {
    char text[96];
} cell;

static void time_cell(const record *r, cell *c) {
    SET_TEXT(c->text, "%s", as_seconds(r->statistics.median * 1e-9).text);
}

static void spread_cell(const record *r, cell *c) {
    double percent = 100 * record_spread(r);
    if (r->times.count > 1)
        SET_TEXT(c->text, "%.*f%%", percent < 99, fmin(percent, 9999));
}

static void rate_cell(const record *r, cell *c) {
    double gflops = record_gflops(r);
    SET_TEXT(c->text,
             gflops < 0.01 || gflops >= 1e7 ? "%.1e"
             : gflops < 100                 ? "%.3g"
                                            : "%.0f",
             gflops);
}

static void roofline_cell(const record *r, cell *c) {
    static const char *const brief[BOUND_COUNT] = {"ops", "mem", "lat"};
    if (is_known(&r->roof))
        SET_TEXT(c->text, "%.0f%% %s", fmin(999, 100 * roofline_share(r)),
                 brief[bound_of(&r->roof)]);
}

static void error_cell(const record *r, cell *c) {
    if (r->verdict.status == STATUS_UNCHECKED)
        SET_TEXT(c->text, "unchecked");
    else
        SET_TEXT(c->text, r->error.rms == 0 ? "%.0f" : "%.1e", r->error.rms);
}

static void speedup_cell(const record *r, cell *c) {
    if (r->baseline)
        SET_TEXT(c->text, "%s", as_ratio(r->speedup).text);
}

/* The baseline's name follows the last. */
static const struct {
    const char *title;
    int width;
    void (*fill)(const record *, cell *);
} columns[] = {
    {"time", 8, time_cell},         {"+/-", 5, spread_cell},      {"GFLOP/s", 7, rate_cell},
    {"roofline", 8, roofline_cell}, {"rms error", 9, error_cell}, {"speed-up", 8, speedup_cell},
};

table new_table(FILE *out) {
    return (table){.out = out,
                   .colour = wants_colour(out),
                   .shape_width = (int)strlen("MxNxK"),
                   .backend_width = (int)strlen("backend"),
                   .baseline_width = (int)strlen("over")};
}

void fit_case(table *t, const bench_case *item) {
    case_name options = option_suffix(item, 0);
    int shape = (int)strlen(shape_name(item).text);
    if (!t->cases++)
        t->shared_options = options;
    t->options_differ |= strcmp(options.text, t->shared_options.text) != 0;
    t->shape_width = (int)max64(t->shape_width, shape);
    t->case_width = (int)max64(t->case_width, shape + (int)strlen(options.text));
}

void fit_backend(table *t, const record *r) {
    t->backend_width = (int)min64(
        WIDEST_BACKEND, max64(t->backend_width, text_width(title_without_transfer(r).text)));
    t->baseline_width =
        (int)min64(WIDEST_BASELINE, max64(t->baseline_width, text_width(r->backend)));
}

/* Text that is too wide for its column ends the line, and the row goes on below. */
static void print_left(const table *t, const char *text, int column, int width) {
    int padding = width - text_width(text);
    if (padding >= 0)
        fprintf(t->out, "%s%*s", text, padding + GAP, "");
    else
        fprintf(t->out, "%s\n%*s", text, column + width + GAP, "");
}

/* Returns the column that it reaches. */
static int print_row_start(const table *t, const char *label, const char *dtype,
                           const char *backend) {
    int backend_column = t->case_width + DTYPE_WIDTH + 2 * GAP;
    if (text_width(label) > PAGE_WIDTH)
        fprintf(t->out, "%.*s\n", PAGE_WIDTH, label), label += PAGE_WIDTH;
    print_left(t, label, 0, t->case_width);
    print_left(t, dtype, 0, DTYPE_WIDTH);
    print_left(t, backend, backend_column, t->backend_width);
    return backend_column + t->backend_width + GAP;
}

static void set_style(const table *t, const char *code) {
    if (t->colour)
        fprintf(t->out, "\033[%sm", code);
}

void print_table_head(table *t) {
    int others = DTYPE_WIDTH + t->backend_width + t->baseline_width + 3 * GAP;
    for (size_t i = 0; i < COUNT(columns); i++)
        others += columns[i].width + GAP;
    /* A baseline's name is cut short before a shape has to take a line of its own. */
    int cut = (int)max64(
        0, min64(t->shape_width + others - PAGE_WIDTH, t->baseline_width - NARROWEST_BASELINE));
    t->baseline_width -= cut;
    others -= cut;
    t->case_width =
        (int)min64(t->options_differ ? max64(t->case_width, t->shape_width) : t->shape_width,
                   PAGE_WIDTH - others);
    if (!t->options_differ && *t->shared_options.text) {
        for (char *comma; (comma = strchr(t->shared_options.text, ','));)
            *comma = ' ';
        print_wrapped(t->out, t->shared_options.text + 1, fprintf(t->out, "With: "));
    }
    fputc('\n', t->out);
    set_style(t, "1");
    print_row_start(t, "MxNxK", "type", "backend");
    for (size_t i = 0; i < COUNT(columns); i++)
        fprintf(t->out, "%*s%*s", columns[i].width, columns[i].title, GAP, "");
    fputs("over", t->out);
    set_style(t, "0");
    fputc('\n', t->out);
    fflush(t->out);
}

/* A name that is cut short ends in a tilde, so that it cannot pass for another backend's. */
static void print_baseline(const table *t, const char *name) {
    bool is_cut = text_width(name) > t->baseline_width;
    int bytes = is_cut ? t->baseline_width - 1 : (int)strlen(name);
    while (bytes && (name[bytes] & 0xc0) == 0x80) /* not in the middle of a character */
        bytes--;
    fprintf(t->out, "%*s", GAP, "");
    print_harmless(t->out, name, bytes);
    fputs(is_cut ? "~" : "", t->out);
}

static void print_figures(const table *t, const record *r) {
    for (size_t i = 0; i < COUNT(columns); i++) {
        cell c = {"-"};
        columns[i].fill(r, &c);
        fprintf(t->out, "%*s", columns[i].width + (i ? GAP : 0), c.text);
    }
    if (r->baseline)
        print_baseline(t, r->baseline);
    fputc('\n', t->out);
}

static void print_parts(const table *t, const record *r) {
    char text[160];
    SET_TEXT(text, "%s:", transfer_names[r->transfer]);
    for (int part = 0; part < PART_COUNT; part++)
        APPEND(text, "%s %s %s", part ? "," : "", part_names[part],
               as_seconds(1e-9 * r->parts_ns[part]).text);
    print_wrapped(t->out, text, fprintf(t->out, "%*s", t->case_width + DTYPE_WIDTH + 3 * GAP, ""));
}

void print_case(table *t, const record *records, size_t count) {
    for (const record *r = records; r < records + count; r++) {
        case_name label = shape_name(&r->item);
        if (t->options_differ)
            APPEND(label.text, "%s", option_suffix(&r->item, 0).text);
        if (r != records && text_width(label.text) > t->case_width)
            *label.text = '\0'; /* it took a line of its own above */
        int column = print_row_start(t, label.text, dtypes[r->item.dtype].name,
                                     title_without_transfer(r).text);
        t->has_emulated |= (r->traits & MMB_EMULATED) != 0;
        if (has_time(r->verdict.status)) {
            t->has_events |= r->timer >= TIMER_EVENTS && !r->transfer;
            print_figures(t, r);
            if (r->transfer)
                print_parts(t, r);
            continue;
        }
        char text[sizeof r->verdict.reason + 48];
        SET_TEXT(text, "%s: %s", status_names[r->verdict.status], r->verdict.reason);
        if (r->transfer)
            APPEND(text, " (%s copies)", transfer_names[r->transfer]);
        set_style(t, is_failure(r->verdict.status) ? "31" : "2");
        print_wrapped(t->out, text, column);
        set_style(t, "0");
    }
}

void print_table_foot(const table *t) {
    if (t->has_emulated)
        fputs("\n* emulated: f32 results from narrower products\n", t->out);
    if (t->has_events)
        fputs("\nSome cases were timed with events, launches included, because a backend waits for "
              "the\n"
              "GPU or uses another stream. \"timer\" in the JSON says which.\n",
              t->out);
    fflush(t->out);
}
