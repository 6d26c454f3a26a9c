#include "harness/plan/options.h"

#include "harness/device/machine.h"
#include "harness/dtype.h"
#include "harness/report/text.h"
#include "harness/support.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>

enum { MAX_THREADS = 4096, MAX_RUNS = 1000000, MAX_LIST = 10000 };

typedef struct option option;
typedef void value_parser(const option *, const char *text, void *field);

struct option {
    const char *name, *value; /* a row without a name is a heading */
    value_parser *parse;
    size_t field;
    const char *help;
    bool list; /* comma-separated, and repeatable */
    bool for_compare;
    double least, most;
    const char *const *choices;
};

static int64_t read_integer(const option *row, const char *text) {
    char *end;
    long long value = strtoll(text, &end, 10);
    if (end == text || *end || (double)value < row->least || (double)value > row->most)
        die("--%s takes a whole number from %.0f to %.0f, not '%s'", row->name, row->least,
            row->most, text);
    return value;
}

static int read_choice(const option *row, const char *text) {
    char known[256] = "";
    for (int i = 0; row->choices[i]; i++) {
        if (strcasecmp(text, row->choices[i]) == 0)
            return i;
        APPEND(known, "%s%s", !i ? "" : row->choices[i + 1] ? ", " : " or ", row->choices[i]);
    }
    die("--%s takes %s, not '%s'", row->name, known, text);
}

static mmb_dtype read_dtype(const option *row, const char *text, unsigned allowed) {
    mmb_dtype dtype;
    if (!dtype_named(text, &dtype) || !(allowed & MMB_TYPE(dtype))) {
        char known[64] = "";
        append_dtypes(known, sizeof known, allowed);
        die("--%s takes one of %s, not '%s'", row->name, known, text);
    }
    return dtype;
}

static void add_number(number_list *list, int64_t value) {
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i] == value)
            return;
    if (list->count == MAX_LIST)
        die("an option takes at most %d values", MAX_LIST);
    list->items = grow(list->items, list->count, sizeof *list->items);
    list->items[list->count++] = value;
}

static void set_flag(const option *row, const char *text, void *field) { *(bool *)field = true; }

static void set_path(const option *row, const char *text, void *field) {
    *(const char **)field = text;
}

static void set_name(const option *row, const char *text, void *field) {
    if (!is_plain_text(text))
        die("--%s takes UTF-8 text without control characters", row->name);
    set_path(row, text, field);
}

static void set_integer(const option *row, const char *text, void *field) {
    *(int64_t *)field = read_integer(row, text);
}

static void set_seed(const option *row, const char *text, void *field) {
    char *end;
    errno = 0;
    *(uint64_t *)field = strtoull(text, &end, strncasecmp(text, "0x", 2) ? 10 : 16);
    if (!isdigit((unsigned char)*text) || *end || errno)
        die("--%s takes a whole number from 0 to %" PRIu64 ", not '%s'", row->name, UINT64_MAX,
            text);
}

static void set_real(const option *row, const char *text, void *field) {
    char *end;
    double value = strtod(text, &end);
    if (end == text || *end || !isfinite(value))
        die("--%s takes a finite number such as 0.5, not '%s'", row->name, text);
    if (row->most && (value < row->least || value > row->most))
        die("--%s takes a number from %g to %g, not '%s'", row->name, row->least, row->most, text);
    *(double *)field = value == 0 ? 0 : value; /* -0 is the same case as 0 */
}

static void set_choice(const option *row, const char *text, void *field) {
    *(int *)field = read_choice(row, text);
}

static void set_out_dtype(const option *row, const char *text, void *field) {
    unsigned outputs = 0;
    for (int i = 0; i < DTYPE_COUNT; i++)
        outputs |= MMB_TYPE(dtypes[i].output);
    *(int *)field = (int)read_dtype(row, text, outputs);
}

static void add_text(const option *row, const char *text, void *field) {
    text_list *list = field;
    list->items = grow(list->items, list->count, sizeof *list->items);
    list->items[list->count++] = new_text("%s", text);
}

static void add_integer(const option *row, const char *text, void *field) {
    add_number(field, read_integer(row, text));
}

static void add_choice(const option *row, const char *text, void *field) {
    add_number(field, read_choice(row, text));
}

static void add_dtype(const option *row, const char *text, void *field) {
    add_number(field, read_dtype(row, text, MMB_TYPE(MMB_I32) - 1));
}

static const char *const transpose_names[] = {"NN", "NT", "TN", "TT", NULL};
static const char *const layout_names[] = {"row", "col", NULL};

#define AT(member) offsetof(options, member)
static const option table[] = {
    {.help = "The problem: C = alpha op(A) op(B) + beta C, with C MxN and a sum over K"},
    {"shapes", "LIST", add_text, AT(shapes), .list = true,
     .help = "MxNxK, MxN (K = N), N (a cube) or 4k; ranges such as 128..4096 (doubling) and "
             "1000..2000+250 in any dimension; constant work such as work25 and work20:2..8; or "
             "square, skinny, ragged, llm (default 128..2048)"},
    {"shapes-file", "FILE", add_text, AT(shapes_files),
     .help = "such items, one a line, or a table with columns m, n, k and perhaps dtype, trans and "
             "batch; - is stdin"},
    {"dtype", "LIST", add_dtype, AT(dtypes), .list = true,
     .help = "f64, f32, tf32, f16, bf16, e4m3 or i8 (default f32)"},
    {"out-dtype", "TYPE", set_out_dtype, AT(out_dtype),
     .help = "f32 for f16, bf16 and e4m3 inputs (default: the input's; bf16 for e4m3, i32 for i8)"},
    {"trans", "LIST", add_choice, AT(transposes), .list = true, .choices = transpose_names,
     .help = "NN, NT, TN or TT: which of A and B are transposed (default NN)"},
    {"layout", "row|col", set_choice, AT(layout), .choices = layout_names,
     .help = "row-major or column-major (default row)"},
    {"alpha", "X", set_real, AT(alpha), .help = "scales the product (default 1)"},
    {"beta", "X", set_real, AT(beta), .help = "scales the old C (default 0)"},
    {"batch", "LIST", add_integer, AT(batches), .list = true, .least = 1, .most = INT32_MAX,
     .help = "products in one strided batch (default 1)"},
    {"pad", "N", set_integer, AT(pad), .most = INT32_MAX,
     .help = "elements added to every leading dimension (default 0)"},
    {"fill", "NAME", set_choice, AT(fill), .choices = fill_names,
     .help = "uniform (-1 to 1, the default), normal, positive, zeros, ones or wide"},
    {"seed", "N", set_seed, AT(run.seed), .help = "seeds all data (default 1)"},

    {.help = "Who multiplies"},
    {"backend", "LIST", add_text, AT(backends), .list = true,
     .help = "names from 'mmbench list', blas:PATH, ladder or all; NAME= before one renames it "
             "(default: openmp, openblas, cuda and cublas, where available)"},
    {"plugin", "[NAME=]FILE", add_text, AT(plugins),
     .help = "adds your own kernel from a .c, .cu or .so file; may be repeated"},
    {"baseline", "NAME", set_name, AT(baseline),
     .help = "the backend that speed-ups refer to (default: the fastest vendor library on the same "
             "device, else the first backend)"},
    {"threads", "LIST", add_integer, AT(threads), .list = true, .least = 1, .most = MAX_THREADS,
     .help = "CPU threads (default: the CPUs that affinity and the cgroup quota allow)"},
    {"device", "N", set_integer, AT(device), .most = INT16_MAX, .help = "which GPU (default 0)"},

    {.help = "Timing and checking"},
    {"runs", "N", set_integer, AT(run.runs), .least = 1, .most = MAX_RUNS,
     .help = "take exactly N samples (default: until the median is known to 1%, or for about 1 s)"},
    {"time", "SECONDS", set_real, AT(run.seconds), .least = 0.001, .most = 1e6,
     .help = "sample each case on each backend for this long, and keep a time series"},
    {"cache", "cold|warm", set_choice, AT(cache), .choices = cache_names,
     .help = "whether a call finds its operands in cache (default: cold on a GPU, warm on a CPU)"},
    {"timeout", "SECONDS", set_real, AT(run.timeout), .least = 0.001, .most = 1e6,
     .help = "for one case on one backend, checks included; a case predicted to need more is "
             "skipped (default 60)"},
    {"check", "LEVEL", set_choice, AT(check), .choices = check_names,
     .help = "full (the default), reference or none"},
    {"rtol", "X", set_real, AT(run.rtol), .most = 1e300,
     .help = "the reference check's tolerance, relative to |alpha||A||B| + |beta||C|"},
    {"atol", "X", set_real, AT(run.atol), .most = 1e300,
     .help = "the reference check's absolute tolerance"},
    {"profile", NULL, set_flag, AT(run.profile),
     .help = "one process and one unchecked call for each case, for ncu, perf and gdb"},

    {.help = "Output"},
    {"json", "FILE", set_path, AT(json),
     .help = "save futhark-style JSON; - is stdout, and then the table goes to stderr"},
    {"label", "TEXT", set_name, AT(label),
     .help = "goes into the JSON's program keys, to tell machines or commits apart"},
    {"futhark-program", "NAME", set_name, AT(futhark_program),
     .help = "the JSON's one program key, with no suffixes on dataset names"},
    {"dump", "DIR", set_path, AT(dump),
     .help = "save A, B, C and the expected C of each wrong result as .npy files"},
    {"dry-run", NULL, set_flag, AT(dry_run), .help = "list each case and backend, and run nothing"},
    {"help", NULL, set_flag, AT(help), .help = "print this text"},
    {"version", NULL, set_flag, AT(version), .help = "print the version"},

    {.help = "For compare"},
    {"threshold", "PCT", set_real, AT(threshold), .most = 1e6, .for_compare = true,
     .help = "the smallest change that counts (default 5)"},
    {"strict", NULL, set_flag, AT(strict), .for_compare = true,
     .help = "an unclear case fails too"},
    {"markdown", NULL, set_flag, AT(markdown), .for_compare = true,
     .help = "print a Markdown table"},
};
#undef AT

static const option *find_option(const char *argument) {
    if (strcmp(argument, "-h") == 0)
        argument = "--help";
    if (argument[0] != '-')
        die("unexpected '%s': lists take commas without spaces, and the commands are in --help",
            argument);
    const char *name = argument + strspn(argument, "-"), *near = NULL;
    size_t length = strcspn(name, "=");
    for (const option *row = table; row < table + COUNT(table); row++) {
        if (!row->name || !length ||
            strncmp(name, row->name, min64((int64_t)length, (int64_t)strlen(row->name))) != 0)
            continue;
        if (strlen(row->name) == length && name == argument + 2)
            return row;
        near = near ? near : row->name;
    }
    if (near)
        die("unknown option '%s'; did you mean --%s?", argument, near);
    die("unknown option '%s'; see --help", argument);
}

static void apply(const option *row, const char *value, options *given) {
    void *field = (char *)given + row->field;
    if (!row->list) {
        row->parse(row, value, field);
        return;
    }
    char *items = new_text("%s", value), *rest = items;
    bool empty = true;
    for (const char *item; (item = next_item(&rest, ","));) {
        if (*item) /* lists that scripts build often end in a comma */
            row->parse(row, item, field);
        empty &= !*item;
    }
    free(items);
    if (empty)
        die("--%s needs a value: %s", row->name, row->value);
}

static void fill_defaults(options *given) {
    if (!given->shapes.count && !given->shapes_files.count)
        add_text(NULL, "128..2048", &given->shapes);
    if (!given->threads.count)
        add_number(&given->threads, usable_cpus());
    given->run.device = (int)given->device;
    given->run.sets_cache = given->cache >= 0;
    given->run.cache = given->cache == CACHE_WARM ? CACHE_WARM : CACHE_COLD;
    given->run.check = given->run.profile ? CHECK_NONE : (check_level)given->check;
}

options parse_options(char **argv, int first, bool compares) {
    options given = {
        .out_dtype = -1,
        .cache = -1,
        .alpha = 1,
        .threshold = 5,
        .run = {.seed = 1, .rtol = NAN, .atol = NAN, .timeout = 60},
        .command = argv,
    };
    for (char **next = argv + first; *next; next++) {
        if (compares && (**next != '-' || strcmp(*next, "-") == 0)) {
            add_text(NULL, *next, &given.files);
            continue;
        }
        const option *row = find_option(*next);
        if (row->for_compare != compares && strcmp(row->name, "help") != 0)
            die("--%s is %s for 'mmbench compare'", row->name, compares ? "not" : "only");
        const char *equals = strchr(*next, '='), *value = equals ? equals + 1 : NULL;
        if (!row->value && value)
            die("--%s takes no value", row->name);
        if (row->value && !value && next[1] && strncmp(next[1], "--", 2) != 0)
            value = *++next;
        if (row->value && (!value || !*value))
            die("--%s needs a value: %s", row->name, row->value);
        apply(row, value, &given);
    }
    if (given.run.profile && given.json)
        die("--profile checks and times nothing, so there is nothing for --json to save");
    if (given.run.runs && given.run.seconds)
        die("--runs and --time both say when sampling ends; give one of them");
    if (given.label && given.futhark_program)
        die("--futhark-program is the whole program key, which leaves no place for --label");
    fill_defaults(&given);
    return given;
}

static void free_texts(text_list *list) {
    while (list->count)
        free(list->items[--list->count]);
    free(list->items);
}

void free_options(options *given) {
    free_texts(&given->files);
    free_texts(&given->shapes);
    free_texts(&given->shapes_files);
    free_texts(&given->backends);
    free_texts(&given->plugins);
    free(given->dtypes.items);
    free(given->transposes.items);
    free(given->batches.items);
    free(given->threads.items);
}

void print_help(FILE *out) {
    enum { HELP_COLUMN = 26 };
    fputs("Benchmarks matrix multiplication on CPUs and NVIDIA GPUs, and checks every result.\n\n"
          "Usage: mmbench [options]        run a sweep\n"
          "       mmbench list             show each backend, or why it is unavailable\n"
          "       mmbench compare OLD NEW  say which cases became faster or slower\n\n"
          "A LIST is comma-separated, and every combination is run.\n",
          out);
    for (const option *row = table; row < table + COUNT(table); row++) {
        if (!row->name) {
            fprintf(out, "\n%s\n", row->help);
            continue;
        }
        int used = fprintf(out, "  --%s %s", row->name, row->value ? row->value : "");
        fprintf(out, "%*s", HELP_COLUMN - used, "");
        print_wrapped(out, row->help, HELP_COLUMN);
    }
    fputs(
        "\nExit status: 0 all is well; 1 a case was wrong, crashed or timed out, or is slower or\n"
        "lost in a comparison; 2 bad usage, an unreadable or unwritable file, an unavailable\n"
        "backend, or nothing could be run or compared; 130 interrupted.\n",
        out);
}
