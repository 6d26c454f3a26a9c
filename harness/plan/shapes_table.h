/* Tables of cases, as people and spreadsheets write them. Each function may change the line, and
 * returns what is wrong with it, or nullptr. */
#ifndef HARNESS_PLAN_SHAPES_TABLE_H
#define HARNESS_PLAN_SHAPES_TABLE_H

#include "harness/plan/shapes.h"

enum {
    COLUMN_M,
    COLUMN_N,
    COLUMN_K,
    COLUMN_BATCH,
    COLUMN_DTYPE,
    COLUMN_TRANS,
    COLUMN_NAME,
    COLUMN_COUNT
};

typedef struct {
    char separator;              /* 0 until a header is found */
    int positions[COLUMN_COUNT]; /* from 1; 0 where the table lacks the column */
    int width;
} table_columns;

/* Leaves the separator at 0 if the line is no header. */
const char *read_table_header(const char *line, table_columns *table);
const char *read_table_row(char *line, table_columns *table, shape_sink *sink, void *context);

#endif
