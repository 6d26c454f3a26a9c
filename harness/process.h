/* Child processes. */
#ifndef HARNESS_PROCESS_H
#define HARNESS_PROCESS_H

#include <sys/types.h>

/* Starts `program` without a shell. It has no input, and its stdout is our stderr, so that what it
 * prints never reaches the results. In a group of its own, Ctrl-C does not reach it, and one kill
 * reaches its children too. Returns 0, or an errno value. */
int spawn(const char *program, char **argv, bool own_group, pid_t *child);

#endif
