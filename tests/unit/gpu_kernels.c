/* Walks the kernel tables, so that every kernel meets every transpose, alignment, ragged edge and
 * split, whether or not the chooser would pick it there. ROUNDS in the environment scales it, and
 * an argument such as "*F16" picks the types. */
#include "harness/check/checks.h"
#include "tests/unit/random.h"
#include "tools/forced_plan.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

static test_gpu gpu;
static const char *no_gpu;

static int64_t size_around(int tile, bool aligned) {
    int64_t size = below(3) ? log_uniform(3 * (int64_t)tile + 5) : tile * (1 + below(2));
    return aligned ? ceil_div(size, 8) * 8 : size;
}

static bench_case case_for(mmb_dtype dtype, const gpu_kernel *kernel, int round) {
    bench_case item = random_options(dtype);
    bool aligned = round / 4 % 2 == 0;
    item.trans_a = round & 1;
    item.trans_b = round & 2;
    item.m = size_around(kernel->rows, aligned);
    item.n = size_around(below(3) ? kernel->cols : kernel->rows, aligned);
    item.k = size_around(kernel->depth * (1 + (int)below(kernel->stages + 2)), aligned);
    if (aligned)
        item.pads[0] = item.pads[1] = item.pads[2] = 8 * below(2);
    item.fill = (fill_kind)below(FILL_COUNT);
    if (case_overflows(&item))
        item.fill = FILL_UNIFORM;
    return item;
}

static char *copy_of_c(const operands *data) {
    char *copy = new_array(1, data->of[OPERAND_C].set_bytes);
    gpu_device.copy(copy, data->of[OPERAND_C].buffer, data->of[OPERAND_C].set_bytes);
    return copy;
}

static bool is_right_and_repeatable(trial *t, verdict *result) {
    mmb_problem p = case_problem(&t->data->item);
    accuracy error;
    char *results[2];
    for (int i = 0; i < 2; i++) {
        fill_timed_data(t->data);
        make_call(t, p.alpha, p.beta);
        results[i] = copy_of_c(t->data);
    }
    bool same = memcmp(results[0], results[1], t->data->of[OPERAND_C].set_bytes) == 0;
    free(results[0]);
    free(results[1]);
    return check_reference(t, &error, result) && check_exact(t, result) &&
           check_precision(t, &error.bits, result) &&
           (same || reject(result, STATUS_WRONG, "two calls differ"));
}

/* Enough tiles to fill the card, and stores or unaligned loads that hold up its other reads. */
static bench_case crowded_case_for(mmb_dtype dtype, const gpu_kernel *kernel, int round) {
    bench_case item = {.batch = 1,
                       .alpha = 1,
                       .dtype = dtype,
                       .out_dtype = dtypes[dtype].output,
                       .trans_a = round & 2,
                       .trans_b = round & 4};
    const bool short_k = round & 1;
    item.m = (40 + below(20)) * kernel->rows;
    item.n = (short_k ? 32 : 2) * (int64_t)kernel->cols;
    item.k = (short_k ? 1 + below(3) : 100) * kernel->depth;
    item.pads[below(2)] = !short_k;
    return item;
}

static bool is_exact_each_time(trial *t, verdict *result) {
    bool right = true;
    for (int time = 0; time < 3 && right; time++)
        right = check_exact(t, result);
    return right;
}

static bool passes(bench_case item, const gpu_kernel *kernel, int round,
                   bool check(trial *, verdict *)) {
    mmb_problem p = case_problem(&item);
    gpu_plan plan;
    int splits = below(2) ? 1 : (int)log_uniform(gpu.card.multiprocessors);
    while (splits && !make_plan(&p, &gpu.card, kernel, splits, &plan))
        splits--;
    if (!splits)
        return true; /* the kernel is not for this card, or not for such a case */
    /* Half the rounds have no guard bands, so that a memory checker sees each stray read. */
    run_settings settings = {
        .seed = draws, .rtol = NAN, .atol = NAN, .profile = round / 8 % 2 == 0};
    device_info no_cache = {};
    operands data;
    trial t;
    verdict result = {};
    assert_true(open_operands(&data, &gpu_device, &no_cache, &item, &settings, &result));
    assert_true(open_forced_trial(&t, &gpu, &plan, &data, &result));
    bool right = check(&t, &result);
    if (!right)
        print_error("%s, split-K %d, %s %s%s: %s\n", name_kernel(kernel).text, splits,
                    dtypes[item.dtype].name, shape_name(&item).text, option_suffix(&item, 0).text,
                    result.reason);
    close_trial(&t);
    close_operands(&data);
    return right;
}

static void every_kernel_is_right(void **dtype) {
    if (no_gpu)
        skip();
    const char *wanted = getenv("ROUNDS");
    int failures = 0, rounds = wanted ? (int)strtol(wanted, nullptr, 10) : 32;
    const gpu_kernel *kernel;
    for (int index = 0; (kernel = kernel_at(*(mmb_dtype *)*dtype, index)); index++)
        for (int round = 0, before = failures; round < rounds && failures < before + 2; round++)
            failures += !passes(case_for(*(mmb_dtype *)*dtype, kernel, round), kernel, round,
                                is_right_and_repeatable);
    assert_int_equal(failures, 0);
}

/* A stage that is refilled too early shows only then, and no sanitizer sees it. */
static void staged_kernels_hold_on_a_crowded_card(void **state) {
    if (no_gpu)
        skip();
    const mmb_dtype types[] = {MMB_F64, MMB_F32, MMB_BF16};
    int failures = 0;
    const gpu_kernel *kernel;
    for (size_t type = 0; type < COUNT(types); type++)
        for (int index = 0; (kernel = kernel_at(types[type], index)); index++)
            for (int round = 0; round < 8 && kernel->stages; round++)
                failures += !passes(crowded_case_for(types[type], kernel, round), kernel, round,
                                    is_exact_each_time);
    assert_int_equal(failures, 0);
}

#define FOR_TYPE(dtype)                                                                          \
    {                                                                                            \
        "every_kernel_is_right_" #dtype, every_kernel_is_right, nullptr, nullptr, &(mmb_dtype) { \
            dtype                                                                                \
        }                                                                                        \
    }

int main(int argc, char **argv) {
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    no_gpu = open_test_gpu(&gpu);
    const struct CMUnitTest tests[] = {
        FOR_TYPE(MMB_F64),  FOR_TYPE(MMB_F32),
        FOR_TYPE(MMB_TF32), FOR_TYPE(MMB_F16),
        FOR_TYPE(MMB_BF16), cmocka_unit_test(staged_kernels_hold_on_a_crowded_card)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
