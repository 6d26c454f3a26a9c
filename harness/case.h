/* One case of a sweep, in the user's terms, and the settings that all cases share. */
#ifndef HARNESS_CASE_H
#define HARNESS_CASE_H

#include "mmbench.h"

typedef enum {
    FILL_UNIFORM,
    FILL_NORMAL,
    FILL_POSITIVE,
    FILL_ZEROS,
    FILL_ONES,
    FILL_WIDE,
    FILL_COUNT
} fill_kind;
extern const char *const fill_names[FILL_COUNT + 1];

typedef struct {
    int64_t m, n, k, batch;
    int64_t pads[3]; /* added to the leading dimensions of A, B and C */
    double alpha, beta;
    mmb_dtype dtype, out_dtype;
    fill_kind fill;
    bool trans_a, trans_b, column_major;
    bool constant_work; /* changes only the name */
} bench_case;

typedef enum { CHECK_FULL, CHECK_REFERENCE, CHECK_NONE, CHECK_COUNT } check_level;
extern const char *const check_names[CHECK_COUNT + 1];

typedef enum { CACHE_COLD, CACHE_WARM, CACHE_COUNT } cache_state;
extern const char *const cache_names[CACHE_COUNT + 1];

/* The host memory from which a GPU's operands come, and to which C goes, in every timed call. */
typedef enum { TRANSFER_NONE, TRANSFER_PAGEABLE, TRANSFER_PINNED, TRANSFER_COUNT } transfer_kind;
extern const char *const transfer_names[TRANSFER_COUNT + 1];

typedef struct {
    uint64_t seed;
    check_level check;
    double rtol, atol; /* NaN unless given */
    int64_t runs;      /* this many samples, */
    double seconds;    /* or samples for this long; with neither, until the median is known */
    bool sets_cache;   /* or else it is cold on a GPU and warm on a CPU */
    cache_state cache;
    double timeout;
    int device;
    bool profile;
} run_settings;

/* Orders cases; 0 means that they are the same case. */
int compare_cases(const bench_case *a, const bench_case *b);

/* The row-major problem that is the same operation. For a column-major case that is
 * C^T = B^T A^T, so the caller exchanges A and B too. */
mmb_problem case_problem(const bench_case *item);

static inline bool is_padded(const bench_case *item) {
    return item->pads[0] || item->pads[1] || item->pads[2];
}
static inline bool is_padded_alike(const bench_case *item) {
    return item->pads[0] == item->pads[1] && item->pads[1] == item->pads[2];
}

double case_flops(const bench_case *item);

enum { TRANS_B = 1, TRANS_A = 2 }; /* the bits of an index into `trans_names` */
extern const char *const trans_names[4 + 1], *const layout_names[2 + 1];
const char *trans_name(const bench_case *item);

/* Whether alpha A B + beta C could leave the range of the output or of the sums. */
bool case_overflows(const bench_case *item);

typedef struct {
    char text[256];
} case_name;
case_name shape_name(const bench_case *item);

/* ",option=value" for each option that is not at its default. `threads` is 0 at its default. */
case_name option_suffix(const bench_case *item, int threads);

/* The start of a dataset's name: the shape, or its place in a constant-work sweep. */
case_name dataset_stem(const bench_case *item);

#endif
