/* The exact check. C x = alpha A (B x) + beta C0 x, modulo 2^64 and with random odd weights x,
 * covers every element at the cost of reading the operands. */
#include "harness/check/exact.h"

#include "harness/check/checks.h"
#include "harness/dtype.h"

enum { LARGEST_INTEGER = 15 };

/* With few outputs, two faults may cancel by chance. */
int exact_calls(const bench_case *item) {
    double outputs = (double)item->batch * (double)item->m * (double)item->n;
    return (int)fmin(ceil(16 / outputs), fmax(outputs < 4 ? 2 : 1, 65536 / (double)item->k));
}

/* The largest a for which 10 sqrt(terms) a^2, far beyond any partial sum, fits in `bits`. */
static int integer_limit(int64_t terms, int bits) {
    return (int)fmin(LARGEST_INTEGER, fmax(1, sqrt(mmb_pow2(bits) / (10 * sqrt((double)terms)))));
}

void fill_integers(operands *data, uint64_t draw, bool tiny) {
    const bench_case *item = &data->item;
    /* One bit is left for alpha and the spikes. */
    int limit = integer_limit(item->k, dtypes[item->dtype].sum_bits - 1);
    if (item->dtype == MMB_E4M3)
        limit = (int)min64(limit, integer_limit(min64(item->k, 128), 13));
    pattern_kind kind = mmb_size(item->out_dtype) == 2 ? PATTERN_CANCELLING : PATTERN_INTEGERS;
    for (int which = OPERAND_A; which <= OPERAND_B; which++) {
        pattern contents = new_pattern(data, which, kind, draw);
        contents.limit = tiny ? 1 : limit;
        contents.spike = tiny || item->k < 3 ? 0 : dtypes[item->dtype].spike;
        fill_operand(data, which, contents);
    }
    pattern old_c = new_pattern(data, OPERAND_C, PATTERN_INTEGERS, draw);
    old_c.limit = LARGEST_INTEGER;
    fill_operand(data, OPERAND_C, check_beta(item) == 0 ? poison_pattern(data) : old_c);
}

matrix line_residues(const trial *t, bool of_columns) {
    const operands *data = t->data;
    const operand *inner = &data->of[of_columns ? OPERAND_A : OPERAND_B];
    const operand *outer = &data->of[of_columns ? OPERAND_B : OPERAND_A], *c = &data->of[OPERAND_C];
    int64_t batches = data->item.batch, lines = outer->view.rows;
    uint64_t *along_k = data->sums, *residues = along_k + batches * data->item.k;
    uint64_t key = hashed(inner->holds.key, UINT32_MAX);
    data->device->clear(along_k, sizeof *along_k * (size_t)(batches * (data->item.k + lines)));

    /* A and B come from their patterns, so the order in which they are stored costs nothing. */
    run_pass(data, (pass){PASS_WEIGH, inner->view, true, .data = inner->holds, .factor = 1,
                          .weight_key = key, .sums = along_k});
    run_pass(data, (pass){PASS_WEIGH, outer->view, false, .data = outer->holds,
                          .factor = (int64_t)t->call.problem.alpha, .weights = along_k,
                          .sums = residues});
    pass on_c = {PASS_WEIGH,
                 c->view,
                 of_columns,
                 .data = c->holds,
                 .factor = (int64_t)t->call.problem.beta,
                 .weight_key = key,
                 .sums = residues};
    if (on_c.factor)
        run_pass(data, on_c);
    on_c.kind = PASS_WEIGH_C;
    on_c.factor = -1;
    run_pass(data, on_c);
    return (matrix){residues, MMB_I32, 1, batches * lines, 2, 0, 2, 1};
}

bool multiplies_exactly(trial *t) {
    const operands *data = t->data;
    make_call(t, check_alpha(&data->item), check_beta(&data->item));
    matrix residues = line_residues(t, walks_down(data, &data->of[OPERAND_C].view));
    position first;
    return !search(data, (pass){PASS_MATCH, residues, .data = constant_pattern(0)}, &first,
                   nullptr);
}

bool check_exact(trial *t, verdict *result) {
    for (int round = exact_calls(&t->data->item); round > 0; round--) {
        fill_integers(t->data, t->exact_draws, false);
        bool right = multiplies_exactly(t);
        if (!check_untouched(t->data, result))
            return testify(t, result);
        if (!right) {
            diagnose(t, t->exact_draws, result);
            return false;
        }
        t->exact_draws++;
    }
    return true;
}
