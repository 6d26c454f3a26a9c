#include "harness/plan/cases.h"

#include "harness/dtype.h"
#include "harness/plan/shapes_file.h"
#include "harness/support.h"

#include <search.h>
#include <stdlib.h>

typedef struct {
    const options *given;
    case_list cases;
    size_t shapes;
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

static number_list given_or(number_list given, int64_t *otherwise) {
    return given.count ? given : (number_list){otherwise, 1};
}

static void add_shape(shape sizes, void *context) {
    planner *plan = context;
    plan->shapes++;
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
    int64_t own[] = {sizes.has_dtype ? sizes.dtype : MMB_F32,
                     sizes.has_trans ? TRANS_A * sizes.trans_a + TRANS_B * sizes.trans_b : 0,
                     max64(1, sizes.batch)};
    const number_list types = given_or(given->dtypes, &own[0]),
                      transposes = given_or(given->transposes, &own[1]),
                      batches = given_or(given->batches, &own[2]);
    for (size_t d = 0; d < types.count; d++) {
        item.dtype = (mmb_dtype)types.items[d];
        item.out_dtype = output_of(given, item.dtype);
        for (size_t t = 0; t < transposes.count; t++) {
            item.trans_a = transposes.items[t] & TRANS_A;
            item.trans_b = transposes.items[t] & TRANS_B;
            for (size_t b = 0; b < batches.count; b++) {
                item.batch = batches.items[b];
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
    for (size_t i = 0; i < given->shapes_files.count; i++) {
        size_t before = plan.shapes;
        read_shapes_file(given->shapes_files.items[i], add_shape, &plan);
        if (plan.shapes == before)
            die("--shapes-file %s holds no shapes", given->shapes_files.items[i]);
    }
    tdestroy(plan.seen, keep_node);
    return plan.cases;
}

void free_cases(case_list *cases) {
    while (cases->count)
        free(cases->items[--cases->count]);
    free(cases->items);
}

static int compare_shapes(const void *a, const void *b) {
    const bench_case *x = a, *y = b;
    return compare_cases(&(bench_case){x->m, x->n, x->k}, &(bench_case){y->m, y->n, y->k});
}

const bench_case *find_repeated_shape(const case_list *cases) {
    void *seen = NULL;
    const bench_case *twin = NULL;
    for (size_t i = 0; i < cases->count && !twin; i++)
        if (*(bench_case **)must(tsearch(cases->items[i], &seen, compare_shapes)) !=
            cases->items[i])
            twin = cases->items[i];
    tdestroy(seen, keep_node);
    return twin;
}
