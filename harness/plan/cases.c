#include "harness/plan/cases.h"

#include "harness/dtype.h"
#include "harness/plan/shapes.h"
#include "harness/support.h"

#include <search.h>
#include <stdlib.h>

typedef struct {
    const options *given;
    case_list cases;
    void *seen; /* a search tree over `cases` */
} planner;

static int compare_nodes(const void *a, const void *b) { return compare_cases(a, b); }
static void keep_node(void *item) {}

static _Noreturn void refuse_size(void) {
    die("a sweep holds at most %d cases; split it into several", MAX_CASES);
}

static void add_case(planner *plan, const bench_case *item) {
    bench_case *fresh = new_array(1, sizeof *fresh);
    *fresh = *item;
    bench_case *known = *(bench_case **)must(tsearch(fresh, &plan->seen, compare_nodes));
    if (known != fresh) {
        known->constant_work |= item->constant_work; /* plotting scripts look that name up */
        free(fresh);
        return;
    }
    if (plan->cases.count == MAX_CASES)
        refuse_size();
    plan->cases.items = grow(plan->cases.items, plan->cases.count, sizeof(bench_case *));
    plan->cases.items[plan->cases.count++] = fresh;
}

static mmb_dtype output_of(const options *given, mmb_dtype input) {
    mmb_dtype usual = dtypes[input].output;
    mmb_dtype output = given->out_dtype < 0 ? usual : (mmb_dtype)given->out_dtype;
    bool can_widen = mmb_size(usual) == 2;
    if (output != usual && !(can_widen && output == MMB_F32))
        die("--out-dtype %s does not go with %s inputs, which give %s%s", dtypes[output].name,
            dtypes[input].name, dtypes[usual].name, can_widen ? " or f32" : "");
    return output;
}

static void add_shape(shape sizes, void *context) {
    planner *plan = context;
    const options *given = plan->given;
    bench_case item = {
        .m = sizes.m,
        .n = sizes.n,
        .k = sizes.k,
        .pad = given->pad,
        .alpha = given->alpha,
        .beta = given->beta,
        .fill = (fill_kind)given->fill,
        .column_major = given->layout,
        .constant_work = sizes.constant_work,
    };
    for (size_t d = 0; d < given->dtypes.count; d++) {
        item.dtype = (mmb_dtype)given->dtypes.items[d];
        item.out_dtype = output_of(given, item.dtype);
        for (size_t t = 0; t < given->transposes.count; t++) {
            item.trans_a = given->transposes.items[t] & TRANS_A;
            item.trans_b = given->transposes.items[t] & TRANS_B;
            for (size_t b = 0; b < given->batches.count; b++) {
                item.batch = given->batches.items[b];
                add_case(plan, &item);
            }
        }
    }
}

case_list plan_cases(const options *given) {
    planner plan = {.given = given};
    for (size_t i = 0; i < given->shapes.count; i++) {
        const char *complaint = expand_shapes(given->shapes.items[i], add_shape, &plan);
        if (complaint)
            die("bad shape '%.100s': %s", given->shapes.items[i], complaint);
    }
    tdestroy(plan.seen, keep_node);
    return plan.cases;
}

void free_cases(case_list *cases) {
    while (cases->count)
        free(cases->items[--cases->count]);
    free(cases->items);
}
