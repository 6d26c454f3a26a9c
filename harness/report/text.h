/* Text on its way to a terminal or a published file. */
#ifndef HARNESS_REPORT_TEXT_H
#define HARNESS_REPORT_TEXT_H

#include <stdio.h>

enum { PAGE_WIDTH = 100 };

/* Valid UTF-8 without control characters. */
bool is_plain_text(const char *text);

/* A copy that is valid UTF-8, with the home directory written as ~. The caller frees it. */
char *publishable(const char *text);

/* Columns that UTF-8 text takes, at one for each character. */
int text_width(const char *text);

/* With spaces for control characters, which could move a terminal's cursor. */
void print_harmless(FILE *out, const char *text, int length);

/* Prints from `column`, where the cursor is, and breaks lines to stay within the page. */
void print_wrapped(FILE *out, const char *text, int column);

/* Whether to use colour and redraw lines on `out`. */
bool is_terminal(FILE *out);
bool wants_colour(FILE *out);

#endif
