#include "harness/check/dots.h"

#include <stdlib.h>

enum { SLAB = 1 << 14 }; /* partial sums that are computed and fetched at a time */

static comparison finish_dot(const mmb_problem *p, const dot *parts, int64_t count) {
    dot total = parts[0];
    for (int64_t i = 1; i < count; i++) {
        add_exactly(&total, parts[i].sum);
        total.sum_low += parts[i].sum_low;
        total.magnitude += parts[i].magnitude;
    }
    double initial = p->beta == 0 ? 0 : total.initial;
    dot right = {.sum = p->alpha * total.sum};
    right.sum_low = fma(p->alpha, total.sum, -right.sum) + p->alpha * total.sum_low +
                    fma(p->beta, initial, -(p->beta * initial));
    add_exactly(&right, p->beta * initial);
    return (comparison){
        .at = total.at,
        .actual = total.actual,
        .expected = right.sum + right.sum_low,
        .error = (total.actual - right.sum) - right.sum_low,
        .magnitude = fabs(p->alpha) * total.magnitude + fabs(p->beta * initial),
    };
}

void compare_elements(const trial *t, int64_t first, int64_t count, bool scattered,
                      comparison_sink *sink, void *context) {
    const operands *data = t->data;
    const device_methods *on = data->device;
    pass p = {
        .kind = PASS_DOTS,
        .target = data->of[OPERAND_C].view,
        .lines = min64(count, SLAB),
        .length = data->item.k,
        .data = data->of[OPERAND_C].holds,
        .weight_key = data->settings.seed,
        .a = data->of[OPERAND_A].view,
        .b = data->of[OPERAND_B].view,
        .scattered = scattered,
    };
    p.parts = min64(on->parts(p.lines, p.length), SLAB / p.lines);
    size_t slab_bytes = (size_t)(p.lines * p.parts) * sizeof(dot);
    dot *parts = new_array(1, slab_bytes);
    if (!(p.dots = on->allocate(slab_bytes)))
        device_fault("no memory is left for the reference");
    bool wanted = true;
    for (p.first_dot = first; wanted && p.first_dot < first + count; p.first_dot += p.lines) {
        p.lines = min64(p.lines, first + count - p.first_dot);
        on->run_pass(&p);
        on->copy(parts, p.dots, slab_bytes);
        for (int64_t line = 0; wanted && line < p.lines; line++) {
            comparison one = finish_dot(&t->call.problem, parts + line * p.parts, p.parts);
            wanted = sink(&one, context);
        }
    }
    on->release(p.dots);
    free(parts);
}

static bool keep_comparison(const comparison *one, void *kept) {
    *(comparison *)kept = *one;
    return true;
}

comparison compare_element(const trial *t, position at) {
    const matrix *c = &t->data->of[OPERAND_C].view;
    comparison one = {};
    compare_elements(t, (at.batch * c->rows + at.row) * c->cols + at.col, 1, false, keep_comparison,
                     &one);
    return one;
}

bool reject_element(const trial *t, const comparison *wrong, verdict *result) {
    int digits = mmb_size(t->data->item.out_dtype) == sizeof(double) ? 17 : 10;
    return reject(result, STATUS_WRONG, "%s is %.*g, expected %.*g",
                  name_element(t->data, OPERAND_C, wrong->at).text, digits,
                  isnan(wrong->actual) ? NAN : wrong->actual, digits, wrong->expected);
}
