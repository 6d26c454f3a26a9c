/* The reference check. It reports the error; at long K its tolerance proves little. */
#include "harness/check/checks.h"
#include "harness/check/dots.h"
#include "harness/dtype.h"

#include <inttypes.h>

typedef struct {
    double relative; /* to |alpha||A||B| + |beta||C| */
    double ulp;      /* relative to the result */
    double absolute;
} tolerance;

typedef struct {
    tolerance allowed;
    long double error_squares, expected_squares; /* a double's range is too small for squares */
    double largest_error, largest_expected;
    int64_t failures;
    comparison first_failure;
} tally;

/* What no kernel that sums each element's own products, in any order, can exceed. */
static tolerance tolerance_of(const trial *t) {
    const bench_case *item = &t->data->item;
    const run_settings *settings = &t->data->settings;
    const dtype_info *output = &dtypes[item->out_dtype];
    tolerance allowed = {};
    if (!is_integer_type(item->dtype)) {
        allowed.relative = (double)(item->k + 4) * mmb_pow2(1 - dtypes[item->dtype].sum_bits);
        allowed.ulp = mmb_pow2(1 - output->precision);
        /* A kernel may apply alpha to each term, and each may then underflow. */
        allowed.absolute =
            output->tiniest +
            (double)item->k * dtypes[item->dtype == MMB_F64 ? MMB_F64 : MMB_F32].tiniest;
    }
    if (item->dtype == MMB_TF32)
        allowed.relative += 0x1p-9;
    if (item->dtype == MMB_E4M3) /* Hopper keeps 13 fraction bits within each 128 terms */
        allowed.relative += (double)(min64(item->k, 128) + 4) * 0x1p-13;
    if (t->backend->methods.traits & MMB_EMULATED)
        allowed.relative += 0x1p-20;
    if (!isnan(settings->rtol))
        allowed = (tolerance){settings->rtol, 0, allowed.absolute};
    if (!isnan(settings->atol))
        allowed.absolute = settings->atol;
    return allowed;
}

static double allowance(tolerance allowed, const comparison *one) {
    double before_output = allowed.relative * one->magnitude;
    return before_output + allowed.ulp * (fabs(one->expected) + before_output) + allowed.absolute;
}

static bool count_element(const comparison *one, void *context) {
    tally *total = context;
    if (!(fabs(one->error) <= allowance(total->allowed, one)) && !total->failures++)
        total->first_failure = *one;
    total->error_squares += (long double)one->error * one->error;
    total->expected_squares += (long double)one->expected * one->expected;
    total->largest_error = fmax(total->largest_error, fabs(one->error));
    total->largest_expected = fmax(total->largest_expected, fabs(one->expected));
    return true;
}

/* About as many products as the operands have elements, so the cost follows their size. */
static int64_t sample_size(const operands *data) {
    enum { CORNERS = 8, FEWEST = 16, MOST = 1 << 14, MOST_PER_ROW_OR_COLUMN = 4096 };
    const bench_case *item = &data->item;
    double affordable = fmax(data->device->cheap_terms / (double)item->k,
                             (double)min64(item->m + item->n, MOST_PER_ROW_OR_COLUMN) / 2);
    return max64(item->batch + CORNERS, (int64_t)fmax(FEWEST, fmin(affordable, MOST)));
}

bool check_reference(trial *t, accuracy *error, verdict *result) {
    const matrix *c = &t->data->of[OPERAND_C].view;
    if (!check_untouched(t->data, result))
        return testify(t, result);
    position at;
    if (search(t->data, (pass){PASS_FINITE, *c}, &at, nullptr)) {
        comparison wrong = compare_element(t, at);
        reject_element(t, &wrong, result);
        APPEND(result->reason, ": not finite on the timed data");
        return testify(t, result);
    }

    tally total = {.allowed = tolerance_of(t)};
    int64_t count = min64(sample_size(t->data), element_count(c));
    compare_elements(t, 0, count, count < element_count(c), count_element, &total);
    if (total.failures) {
        reject_element(t, &total.first_failure, result);
        APPEND(result->reason,
               ": beyond the tolerance of %.3g on the timed data, in %" PRId64 " of %" PRId64
               " elements compared",
               allowance(total.allowed, &total.first_failure), total.failures, count);
        return testify(t, result);
    }
    bool exact = total.largest_error == 0;
    error->rms = exact ? 0 : (double)sqrtl(total.error_squares / total.expected_squares);
    error->max = exact ? 0 : total.largest_error / total.largest_expected;
    return true;
}
