/* --shapes-file: a list of --shapes items, or a table with m, n and k. The content tells which. */
#ifndef HARNESS_PLAN_SHAPES_FILE_H
#define HARNESS_PLAN_SHAPES_FILE_H

#include "harness/plan/shapes.h"

/* Reads `path`, or stdin for -. Bad input ends the program with one line that says where it is. */
void read_shapes_file(const char *path, shape_sink *sink, void *context);

#endif
