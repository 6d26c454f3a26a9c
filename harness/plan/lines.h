/* Lines of a text file of any length, in UTF-8, or in UTF-16 with a byte order mark. */
#ifndef HARNESS_PLAN_LINES_H
#define HARNESS_PLAN_LINES_H

#include <limits.h>
#include <stdio.h>

enum { LONGEST_LINE = 1 << 20 };

typedef struct {
    FILE *file;
    const char *name;
    long line, next_line; /* where the last line starts, and the next */
    const char *fault;    /* what ended the reading early */
    bool is_utf16, is_big_endian;
    unsigned char pending[MB_LEN_MAX]; /* bytes that were read too early, the last first */
    int pending_count;
    char text[LONGEST_LINE];
} line_reader;

typedef struct {
    bool quoted, at_cell_start;
} quote_state;

/* Only a quote that starts a cell opens one. */
static inline void follow_quotes(quote_state *state, int c, char separator) {
    const bool toggles = c == '"' && (state->quoted || state->at_cell_start);
    state->quoted ^= toggles;
    state->at_cell_start =
        !state->quoted && (c == separator || toggles || (state->at_cell_start && c == ' '));
}

/* Takes the file over. */
line_reader *open_lines(FILE *file, const char *name);
void close_lines(line_reader *in);

/* With the `separator` of a table, a line goes on while a quoted cell is open. */
bool read_line(line_reader *in, char separator);

#endif
