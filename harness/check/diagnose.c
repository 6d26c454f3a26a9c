/* After the exact check fails: where C is wrong, and what kind of fault would do that. The kind
 * comes from further calls, each of which changes one thing. */
#include "harness/check/checks.h"
#include "harness/check/dots.h"
#include "harness/check/exact.h"

#include <inttypes.h>
#include <stdlib.h>

enum { MOST_CLUES = 16, LONGEST_TAIL = 1024 };

/* The wrong rows, or columns, of C. */
typedef struct {
    int64_t count, low, high;
    int64_t first, first_batch, last_batch; /* `first` counts lines through the batches */
} extent;

/* A wrong element, with the data that it came from. */
typedef struct {
    comparison element;
    pattern a, b;
} clue;

typedef struct {
    const trial *t;
    clue items[MOST_CLUES];
    int count, wanted;
} clue_list;

static extent wrong_lines(const trial *t, bool columns) {
    matrix residues = line_residues(t, columns);
    int64_t lines = residues.rows / t->data->item.batch;
    uint64_t *words = new_array((size_t)residues.rows, sizeof *words);
    t->data->device->copy(words, residues.data, (size_t)residues.rows * sizeof *words);
    extent wrong = {.low = lines};
    for (int64_t i = 0; i < residues.rows; i++) {
        if (!words[i])
            continue;
        if (!wrong.count++)
            wrong.first = i, wrong.first_batch = i / lines;
        wrong.last_batch = i / lines;
        wrong.low = min64(wrong.low, i % lines);
        wrong.high = max64(wrong.high, i % lines);
    }
    free(words);
    return wrong;
}

static bool add_clue(const comparison *one, void *context) {
    clue_list *clues = context;
    const operands *data = clues->t->data;
    if (one->actual != one->expected)
        clues->items[clues->count++] =
            (clue){*one, data->of[OPERAND_A].holds, data->of[OPERAND_B].holds};
    return clues->count < clues->wanted;
}

static void collect_clues(clue_list *clues, extent rows, int more) {
    int64_t width = clues->t->data->item.n;
    clues->wanted = (int)min64(clues->count + more, MOST_CLUES);
    if (rows.count)
        compare_elements(clues->t, rows.first * width, width, false, add_clue, clues);
}

static void append_range(verdict *result, const char *noun, const char *plural, int64_t low,
                         int64_t high, int64_t size) {
    if (low == high)
        APPEND(result->reason, "%s %" PRId64, noun, low);
    else if (high - low + 1 == size)
        APPEND(result->reason, "%s 0..%" PRId64 " (first to last)", plural, high);
    else
        APPEND(result->reason, "%s %" PRId64 "..%" PRId64, plural, low, high);
}

static void append_region(const bench_case *item, extent rows, extent cols, verdict *result) {
    APPEND(result->reason, "; the region is ");
    append_range(result, "row", "rows", rows.low, rows.high, item->m);
    append_range(result, ", column", ", columns", cols.low, cols.high, item->n);
    if (item->batch > 1)
        append_range(result, ", batch", ", batches", rows.first_batch, rows.last_batch,
                     item->batch);
}

static bool passes(trial *t, uint64_t draw, bool tiny) {
    fill_integers(t->data, draw, tiny);
    return multiplies_exactly(t);
}

static bool is_same_value(double a, double b) { return a == b || (isnan(a) && isnan(b)); }

static const char *blame_chance(trial *t, uint64_t draw, const comparison *wrong) {
    if (passes(t, draw, false))
        return "not repeatable: right on another call with the same data";
    double now = read_element(t->data, &t->data->of[OPERAND_C].view, wrong->at);
    return is_same_value(now, wrong->actual)
               ? nullptr
               : "not repeatable: the errors change from call to call, as in a race";
}

/* Starts from a finite C where it was poisoned, to tell "not written" from "read". */
static const char *blame_old_c(trial *t, uint64_t draw, const comparison *wrong) {
    const double marker = 96;
    bool unread = check_beta(&t->data->item) == 0;
    fill_integers(t->data, draw, false);
    double old =
        pattern_value(&t->data->of[OPERAND_C].holds, wrong->at.batch, wrong->at.row, wrong->at.col);
    fill_operand(t->data, OPERAND_C, constant_pattern(marker));
    make_call(t, check_alpha(&t->data->item), check_beta(&t->data->item));
    double now = read_element(t->data, &t->data->of[OPERAND_C].view, wrong->at);
    if (now == marker && is_same_value(wrong->actual, old))
        return "never written";
    if (unread && isfinite(now) && now != wrong->actual)
        return "it reads C although beta is 0";
    return nullptr;
}

static bool passes_simpler(const trial *t, const bench_case *simpler, uint64_t draw) {
    operands within = operands_within(t->data, simpler);
    trial other;
    verdict ignored;
    if (!takes_case(&t->backend->methods, simpler, &ignored) ||
        !open_trial(&other, t->backend, &within, &ignored))
        return false;
    fill_integers(&within, draw, false);
    bool right = try_call(&other, check_alpha(simpler), check_beta(simpler), &ignored) &&
                 passes(&other, draw, false);
    close_trial(&other);
    return right;
}

/* Takes the case's options away one by one, and blames the one without which it is right. */
static const char *simplify(const trial *t, uint64_t draw) {
    static const char *const faults[] = {
        "it ignores or mishandles the leading dimensions: right without padding",
        "it mishandles batches: right with a batch of 1",
        "it ignores or mishandles beta: right with beta 0",
        "it ignores or mishandles alpha: right with alpha 1",
        "it ignores or mishandles the transpose of A: right without it",
        "it ignores or mishandles the transpose of B: right without it",
    };
    bench_case simpler = t->data->item;
    for (size_t step = 0; step < COUNT(faults); step++) {
        bench_case before = simpler;
        switch (step) {
        case 0: memset(simpler.pads, 0, sizeof simpler.pads); break;
        case 1: simpler.batch = 1; break;
        case 2: simpler.beta = 0; break;
        case 3: simpler.alpha = 1; break;
        case 4: simpler.trans_a = false; break;
        default: simpler.trans_b = false;
        }
        if (compare_cases(&before, &simpler) && passes_simpler(t, &simpler, draw))
            return faults[step];
    }
    return nullptr;
}

/* A backend may keep its set-up in statics, so only one case is prepared at a time. */
static const char *blame_option(trial *t, uint64_t draw) {
    const trial before = *t;
    close_trial(t);
    const char *fault = simplify(&before, draw);
    verdict refusal;
    if (!open_trial(t, before.backend, before.data, &refusal))
        device_fault("it refused a case that it had taken: %s", refusal.reason);
    t->call.variant = before.call.variant;
    return fault;
}

static double term(const clue *one, int64_t k) {
    position at = one->element.at;
    return pattern_value(&one->a, at.batch, at.row, k) *
           pattern_value(&one->b, at.batch, at.col, k);
}

/* Whether adding `weight` times the terms from `first` to `last` gives every wrong value. */
static bool terms_explain(const clue_list *clues, int64_t first, int64_t last, double weight) {
    for (int i = 0; i < clues->count; i++) {
        const comparison *element = &clues->items[i].element;
        double sum = 0;
        for (int64_t k = first; k <= last; k++)
            sum += term(&clues->items[i], k);
        if (stored_as(clues->t->data->item.out_dtype, element->expected + weight * sum) !=
            element->actual)
            return false;
    }
    return true;
}

static bool blame_terms(trial *t, uint64_t draw, clue_list *clues, verdict *result) {
    enum { FEWEST_CLUES = 6 }; /* fewer can match some position by chance */
    const bench_case *item = &t->data->item;
    int wanted = item->k > 1 << 20 ? FEWEST_CLUES : MOST_CLUES;
    for (int round = 1; round <= 2 * wanted && clues->count < wanted; round++)
        if (!passes(t, draw + (uint64_t)round, false))
            collect_clues(clues, wrong_lines(t, false), MOST_CLUES / 4);
    double alpha = check_alpha(item);
    if (clues->count < FEWEST_CLUES)
        return false;
    for (int64_t tail = 2; tail <= min64(item->k, LONGEST_TAIL); tail++) {
        if (terms_explain(clues, item->k - tail, item->k - 1, -alpha)) {
            APPEND(result->reason, ": the last %" PRId64 " terms of the sum are dropped", tail);
            return true;
        }
    }
    for (int64_t k = 0; k < item->k; k++) {
        bool dropped = terms_explain(clues, k, k, -alpha);
        if (dropped || terms_explain(clues, k, k, alpha)) {
            APPEND(result->reason, ": the term k = %" PRId64 " is %s", k,
                   dropped ? "dropped" : "doubled");
            return true;
        }
    }
    return false;
}

static bool loses_bits(trial *t, uint64_t draw) {
    double bits = NAN;
    verdict ignored;
    return (!check_precision(t, &bits, &ignored) && bits >= 3) ||
           (passes(t, draw, true) && passes(t, draw + 1, true));
}

static void append_kind(trial *t, uint64_t draw, clue_list *clues, bool single, verdict *result) {
    const comparison wrong = clues->items[0].element;
    int64_t calls = t->calls_made;
    if (draw > 0 && !passes(t, 0, false)) {
        APPEND(result->reason,
               ": it goes stale: right on its first calls, and wrong by call %" PRId64, calls);
        return;
    }
    const char *kind = blame_chance(t, draw, &wrong);
    if (!kind)
        kind = blame_old_c(t, draw, &wrong);
    if (!kind && !single)
        kind = blame_option(t, draw);
    if (!kind && !isfinite(wrong.actual))
        kind =
            isnan(wrong.actual) ? "NaN from finite inputs; it may read outside A or B" : "infinite";
    if (!kind && loses_bits(t, draw))
        kind = "low precision: sums of small integers are rounded";
    if (!kind && blame_terms(t, draw, clues, result))
        return;
    APPEND(result->reason, ": %s", kind ? kind : single ? "one wrong element" : "wrong values");
}

void diagnose(trial *t, uint64_t draw, verdict *result) {
    extent rows = wrong_lines(t, false), cols = wrong_lines(t, true);
    clue_list clues = {.t = t};
    collect_clues(&clues, rows, MOST_CLUES / 2);
    if (!clues.count) {
        reject(result, STATUS_WRONG, "C was still changing after the call had returned");
        testify(t, result);
        return;
    }
    reject_element(t, &clues.items[0].element, result);
    verdict so_far = *result;
    append_region(&t->data->item, rows, cols, &so_far);
    testify(t, &so_far);

    void (*witness)(const trial *, const verdict *) = t->witness;
    t->witness = nullptr;
    bool single =
        rows.count == 1 && cols.count == 1 && element_count(&t->data->of[OPERAND_C].view) > 1;
    append_kind(t, draw, &clues, single, result);
    append_region(&t->data->item, rows, cols, result);
    t->witness = witness;
}
