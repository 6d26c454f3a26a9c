#include "harness/case.h"

#include "harness/dtype.h"
#include "harness/support.h"

#include <float.h>
#include <inttypes.h>

const char *const fill_names[] = {"uniform", "normal", "positive", "zeros",
                                  "ones",    "wide",   nullptr};
const char *const check_names[] = {"full", "reference", "none", nullptr};
const char *const cache_names[] = {"cold", "warm", nullptr};
const char *const transfer_names[] = {"none", "pageable", "pinned", nullptr};
const char *const trans_names[] = {"NN", "NT", "TN", "TT", nullptr};
const char *const layout_names[] = {"row", "col", nullptr};

int compare_cases(const bench_case *a, const bench_case *b) {
#define ORDER(field) ((a->field > b->field) - (a->field < b->field))
    const int orders[] = {ORDER(m),       ORDER(n),       ORDER(k),           ORDER(batch),
                          ORDER(pads[0]), ORDER(pads[1]), ORDER(pads[2]),     ORDER(alpha),
                          ORDER(beta),    ORDER(dtype),   ORDER(out_dtype),   ORDER(fill),
                          ORDER(trans_a), ORDER(trans_b), ORDER(column_major)};
#undef ORDER
    for (size_t i = 0; i < COUNT(orders); i++)
        if (orders[i])
            return orders[i];
    return 0;
}

/* Backends hold alpha and beta in the type of the sums, so the reference must too. */
static double as_scalar(const bench_case *item, double value) {
    return dtypes[item->dtype].sum_bits == FLT_MANT_DIG && fabs(value) <= FLT_MAX ? (float)value
                                                                                  : value;
}

mmb_problem case_problem(const bench_case *item) {
    bool swap = item->column_major;
    mmb_problem p = {
        .m = swap ? item->n : item->m,
        .n = swap ? item->m : item->n,
        .k = item->k,
        .batch = item->batch,
        .trans_a = swap ? item->trans_b : item->trans_a,
        .trans_b = swap ? item->trans_a : item->trans_b,
        .alpha = as_scalar(item, item->alpha),
        .beta = as_scalar(item, item->beta),
        .dtype = item->dtype,
        .out_dtype = item->out_dtype,
    };
    p.lda = (p.trans_a ? p.m : p.k) + item->pads[swap];
    p.ldb = (p.trans_b ? p.k : p.n) + item->pads[!swap];
    p.ldc = p.n + item->pads[2];
    p.stride_a = (p.trans_a ? p.k : p.m) * p.lda;
    p.stride_b = (p.trans_b ? p.n : p.k) * p.ldb;
    p.stride_c = p.m * p.ldc;
    return p;
}

double case_flops(const bench_case *item) {
    return 2.0 * (double)item->m * (double)item->n * (double)item->k * (double)item->batch;
}

const char *trans_name(const bench_case *item) {
    return trans_names[TRANS_A * item->trans_a + TRANS_B * item->trans_b];
}

bool case_overflows(const bench_case *item) {
    /* The mean and deviation of one product, and the largest element, at unit scale. */
    static const struct {
        double mean, deviation, peak;
    } fills[FILL_COUNT] = {
        [FILL_UNIFORM] = {0, 1.0 / 3, 1},  [FILL_NORMAL] = {0, 1, 6},     [FILL_ONES] = {1, 0, 1},
        [FILL_POSITIVE] = {0.25, 0.23, 1}, [FILL_WIDE] = {0, 1.0 / 3, 1},
    };
    const double deviations = 8, k = (double)item->k, peak = fills[item->fill].peak;
    double scale = is_integer_type(item->dtype) ? INT8_MAX / fmin(fmax(peak, 1), 4) : 1;
    if (item->fill == FILL_ONES)
        scale = 1;
    double likely = k * fills[item->fill].mean + deviations * sqrt(k) * fills[item->fill].deviation;
    double sum = scale * scale * fmin(likely + (peak > 1 ? peak * peak : 0), k * peak * peak);
    double largest = dtypes[item->out_dtype].largest;
    double largest_sum = dtypes[item->dtype].sum_bits == FLT_MANT_DIG ? FLT_MAX : largest;
    /* A kernel may apply alpha to an operand. */
    double scaled =
        fabs(item->alpha) *
        (item->fill == FILL_WIDE ? mmb_pow2(dtypes[item->dtype].wide_exponent) : fmax(1, peak));
    return fmax(sum, fmax(scaled, fabs(item->beta))) > largest_sum ||
           fabs(item->alpha) * sum + fabs(item->beta) * scale * peak > largest;
}

case_name shape_name(const bench_case *item) {
    case_name name;
    SET_TEXT(name.text, "%" PRId64 "x%" PRId64 "x%" PRId64, item->m, item->n, item->k);
    return name;
}

/* As --pad takes it: N, or A:B:C. */
static case_name pad_name(const bench_case *item) {
    case_name name;
    SET_TEXT(name.text, "%" PRId64, item->pads[0]);
    if (!is_padded_alike(item))
        APPEND(name.text, ":%" PRId64 ":%" PRId64, item->pads[1], item->pads[2]);
    return name;
}

case_name option_suffix(const bench_case *item, int threads) {
    case_name name = {""};
    if (item->out_dtype != dtypes[item->dtype].output)
        APPEND(name.text, ",out-dtype=%s", dtypes[item->out_dtype].name);
    if (item->trans_a || item->trans_b)
        APPEND(name.text, ",trans=%s", trans_name(item));
    if (item->column_major)
        APPEND(name.text, ",layout=col");
    if (item->alpha != 1)
        APPEND(name.text, ",alpha=%s", as_number(item->alpha).text);
    if (item->beta != 0)
        APPEND(name.text, ",beta=%s", as_number(item->beta).text);
    if (item->batch != 1)
        APPEND(name.text, ",batch=%" PRId64, item->batch);
    if (is_padded(item))
        APPEND(name.text, ",pad=%s", pad_name(item).text);
    if (threads)
        APPEND(name.text, ",threads=%d", threads);
    if (item->fill != FILL_UNIFORM)
        APPEND(name.text, ",fill=%s", fill_names[item->fill]);
    return name;
}

case_name dataset_stem(const bench_case *item) {
    if (!item->constant_work)
        return shape_name(item);
    int outer = __builtin_ctzll((uint64_t)item->m);
    case_name name;
    SET_TEXT(name.text, "matmul-data/2pow%d_work_2pow%d_outer",
             2 * outer + __builtin_ctzll((uint64_t)item->k), outer);
    return name;
}
