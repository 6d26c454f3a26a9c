/* A, B and C of one case on one device: their memory, their contents and the canaries around them.
 */
#ifndef HARNESS_CHECK_OPERANDS_H
#define HARNESS_CHECK_OPERANDS_H

#include "harness/case.h"
#include "harness/device/device.h"
#include "harness/verdict.h"

typedef struct {
    char *buffer; /* each set is a guard band, the matrix, and a guard band */
    size_t set_bytes, guard_bytes;
    matrix view;   /* of the first set, in the user's terms; B is seen as N x K */
    pattern holds; /* C: before the call */
} operand;

typedef struct {
    const device_methods *device;
    run_settings settings;
    bench_case item;
    operand of[OPERAND_COUNT];
    /* Timed calls rotate through copies of the operands, so that none finds them in cache. */
    int64_t sets;
    bool cold, outgrows_cache;
    bool between_samples; /* the harness must not leave threads of its own spinning */
    findings *found;
    uint64_t *sums; /* for the exact check: K and then max(M, N) words for each batch */
} operands;

/* Skips the case if it does not fit. */
bool open_operands(operands *data, const device_methods *on, const device_info *info,
                   const bench_case *item, const run_settings *settings, verdict *result);
void close_operands(operands *data);

/* A case that is no larger in any way, in the same memory. It needs no closing. */
operands operands_within(const operands *data, const bench_case *smaller);

/* A pattern with the sizes of an operand, and keys that follow from the seed and `draw`. */
pattern new_pattern(const operands *data, int which, pattern_kind kind, uint64_t draw);
pattern constant_pattern(double value);
/* What C holds before a call that must not read it. */
pattern poison_pattern(const operands *data);

void fill_operand(operands *data, int which, pattern contents);
void fill_timed_operand(operands *data, int which);
void fill_timed_data(operands *data);
/* For operands that another worker has filled. */
void expect_timed_data(operands *data);
/* Copies the first set over the others. */
void spread_operand(operands *data, int which);
/* The matrix with its padding, in the first `sets` sets. */
stretch stretch_of(const operands *data, int which, int64_t sets);

double read_element(const operands *data, const matrix *m, position at);
void write_element(operands *data, int which, position at, double value);

/* Whether lines of `m` are best taken as columns. */
bool walks_down(const operands *data, const matrix *m);
void run_pass(const operands *data, pass p);
/* Runs a pass that looks for something. Returns whether it found any, and the first. */
bool search(const operands *data, pass p, position *first, double *worst);

/* A and B are unchanged, and so is all that surrounds the three matrices. */
bool check_untouched(const operands *data, verdict *result);

typedef struct {
    char text[80];
} element_name;
element_name name_element(const operands *data, int which, position at);

#endif
