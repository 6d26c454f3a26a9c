#include "harness/plan/shapes_table.h"

#include "harness/dtype.h"
#include "harness/plan/lines.h"
#include "harness/support.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

static const char *const column_names[COLUMN_COUNT] = {"m",     "n",     "k",   "batch",
                                                       "dtype", "trans", "name"};

static char complaint[256];
#define COMPLAINT(...) (SET_TEXT(complaint, __VA_ARGS__), complaint)

/* Cuts the next cell off `*line`, without its quotes and the spaces around it. */
static char *next_cell(char **line, char separator) {
    char *cell = *line, *from = cell, *to = cell;
    if (!cell)
        return nullptr;
    bool quoted = false, has_quotes = cell[strspn(cell, " ")] == '"';
    for (; *from && (quoted || *from != separator); from++) {
        if (quoted && strncmp(from, "\"\"", 2) == 0)
            *to++ = *from++;
        else if (*from == '"' && has_quotes)
            quoted = !quoted;
        else if (strncmp(from, "\xc2\xa0", 2) == 0) /* a no-break space */
            from++, *to++ = ' ';
        else
            *to++ = *from;
    }
    *line = *from ? from + 1 : nullptr;
    *to = '\0';
    return next_item(&cell, "");
}

/* Whether the text is one row: each line break is within quotes, and each quote is closed. */
static bool is_whole_row(const char *text, char separator) {
    quote_state state = {.at_cell_start = true};
    for (; *text && (*text != '\n' || state.quoted); text++)
        follow_quotes(&state, *text, separator);
    return !*text && !state.quoted;
}

const char *read_table_header(const char *line, table_columns *table) {
    if (strncmp(line, "# ", 2) == 0 && strstr(line, ", ")) /* prose, unlike "# of calls,m,n,k" */
        return nullptr;
    for (const char *separator = ",;\t"; *separator; separator++) {
        if (!is_whole_row(line, *separator))
            continue;

        table_columns found = {*separator};
        const char *repeated = nullptr;
        char *copy = new_text("%s", line), *rest = copy;
        for (const char *cell; (cell = next_cell(&rest, *separator));) {
            found.width++;
            for (int column = 0; column < COLUMN_COUNT; column++) {
                if (strcasecmp(cell, column_names[column]) != 0)
                    continue;
                repeated = found.positions[column] ? column_names[column] : repeated;
                found.positions[column] = found.width;
            }
        }
        free(copy);
        if (found.positions[COLUMN_M] && found.positions[COLUMN_N] && found.positions[COLUMN_K]) {
            *table = found;
            return repeated ? COMPLAINT("two columns are named %s", repeated) : nullptr;
        }
    }
    return nullptr;
}

/* 4096, 4k, 4096.00 or 4,096. But 4.000 could be four or four thousand. */
static const char *read_size(const char *cell, const char *name, int64_t *size) {
    char *end;
    double value = (double)strtoll(cell, &end, 10);
    const char *rest = end;
    bool may_group = end - cell <= 3;
    if (may_group && *rest && strchr(".,", *rest) && strcmp(rest + 1, "000") == 0)
        return COMPLAINT("%s is '%s', which is ambiguous; write it without a separator", name,
                         cell);
    for (char mark = *rest; may_group && mark && *rest == mark && strchr(".,' ", mark) &&
                            strspn(rest + 1, "0123456789") == 3;
         rest += 4)
        value = 1000 * value + (double)strtol(rest + 1, nullptr, 10);
    if (strpbrk(cell, "Ee") && isdigit((unsigned char)*cell)) {
        value = strtod(cell, &end);
        rest = value == floor(value) ? end : cell;
        if (!*rest &&
            (double)strcspn(cell, "Ee") - (strchr(cell, '.') != nullptr) <= floor(log10(value)))
            return COMPLAINT("%s is '%.40s', which may have been rounded; write all its digits",
                             name, cell);
    } else if (*rest == '.' || *rest == ',')
        rest += 1 + strspn(rest + 1, "0");
    else if (tolower((unsigned char)*rest) == 'k')
        rest++, value *= 1024;
    if (*rest || value < 1 || value > INT32_MAX)
        return COMPLAINT("%s is '%.40s', and must be a whole number from 1 to %d", name, cell,
                         INT32_MAX);
    *size = (int64_t)value;
    return nullptr;
}

static const char *read_cells(const char *const *cells, shape *row) {
    int64_t *sizes[] = {&row->m, &row->n, &row->k, &row->batch};
    for (int column = COLUMN_M; column <= COLUMN_BATCH; column++) {
        const char *fault = column == COLUMN_BATCH && !*cells[column]
                                ? nullptr
                                : read_size(cells[column], column_names[column], sizes[column]);
        if (fault)
            return fault;
    }
    const char *dtype = cells[COLUMN_DTYPE], *trans = cells[COLUMN_TRANS];
    row->has_dtype = *dtype;
    if (*dtype && (!dtype_named(dtype, &row->dtype) || row->dtype == MMB_I32))
        return COMPLAINT("dtype is '%.40s', and must be f64, f32, tf32, f16, bf16, e4m3 or i8",
                         dtype);

    if (*trans && (strlen(trans) != 2 || strspn(trans, "NTnt") != 2))
        return COMPLAINT("trans is '%.40s', and must be NN, NT, TN or TT", trans);
    row->trans_a = *trans && toupper((unsigned char)trans[0]) == 'T';
    row->trans_b = *trans && toupper((unsigned char)trans[1]) == 'T';
    return nullptr;
}

static bool names_total(const char *cell) {
    return !strcasecmp(cell, "total") || !strcasecmp(cell, "totals") ||
           !strcasecmp(cell, "grand total");
}

/* Whether a cell is really a row with another separator. */
static bool holds_sizes(const char *cell) {
    int count = 0;
    while ((cell = strpbrk(cell, ",;\t")))
        count += isdigit((unsigned char)*++cell) != 0;
    return count >= 2;
}

/* Of a row that starts with #. Beside sizes, that is a name or an error such as #REF!, unless it
 * stands before a size to leave its row out. */
static bool is_comment(const char *const *cells, const table_columns *table, bool marks_number) {
    bool starts_with_size = false, has_sizes = false;
    for (int column = COLUMN_M; column <= COLUMN_K; column++) {
        if (table->positions[column] == 1)
            starts_with_size = true;
        else
            has_sizes |= isdigit((unsigned char)*cells[column]) || *cells[column] == '#';
    }
    return !has_sizes || (starts_with_size && marks_number);
}

const char *read_table_row(char *line, table_columns *table, shape_sink *sink, void *context) {
    const char *cells[COLUMN_COUNT] = {"", "", "", "", "", "", ""};
    const char *start = line + strspn(line, " ");
    const bool is_plainly_comment = strncmp(line, "# ", 2) == 0;
    table_columns joined = {}; /* the header of a second table */
    const char *fault =
        !is_plainly_comment && strpbrk(line, "Kk") ? read_table_header(line, &joined) : nullptr;
    if (joined.separator) {
        *table = joined;
        return fault;
    }
    const bool is_marked = *start == '#',
               marks_number = is_marked && isdigit((unsigned char)start[1]);
    bool has_other_separator = !strchr(line, table->separator) && !is_marked && holds_sizes(line);
    bool is_total = false;
    int position = 0, last_filled = 0;
    for (const char *cell; (cell = next_cell(&line, table->separator));) {
        position++;
        is_total |= !last_filled && names_total(cell);
        last_filled = *cell ? position : last_filled;
        for (int column = 0; column < COLUMN_COUNT; column++)
            if (table->positions[column] == position)
                cells[column] = cell;
    }
    bool has_no_sizes = !*cells[COLUMN_M] && !*cells[COLUMN_N] && !*cells[COLUMN_K];
    if (has_other_separator)
        return COMPLAINT("the row has another separator than the header's '%c'", table->separator);
    if (has_no_sizes) /* a gap, or a note */
        return nullptr;
    shape row = {.is_call = true, .name = cells[COLUMN_NAME]};
    fault = last_filled > table->width
                ? COMPLAINT("the row has %d cells and the header %d; quote a cell that holds '%c'",
                            last_filled, table->width, table->separator)
                : read_cells(cells, &row);
    if (!fault && is_total)
        return "the row looks like the sum of the others; delete it, or give it another name";
    if (!fault && is_plainly_comment)
        return "the row may be a comment, or have a name that starts with #; delete it, or quote "
               "the name";
    if (!fault)
        sink(row, context);
    return is_plainly_comment || (is_marked && is_comment(cells, table, marks_number)) ? nullptr
                                                                                       : fault;
}
