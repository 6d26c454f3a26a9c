/* A file that is replaced whole or not at all. */
#ifndef HARNESS_REPORT_OUTPUT_H
#define HARNESS_REPORT_OUTPUT_H

#include <stdio.h>
#include <sys/stat.h>

typedef struct {
    const char *name;
    char *path;  /* with links followed; nullptr for a stream */
    char *draft; /* beside it, until it is complete */
    mode_t mode;
    struct stat last_seen; /* to tell when another program has written it */
    FILE *stream;          /* stdout, a pipe or a device: written once */
    bool is_stdout, existed;
} output;

/* Ends the program unless `name` can be written. An existing file is left as it is. */
void open_output(output *file, const char *name);
void close_output(output *file);

bool is_same_output(const output *file, const output *other);

FILE *begin_writing(output *file);
/* A failure ends the program, and leaves the last good file. */
void finish_writing(output *file, FILE *draft);

#endif
