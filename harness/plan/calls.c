#include "harness/plan/calls.h"

#include "harness/dtype.h"

#include <inttypes.h>
#include <search.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_REMARKS = 1000 };

void remark(call_log *log, const char *text) {
    if (log->remarks > MOST_REMARKS || tfind(text, &log->said, compare_texts))
        return;
    must(tsearch(new_text("%s", text), &log->said, compare_texts));
    note("%s:%ld: %s", log->name, log->line,
         log->remarks++ < MOST_REMARKS ? text
                                       : "from here on, calls that are left out are only counted");
}

void leave_out(call_log *log, const char *format, ...) {
    char text[256] = "left out a call: ";
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text + strlen(text), sizeof text - strlen(text), format, arguments);
    va_end(arguments);
    log->left_out++;
    remark(log, text);
}

void remark_on_epilogue(call_log *log) {
    remark(log, "a bias, a scale or another epilogue is no part of the product, and is left out of "
                "every call");
}

void close_call_log(call_log *log) {
    if (log->left_out > 1)
        note("%s: %zu calls were left out in all", log->name, log->left_out);
    tdestroy(log->said, free);
}

static int64_t outer_rows(const logged_matrix *m) { return m->transposed ? m->cols : m->rows; }
static int64_t outer_cols(const logged_matrix *m) { return m->transposed ? m->rows : m->cols; }
static int64_t lines_of(const logged_matrix *m) { return m->row_major ? m->rows : m->cols; }

/* A single line's leading dimension means nothing, and libraries pass anything there. */
static int64_t pad_of(const logged_matrix *m) {
    return m->leading < 0 || lines_of(m) == 1 ? 0 : m->leading - (m->row_major ? m->cols : m->rows);
}

static bool is_size(int64_t size) { return size >= 1 && size <= INT32_MAX; }

static const char *fault_of(const logged_call *call) {
    const logged_matrix *a = &call->a, *b = &call->b, *c = &call->c;
    if (!is_size(c->rows) || !is_size(c->cols) || !is_size(outer_cols(a)) || !is_size(call->batch))
        return "sizes must be from 1 to 2147483647";
    if (outer_rows(a) != c->rows || outer_cols(b) != c->cols || outer_cols(a) != outer_rows(b))
        return "the sizes of its matrices disagree";
    if (!is_size(pad_of(a) + 1) || !is_size(pad_of(b) + 1) || !is_size(pad_of(c) + 1))
        return "a leading dimension is too small or too large";
    if (a->dtype != b->dtype || a->dtype == MMB_I32 || !can_output(a->dtype, c->dtype))
        return "mmbench has no such mix of types";
    return nullptr;
}

static bool is_packed(const logged_matrix *m) {
    return m->batch_step < 0 ||
           m->batch_step == lines_of(m) * ((m->row_major ? m->cols : m->rows) + pad_of(m));
}

void import_call(call_log *log, const logged_call *call) {
    const logged_matrix *c = &call->c;
    /* A column-major C is the row-major C^T = B^T A^T. */
    const logged_matrix *a = c->row_major ? &call->a : &call->b,
                        *b = c->row_major ? &call->b : &call->a;
    shape one = {
        .m = lines_of(c),
        .n = c->row_major ? c->cols : c->rows,
        .k = outer_cols(&call->a),
        .batch = call->batch,
        .beta = call->beta,
        .has_dtype = true,
        .has_out_dtype = true,
        .trans_a = a->transposed != (a->row_major != c->row_major),
        .trans_b = b->transposed != (b->row_major != c->row_major),
        .dtype = a->dtype,
        .out_dtype = c->dtype,
        .is_call = true,
    };
    const char *fault = fault_of(call);
    if (fault) {
        leave_out(log, "%" PRId64 "x%" PRId64 "x%" PRId64 " from %s and %s to %s: %s", one.m, one.n,
                  one.k, dtypes[a->dtype].name, dtypes[b->dtype].name, dtypes[c->dtype].name,
                  fault);
        return;
    }
    if (call->batch > 1 && !(is_packed(a) && is_packed(b) && is_packed(c))) {
        char text[256];
        SET_TEXT(text,
                 "the batches of %" PRId64 "x%" PRId64 "x%" PRId64
                 " are shared, interleaved or apart; mmbench runs them one after another in memory",
                 one.m, one.n, one.k);
        remark(log, text);
    }
    one.pads[0] = pad_of(a);
    one.pads[1] = pad_of(b);
    one.pads[2] = pad_of(c);
    log->sink(one, log->context);
}
