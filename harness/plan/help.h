/* The option table as text for a terminal, and as roff. */
#ifndef HARNESS_PLAN_HELP_H
#define HARNESS_PLAN_HELP_H

void print_help(void);
void print_manual(void);

#endif
