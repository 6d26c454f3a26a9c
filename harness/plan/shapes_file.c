#include "harness/plan/shapes_file.h"

#include "harness/plan/calls.h"
#include "harness/plan/lines.h"
#include "harness/plan/shapes_table.h"

#include <ctype.h>
#include <stdlib.h>

/* A log on stdout comes after whatever else its program has printed. */
enum { MOST_TITLE_LINES = 20, MOST_LINES_BEFORE_LOG = 100000 };

typedef struct {
    line_reader *in;
    shape_sink *sink;
    void *context;
    table_columns table;
    void (*read_call)(call_log *, char *line);
} reading;

static char complaint[1024];

/* Returns whether all is well. */
static bool accept(const reading *r, long line, const char *fault) {
    if (fault && !*complaint)
        SET_TEXT(complaint, "%.500s:%ld: %s", r->in->name, line, fault);
    return !fault;
}

static bool next_line(reading *r) {
    bool more = read_line(r->in, r->table.separator);
    return accept(r, r->in->line, r->in->fault) && more;
}

/* As in 1,024x8 or 8x14,336, where the comma could also part two shapes. */
static bool groups_digits(const char *line) {
    for (const char *comma = line; (comma = strchr(comma, ',')); comma++) {
        const char *number = comma, *item = comma, *end = comma + 1 + strcspn(comma + 1, ",;\t");
        while (number > line && isdigit((unsigned char)number[-1]))
            number--;
        while (item > line && !strchr(",;\t", item[-1]))
            item--;
        int sizes = 1;
        for (; item < end; item++)
            sizes += tolower((unsigned char)*item) == 'x';
        if (number < comma && strspn(comma + 1, "0123456789") == 3 &&
            (comma[1] == '0' || (comma - number <= 3 && sizes <= 3)))
            return true;
    }
    return false;
}

static const char *read_list_line(char *line, shape_sink *sink, void *context) {
    static char fault[512];
    line[strcspn(line, "#")] = '\0';
    /* Sizes side by side would be cubes, where a table without its header was surely meant. */
    bool only_sizes = !line[strspn(line, "0123456789,;\t ")];
    if (!only_sizes && groups_digits(line))
        return "a comma among digits is ambiguous: write sizes without it, and one shape a line";
    int count = 0;
    for (const char *item; (item = next_item(&line, ",;\t"));) {
        if (*item && only_sizes && count++)
            return "several sizes in a row are ambiguous: add a header such as m,n,k, or write "
                   "MxNxK";
        const char *reason = *item ? expand_shapes(item, sink, context) : nullptr;
        if (reason) {
            SET_TEXT(fault, "bad shape '%.100s': %s%s", item, reason,
                     isalpha((unsigned char)*item) ? "; a table needs columns named m, n and k"
                                                   : "");
            return fault;
        }
    }
    return nullptr;
}

static bool starts_log(reading *r) {
    const char *line = r->in->text;
    r->read_call = *line == '#'              ? nullptr
                   : is_cublaslt_line(line)  ? read_cublaslt_line
                   : is_tunableop_line(line) ? read_tunableop_line
                                             : nullptr;
    return r->read_call;
}

static void drop_shape(shape sizes, void *context) {}

static bool is_list(const reading *r, char *const *lines, int count, shape_sink *sink) {
    bool valid = true;
    for (int i = 0; valid && i < count; i++) {
        char *copy = new_text("%s", lines[i]);
        valid = accept(r, i + 1, read_list_line(copy, sink, r->context));
        free(copy);
    }
    return valid;
}

/* A quoted cell of the header may hold line breaks, so it may have begun on an earlier line. */
static void find_header(reading *r, char *const *lines, int count) {
    for (int first = 0; first < count && !r->table.separator; first++) {
        if (first + 1 < count && !strchr(lines[first], '"'))
            continue;
        char *joined = new_text("%s", lines[first]);
        for (int i = first + 1; i < count; i++) {
            char *longer = new_text("%s\n%s", joined, lines[i]);
            free(joined);
            joined = longer;
        }
        accept(r, first + 1, read_table_header(joined, &r->table));
        free(joined);
    }
}

/* Until a header or a call turns up, the first lines may be a title or the start of a list. */
static void read_start(reading *r) {
    char *lines[MOST_TITLE_LINES];
    int count = 0;
    while (count < MOST_TITLE_LINES && !r->table.separator && next_line(r) && !starts_log(r)) {
        lines[count++] = new_text("%s", r->in->text);
        find_header(r, lines, count);
    }
    if (!*complaint && !r->table.separator && !r->read_call) {
        if (is_list(r, lines, count, drop_shape))
            is_list(r, lines, count, r->sink);
        while (*complaint && r->in->line < MOST_LINES_BEFORE_LOG && next_line(r))
            if (starts_log(r))
                *complaint = '\0';
    }
    while (count)
        free(lines[--count]);
}

static void read_log(reading *r) {
    call_log log = {r->in->name, .sink = r->sink, .context = r->context};
    do {
        log.line = r->in->line;
        r->read_call(&log, r->in->text);
    } while (next_line(r));
    close_call_log(&log);
}

const char *read_shapes_file(FILE *file, const char *name, shape_sink *sink, void *context) {
    reading r = {open_lines(file, name), sink, context};
    *complaint = '\0';
    read_start(&r);
    if (r.read_call)
        read_log(&r);
    while (!r.read_call && !*complaint && next_line(&r))
        accept(&r, r.in->line,
               r.table.separator ? read_table_row(r.in->text, &r.table, sink, context)
                                 : read_list_line(r.in->text, sink, context));
    close_lines(r.in);
    return *complaint ? complaint : nullptr;
}
