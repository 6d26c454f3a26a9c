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
    void *seen; /* a search tree over `cases`, each of which starts with its bench_case */
} planner;

static int compare_nodes(const void *a, const void *b) { return compare_cases(a, b); }

[[noreturn]] static void refuse_size(void) {
    die("a sweep holds at most %d cases; split it into several", MAX_CASES);
}

static void add_name(planned_case *known, const char *name) {
    enum { LONGEST_NAMES = 200 };
    if (!known->name) {
        known->name = new_text("%s", name);
        return;
    }
    char *listed = new_text(", %s, ", known->name), *sought = new_text(", %s, ", name);
    if (!strstr(listed, sought) && strlen(known->name) < LONGEST_NAMES) {
        free(known->name);
        known->name = new_text("%s%s", listed + strlen(", "), name);
    }
    free(listed);
    free(sought);
}

static void add_case(planner *plan, const bench_case *item, const shape *source) {
    planned_case **found = tfind(item, &plan->seen, compare_nodes),
                 *known = found ? *found : nullptr;
    if (!known) {
        if (plan->cases.count == MAX_CASES)
            refuse_size();
        known = new_array(1, sizeof *known);
        known->item = *item;
        must(tsearch(known, &plan->seen, compare_nodes));
        plan->cases.items = grow(plan->cases.items, plan->cases.count, sizeof(planned_case *));
        plan->cases.items[plan->cases.count++] = known;
    }
    known->item.constant_work |= item->constant_work; /* plotting scripts look that name up */
    known->calls += source->is_call;
    if (source->name && *source->name)
        add_name(known, source->name);
}

static mmb_dtype output_of(const options *given, mmb_dtype input, const shape *source) {
    mmb_dtype usual = dtypes[input].output;
    mmb_dtype output = given->out_dtype >= 0 ? (mmb_dtype)given->out_dtype
                       : source->has_out_dtype && source->dtype == input ? source->out_dtype
                                                                         : usual;
    if (!can_output(input, output))
        die("--out-dtype %s does not go with %s inputs, which give %s%s", dtypes[output].name,
            dtypes[input].name, dtypes[usual].name, mmb_size(usual) == 2 ? " or f32" : "");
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
        .alpha = given->alpha,
        .beta = isnan(given->beta) ? sizes.beta : given->beta,
        .fill = (fill_kind)given->fill,
        .column_major = given->layout,
        .constant_work = sizes.constant_work,
    };
    memcpy(item.pads, given->pads[0] < 0 ? sizes.pads : given->pads, sizeof item.pads);
    int64_t own[] = {sizes.has_dtype ? sizes.dtype : MMB_F32,
                     TRANS_A * sizes.trans_a + TRANS_B * sizes.trans_b, max64(1, sizes.batch)};
    const number_list types = given_or(given->dtypes, &own[0]),
                      transposes = given_or(given->transposes, &own[1]),
                      batches = given_or(given->batches, &own[2]);
    for (size_t d = 0; d < types.count; d++) {
        item.dtype = (mmb_dtype)types.items[d];
        item.out_dtype = output_of(given, item.dtype, &sizes);
        for (size_t t = 0; t < transposes.count; t++) {
            item.trans_a = transposes.items[t] & TRANS_A;
            item.trans_b = transposes.items[t] & TRANS_B;
            for (size_t b = 0; b < batches.count; b++) {
                item.batch = batches.items[b];
                add_case(plan, &item, &sizes);
            }
        }
    }
}

static void add_file(planner *plan, const char *path) {
    size_t before = plan->shapes;
    FILE *file = open_input(path);
    const char *complaint = read_shapes_file(file, file == stdin ? "stdin" : path, add_shape, plan);
    if (complaint)
        die("%s", complaint);
    if (plan->shapes == before)
        die("--shapes-file %s holds no shapes", path);
}

static void free_case(planned_case *one) {
    free(one->name);
    free(one);
}

static void keep_shard(case_list *cases, shard part) {
    size_t kept = 0;
    cases->hash = EMPTY_HASH;
    for (size_t i = 0; i < cases->count; i++) {
        const bench_case *item = &cases->items[i]->item;
        cases->hash = hash_text(cases->hash, shape_name(item).text);
        cases->hash = hash_text(cases->hash, option_suffix(item, 0).text);
        cases->hash = hash_text(cases->hash, dtypes[item->dtype].name);
        if ((int64_t)i % part.count == part.index)
            cases->items[kept++] = cases->items[i];
        else
            free_case(cases->items[i]);
    }
    cases->count = kept;
}

case_list plan_cases(const options *given) {
    planner plan = {.given = given};
    for (size_t i = 0; i < given->shapes.count; i++) {
        const char *complaint = expand_shapes(given->shapes.items[i], add_shape, &plan);
        if (complaint)
            die("bad shape '%.100s': %s", given->shapes.items[i], complaint);
    }
    for (size_t i = 0; i < given->shapes_files.count; i++)
        add_file(&plan, given->shapes_files.items[i]);
    tdestroy(plan.seen, keep_key);
    if (given->shard.count)
        keep_shard(&plan.cases, given->shard);
    return plan.cases;
}

void free_cases(case_list *cases) {
    while (cases->count)
        free_case(cases->items[--cases->count]);
    free(cases->items);
}

static int compare_shapes(const void *a, const void *b) {
    const bench_case *x = a, *y = b;
    return compare_cases(&(bench_case){x->m, x->n, x->k}, &(bench_case){y->m, y->n, y->k});
}

const bench_case *find_repeated_shape(const case_list *cases) {
    void *seen = nullptr;
    const bench_case *twin = nullptr;
    for (size_t i = 0; i < cases->count && !twin; i++)
        if (*(planned_case **)must(tsearch(cases->items[i], &seen, compare_shapes)) !=
            cases->items[i])
            twin = &cases->items[i]->item;
    tdestroy(seen, keep_key);
    return twin;
}
