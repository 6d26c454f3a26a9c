/* The precision check: each row of A has one nonzero, so each output is a single product. */
#include "harness/check/checks.h"
#include "harness/check/dots.h"
#include "harness/dtype.h"

enum { FEWEST_PRODUCTS = 16, EMULATED_BITS = 20 };

int precision_calls(const bench_case *item) {
    if (check_alpha(item) == 0)
        return 0;
    double rows = (double)item->batch * (double)item->m;
    /* Two rows at least, for the first and the last position along K. */
    return (int)ceil(fmax(FEWEST_PRODUCTS / (rows * (double)item->n), 2 / rows));
}

static double required_bits(const trial *t) {
    const bench_case *item = &t->data->item;
    double bits = dtypes[item->dtype == MMB_TF32 ? MMB_TF32 : item->out_dtype].kept_bits;
    return t->backend->methods.traits & MMB_EMULATED ? fmin(bits, EMULATED_BITS) : bits;
}

static pattern mantissas(const operands *data, int which, pattern_kind kind) {
    pattern contents = new_pattern(data, which, kind, 0);
    contents.limit = dtypes[data->item.dtype].precision;
    contents.amount = is_integer_type(data->item.dtype) ? 1 : mmb_pow2(1 - contents.limit);
    return contents;
}

/* There are several rounds only when A has few rows, and then those may be very long. */
static void move_nonzeros(operands *data) {
    pattern *a = &data->of[OPERAND_A].holds, before = *a;
    a->round++;
    for (int64_t batch = 0; batch < a->batches; batch++) {
        for (int64_t row = 0; row < a->rows; row++) {
            position old = {batch, row, hot_column(&before, batch, row)};
            position new = {batch, row, hot_column(a, batch, row)};
            write_element(data, OPERAND_A, old, 0);
            write_element(data, OPERAND_A, new, pattern_value(a, batch, row, new.col));
        }
    }
}

static void explain_loss(const trial *t, double bits, verdict *result) {
    const char *likeness = bits < 8.5               ? "bf16"
                           : bits < 13              ? "tf32 or f16"
                           : bits > 21 && bits < 26 ? "f32"
                                                    : nullptr;
    if (bits < 3) {
        APPEND(result->reason, ": wrong when each row of A has one nonzero");
        return;
    }
    APPEND(result->reason, ": low precision, %.1f bits where %s needs %g", bits,
           dtypes[t->data->item.dtype].name, required_bits(t));
    if (likeness)
        APPEND(result->reason, ", as if the inputs or the sums were in %s", likeness);
}

bool check_precision(trial *t, double *bits, verdict *result) {
    operands *data = t->data;
    int rounds = precision_calls(&data->item);
    if (!rounds)
        return true;
    double alpha = check_alpha(&data->item), beta = check_beta(&data->item);
    fill_operand(data, OPERAND_A, mantissas(data, OPERAND_A, PATTERN_ONE_HOT));
    fill_operand(data, OPERAND_B, mantissas(data, OPERAND_B, PATTERN_MANTISSAS));
    *bits = dtypes[data->item.out_dtype].precision;
    for (int round = 0; round < rounds; round++) {
        if (round)
            move_nonzeros(data);
        fill_operand(data, OPERAND_C, beta == 0 ? poison_pattern(data) : constant_pattern(0));
        make_call(t, alpha, beta);
        pass products = {
            PASS_PRODUCTS,
            data->of[OPERAND_C].view,
            .data = data->of[OPERAND_A].holds,
            .other = data->of[OPERAND_B].holds,
            .factor = (int64_t)alpha,
            .tolerance = exp2(-required_bits(t)),
        };
        position at;
        double worst;
        bool lost_bits = search(data, products, &at, &worst);
        *bits = fmin(*bits, -log2(worst));
        /* Refilling C renews its canaries, but a stray write there would show in every round. */
        if ((lost_bits || round == rounds - 1) && !check_untouched(data, result))
            return testify(t, result);
        if (lost_bits) {
            comparison wrong = compare_element(t, at);
            reject_element(t, &wrong, result);
            explain_loss(t, *bits, result);
            return testify(t, result);
        }
    }
    return true;
}
