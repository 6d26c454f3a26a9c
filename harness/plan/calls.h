/* The calls of a user's program, as its libraries log them, turned into shapes. */
#ifndef HARNESS_PLAN_CALLS_H
#define HARNESS_PLAN_CALLS_H

#include "harness/plan/shapes.h"
#include "harness/support.h"

typedef struct {
    const char *name;
    long line;
    shape_sink *sink;
    void *context;
    void *said; /* a search tree of remarks, so that each is made once */
    size_t remarks, left_out;
} call_log;

/* As it is stored. */
typedef struct {
    mmb_dtype dtype;
    int64_t rows, cols, leading, batch_step; /* the last two are -1 where the log lacks them */
    bool row_major, transposed;
} logged_matrix;

typedef struct {
    logged_matrix a, b, c;
    int64_t batch;
    double beta;
} logged_call;

/* Hands over the row-major problem that is the same operation, or says why there is none. */
void import_call(call_log *log, const logged_call *call);

/* Both name the line. A call that is left out is named once for each reason. */
void remark(call_log *log, const char *text);
void leave_out(call_log *log, const char *format, ...) PRINTF_LIKE(2);
void remark_on_epilogue(call_log *log);
void close_call_log(call_log *log);

/* Each form has a test for its lines, and a reader that passes over all other lines. */
bool is_cublaslt_line(const char *line);
void read_cublaslt_line(call_log *log, char *line);
bool is_tunableop_line(const char *line);
void read_tunableop_line(call_log *log, char *line);

#endif
