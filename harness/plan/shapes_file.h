/* --shapes-file: a list of --shapes items, a table with m, n and k, or a program's logged calls.
 * The content tells which. */
#ifndef HARNESS_PLAN_SHAPES_FILE_H
#define HARNESS_PLAN_SHAPES_FILE_H

#include "harness/plan/shapes.h"

#include <stdio.h>

/* Reads and closes `file`. Returns what is wrong with it and where, or nullptr. The text lasts
 * until the next call. */
const char *read_shapes_file(FILE *file, const char *name, shape_sink *sink, void *context);

#endif
