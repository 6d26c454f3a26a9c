#include "harness/plan/option_table.h"

#include "harness/dtype.h"
#include "harness/report/text.h"
#include "harness/support.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>

enum { MAX_THREADS = 4096, MAX_RUNS = 1000000, MAX_LIST = 10000 };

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

void add_to_list(text_list *list, const char *text) {
    list->items = grow(list->items, list->count, sizeof *list->items);
    list->items[list->count++] = new_text("%s", text);
}

static void add_text(const option *row, const char *text, void *field) { add_to_list(field, text); }

static void add_integer(const option *row, const char *text, void *field) {
    add_number(field, read_integer(row, text));
}

static void add_choice(const option *row, const char *text, void *field) {
    add_number(field, read_choice(row, text));
}

static void add_dtype(const option *row, const char *text, void *field) {
    add_number(field, read_dtype(row, text, MMB_TYPE(MMB_I32) - 1));
}

static void set_pads(const option *row, const char *text, void *field) {
    int64_t *pads = field;
    char copy[128], *rest = copy;
    SET_TEXT(copy, "%s", text);
    int count = 0;
    for (; rest && count < 3; count++)
        pads[count] = read_integer(row, next_item(&rest, ":"));
    if (rest || count == 2)
        die("--%s takes one number, or three as in 8:0:4, not '%s'", row->name, text);
    if (count == 1)
        pads[1] = pads[2] = pads[0];
}

static void set_shard(const option *row, const char *text, void *field) {
    char *slash, *end = nullptr;
    shard part = {strtoll(text, &slash, 10)};
    if (slash != text && *slash == '/')
        part.count = strtoll(slash + 1, &end, 10);
    if (!end || *end || part.index < 0 || part.index >= part.count ||
        (double)part.count > row->most)
        die("--%s takes I/N, with I from 0 to N-1 and N up to %.0f, not '%s'", row->name, row->most,
            text);
    *(shard *)field = part;
}

const command_form command_forms[COMMAND_COUNT] = {
    {"", "[options]", "run a sweep"},
    {"list", "", "show each backend, or why it is unavailable"},
    {"show", "FILE...", "print saved results; with --json or --csv, merge or convert them"},
    {"compare", "OLD NEW", "say which cases became faster or slower"},
};

enum { FOR_RESULTS = 1 << COMMAND_SWEEP | 1 << COMMAND_SHOW, FOR_ALL = (1 << COMMAND_COUNT) - 1 };

#define AT(member) offsetof(options, member)
const option option_table[] = {
    {.help = "The problem: C = alpha op(A) op(B) + beta C, with C MxN and a sum over K"},
    {"shapes", "LIST", add_text, AT(shapes), .list = true,
     .help = "MxNxK, MxN (K = N), N (a cube) or 4k; ranges such as 128..4096 (doubling) and "
             "1000..2000+250 in any dimension; constant work such as work25 and work20:2..8; or "
             "square, skinny, ragged, llm (default 128..2048)"},
    {"shapes-file", "FILE", add_text, AT(shapes_files),
     .help = "such items, one a line; a table with columns m, n, k and perhaps name, dtype, trans "
             "and batch; a cuBLASLt log; or PyTorch's TunableOp file; - is stdin"},
    {"dtype", "LIST", add_dtype, AT(dtypes), .list = true,
     .help = "f64, f32, tf32, f16, bf16, e4m3 or i8 (default f32)"},
    {"out-dtype", "TYPE", set_out_dtype, AT(out_dtype),
     .help = "f32 for f16, bf16 and e4m3 inputs (default: the input's; bf16 for e4m3, i32 for i8)"},
    {"trans", "LIST", add_choice, AT(transposes), .list = true, .choices = trans_names,
     .help = "NN, NT, TN or TT: which of A and B are transposed (default NN)"},
    {"layout", "row|col", set_choice, AT(layout), .choices = layout_names,
     .help = "row-major or column-major (default row)"},
    {"alpha", "X", set_real, AT(alpha), .help = "scales the product (default 1)"},
    {"beta", "X", set_real, AT(beta), .help = "scales the old C (default 0)"},
    {"batch", "LIST", add_integer, AT(batches), .list = true, .least = 1, .most = INT32_MAX,
     .help = "products in one strided batch (default 1)"},
    {"pad", "N", set_pads, AT(pads), .most = INT32_MAX,
     .help = "elements added to every leading dimension, or A:B:C for each (default 0)"},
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
    {"transfer", "LIST", add_choice, AT(transfers), .list = true, .choices = transfer_names,
     .help = "none (the default), pageable or pinned: a GPU's time includes the upload from such "
             "host memory and the download, and the three parts are shown too"},
    {"timeout", "SECONDS", set_real, AT(run.timeout), .least = 0.001, .most = 1e6,
     .help = "for one case on one backend, checks included; a case predicted to need more is "
             "skipped (default 60)"},
    {"check", "LEVEL", set_choice, AT(check), .choices = check_names,
     .help = "full (the default), reference or none"},
    {"rtol", "X", set_real, AT(run.rtol), .most = 1e300,
     .help = "the reference check's tolerance, relative to |alpha||A||B| + |beta||C|"},
    {"atol", "X", set_real, AT(run.atol), .most = 1e300,
     .help = "the reference check's absolute tolerance"},
    {"profile", nullptr, set_flag, AT(run.profile),
     .help = "one process and one unchecked call for each case, for ncu, perf and gdb"},

    {.help = "Output"},
    {"json", "FILE", set_path, AT(json), .commands = FOR_RESULTS,
     .help = "save futhark-style JSON; - is stdout, and then the table goes to stderr"},
    {"csv", "FILE", set_path, AT(csv), .commands = FOR_RESULTS,
     .help = "save one row for each case and backend; - is stdout"},
    {"resume", nullptr, set_flag, AT(resume), .help = "run only what the --json file lacks"},
    {"overwrite", nullptr, set_flag, AT(overwrite), .commands = FOR_RESULTS,
     .help = "replace the --json file even if its sweep is unfinished"},
    {"shard", "I/N", set_shard, AT(shard), .most = MAX_SHARDS,
     .help = "run every Nth case, from case I, which counts from 0"},
    {"label", "TEXT", set_name, AT(label),
     .help = "goes into the JSON's program keys, to tell machines or commits apart"},
    {"futhark-program", "NAME", set_name, AT(futhark_program),
     .help = "the JSON's one program key, with no suffixes on dataset names"},
    {"dump", "DIR", set_path, AT(dump),
     .help = "save A, B, C and the expected C of each wrong result as .npy files"},
    {"dry-run", nullptr, set_flag, AT(dry_run),
     .help = "list each case and backend, and run nothing"},
    {"help", nullptr, set_flag, AT(help), .commands = FOR_ALL, .help = "print this text"},
    {"manual", nullptr, set_flag, AT(manual), .help = "print it as a page for man"},
    {"version", nullptr, set_flag, AT(version), .help = "print the version"},

    {.help = "For compare"},
    {"threshold", "PCT", set_real, AT(threshold), .most = 1e6, .commands = 1 << COMMAND_COMPARE,
     .help = "the smallest change that counts (default 5)"},
    {"strict", nullptr, set_flag, AT(strict), .commands = 1 << COMMAND_COMPARE,
     .help = "an unclear case fails too"},
    {"markdown", nullptr, set_flag, AT(markdown), .commands = 1 << COMMAND_COMPARE,
     .help = "print a Markdown table"},
    {},
};
#undef AT
