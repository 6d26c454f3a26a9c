/* One table drives the parser, the help and the manual page. */
#ifndef HARNESS_PLAN_OPTION_TABLE_H
#define HARNESS_PLAN_OPTION_TABLE_H

#include "harness/plan/options.h"

typedef struct option option;
typedef void value_parser(const option *, const char *text, void *field);

struct option {
    const char *name, *value; /* a row without a name is a heading */
    value_parser *parse;
    size_t field;
    const char *help;
    bool list;         /* comma-separated, and repeatable */
    unsigned commands; /* bits by command_kind; 0 for a sweep and list */
    double least, most;
    const char *const *choices;
};

void add_to_list(text_list *list, const char *text);

/* Ends with a row that has no help. */
extern const option option_table[];

typedef struct {
    const char *name, *arguments, *help;
} command_form;
extern const command_form command_forms[COMMAND_COUNT];

#endif
