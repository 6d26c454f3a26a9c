#include "harness/plan/shapes_file.h"

#include "harness/plan/shapes_table.h"
#include "harness/support.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_RECORD = 1 << 20, MOST_TITLE_LINES = 20 };

typedef struct {
    FILE *file;
    const char *name;
    long line, next_line; /* where the last record starts, and the next */
    char text[LONGEST_RECORD];
} reader;

static _Noreturn void refuse(const reader *in, const char *complaint) {
    die("%s:%ld: %s", in->name, in->line, complaint);
}

/* A line, or several while a quoted cell is open. */
static bool read_record(reader *in, const table_columns *table) {
    size_t length = 0;
    bool quoted = false, at_cell_start = true;
    in->line = in->next_line;
    int c;
    for (; (c = getc_unlocked(in->file)) != EOF; in->text[length++] = (char)c) {
        if (c == '\r' && (c = getc_unlocked(in->file)) != '\n')
            ungetc(c, in->file), c = '\n';
        in->next_line += c == '\n';
        if (c == '\n' && !quoted)
            break;
        if (!c)
            refuse(in, "this is not plain text; save it as UTF-8 CSV");
        if (length + 1 == sizeof in->text)
            refuse(in, "a line can have at most 1 MiB; is a quote left open?");
        bool toggles = c == '"' && table->separator && (quoted || at_cell_start);
        quoted ^= toggles;
        at_cell_start =
            !quoted && (c == table->separator || toggles || (at_cell_start && c == ' '));
    }
    if (ferror(in->file))
        die("cannot read %s: %s", in->name, strerror(errno));
    if (quoted)
        refuse(in, "a quote is never closed");
    in->text[length] = '\0';
    if (strncmp(in->text, "\xef\xbb\xbf", 3) == 0)
        memmove(in->text, in->text + 3, length - 2);
    return c != EOF || length;
}

static void read_list_line(const reader *in, char *line, shape_sink *sink, void *context) {
    line[strcspn(line, "#")] = '\0';
    /* Sizes side by side would be cubes, where a table without its header was surely meant. */
    bool only_sizes = !line[strspn(line, "0123456789,;\t ")];
    int count = 0;
    for (const char *item; (item = next_item(&line, ",;\t"));) {
        if (*item && only_sizes && count++)
            refuse(
                in,
                "several sizes in a row are ambiguous: add a header such as m,n,k, or write MxNxK");
        const char *complaint = *item ? expand_shapes(item, sink, context) : NULL;
        if (complaint)
            die("%s:%ld: bad shape '%.100s': %s%s", in->name, in->line, item, complaint,
                isalpha((unsigned char)*item) ? "; a table needs columns named m, n and k" : "");
    }
}

void read_shapes_file(const char *path, shape_sink *sink, void *context) {
    reader *in = new_array(1, sizeof *in);
    bool is_stdin = strcmp(path, "-") == 0;
    in->name = is_stdin ? "stdin" : path;
    in->next_line = 1;
    if (!(in->file = is_stdin ? stdin : fopen(path, "re")))
        die("cannot read %s: %s", path, strerror(errno));

    /* Until a header turns up, the first lines may be a table's title or the start of a list. */
    table_columns table = {0};
    char *first_lines[MOST_TITLE_LINES];
    int count = 0;
    while (count < MOST_TITLE_LINES && !table.separator && read_record(in, &table)) {
        first_lines[count++] = new_text("%s", in->text);
        const char *complaint = read_table_header(in->text, &table);
        if (complaint)
            refuse(in, complaint);
    }
    for (int i = 0; i < count; i++) {
        in->line = i + 1;
        if (!table.separator)
            read_list_line(in, first_lines[i], sink, context);
        free(first_lines[i]);
    }
    while (read_record(in, &table)) {
        const char *complaint =
            table.separator ? read_table_row(in->text, &table, sink, context) : NULL;
        if (complaint)
            refuse(in, complaint);
        if (!table.separator)
            read_list_line(in, in->text, sink, context);
    }
    fclose(in->file);
    free(in);
}
