/* The emulation of f32, on data that the harness's fills do not give. */
#include "harness/check/checks.h"
#include "kernels/cuda/emulation.h"
#include "tests/unit/random.h"
#include "tools/forced_plan.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

static test_gpu gpu;
static bool has_hopper;
static emulation_plan plan;
static operands data;
static trial t;

static size_t workspace(const mmb_call *call) { return plan.workspace_bytes; }
static const char *prepare(mmb_call *call) { return prepare_emulation(&plan, &gpu.card); }
static const char *multiply(const mmb_call *call) {
    return launch_emulation(&plan, &gpu.card, call);
}
static const char *refuse(const mmb_problem *p) { return "the plan fits one problem"; }

static void open_case(bench_case item, const gpu_kernel *kernel) {
    static const open_backend backend = {{.device = MMB_GPU,
                                          .traits = MMB_EMULATED,
                                          .refuse = refuse,
                                          .workspace = workspace,
                                          .prepare = prepare,
                                          .multiply = multiply}};
    if (!has_hopper)
        skip();
    mmb_problem p = case_problem(&item);
    run_settings settings = {.seed = draws, .rtol = NAN, .atol = NAN, .profile = below(2)};
    assert_true(plan_emulation(&p, &gpu.card, kernel, &plan));
    assert_true(
        open_operands(&data, &gpu_device, &(device_info){}, &item, &settings, &(verdict){}));
    assert_true(open_trial(&t, &backend, &data, &(verdict){}));
}

static void close_case(void) {
    close_trial(&t);
    close_operands(&data);
}

static void assert_passed(bool passed, const verdict *result, bool by_split) {
    if (!passed)
        fail_msg("%s%s: %s", shape_name(&data.item).text, option_suffix(&data.item, 0).text,
                 result->reason);
    assert_int_equal(!why_native(&plan, &t.call), by_split);
}

static void every_check_takes_the_path_that_is_timed(void **state) {
    for (const gpu_kernel *kernel = warpgroup_split; kernel->unit; kernel++) {
        for (int round = 0; round < 18; round++) {
            bench_case item = random_options(MMB_F32);
            item.m = log_uniform(600);
            item.n = log_uniform(600);
            item.k = 64 + log_uniform(1500);
            item.fill = (fill_kind)(round % FILL_COUNT);
            open_case(item, kernel);
            accuracy error;
            verdict result = {};
            fill_timed_data(&data);
            make_call(&t, item.alpha, item.beta);
            assert_passed(check_reference(&t, &error, &result), &result, item.fill != FILL_WIDE);
            assert_passed(check_exact(&t, &result), &result, item.fill != FILL_WIDE);
            assert_passed(check_precision(&t, &error.bits, &result), &result,
                          item.fill != FILL_WIDE);
            close_case();
        }
    }
}

typedef float element_rule(int which, int64_t outer, int64_t k);

/* For a plain NT case, where both operands are stored as the rule sees them. */
static float *multiply_by_rule(element_rule *rule) {
    const bench_case *item = &data.item;
    for (int which = OPERAND_A; which <= OPERAND_B; which++) {
        int64_t count = data.of[which].view.rows * item->k;
        float *values = new_array((size_t)count, sizeof *values);
        for (int64_t i = 0; i < count; i++)
            values[i] = rule(which, i / item->k, i % item->k);
        gpu_device.copy(data.of[which].view.data, values, (size_t)count * sizeof *values);
        free(values);
    }
    make_call(&t, 1, 0);
    float *c = new_array((size_t)(item->m * item->n), sizeof *c);
    gpu_device.copy(c, data.of[OPERAND_C].view.data, (size_t)(item->m * item->n) * sizeof *c);
    return c;
}

/* The error is relative to |A||B|, and what is not finite must be the same. */
static void assert_product(int64_t k, const gpu_kernel *kernel, element_rule *rule,
                           double tolerance, bool by_split) {
    const bench_case item = {
        37, 21, k, 1, .alpha = 1, .dtype = MMB_F32, .out_dtype = MMB_F32, .trans_b = true};
    open_case(item, kernel);
    float *c = multiply_by_rule(rule);
    assert_int_equal(!why_native(&plan, &t.call), by_split);
    for (int64_t i = 0; i < item.m * item.n; i++) {
        double sum = 0, magnitude = 0;
        for (int64_t p = 0; p < k; p++) {
            double term = (double)rule(OPERAND_A, i / item.n, p) * rule(OPERAND_B, i % item.n, p);
            sum += term;
            magnitude += fabs(term);
        }
        if (!(isfinite(sum) ? fabs(c[i] - sum) <= tolerance * magnitude
              : isnan(sum)  ? isnan(c[i])
                            : c[i] == sum))
            fail_msg("K = %d: element %d is %g, expected %g", (int)k, (int)i, c[i], sum);
    }
    free(c);
    close_case();
}

static uint64_t bits_at(int which, int64_t outer, int64_t k) {
    return hashed(hashed((uint64_t)which, (uint64_t)outer), (uint64_t)k);
}

static float plain(int which, int64_t outer, int64_t k) {
    return (float)((double)pick(bits_at(which, outer, k), 1 << 24) * 0x1p-23 - 1);
}

/* At each k one operand has 13 bits, and so a low half, and the other is +-1. */
static float needs_low_halves(int which, int64_t outer, int64_t k) {
    uint64_t bits = bits_at(which, outer, k);
    return (float)((bits & 1 ? 1 : -1) * (k % 2 == which ? 4097 + 2 * pick(bits, 2048) : 1));
}

static void cross_products_are_exact_up_to_a_ragged_tail(void **state) {
    for (const gpu_kernel *kernel = warpgroup_split; kernel->unit; kernel++)
        for (int64_t k = 1; k < 900; k += k < 3 ? 1 : 63)
            assert_product(k, kernel, needs_low_halves, 0, true);
}

static float with_infinity(int which, int64_t outer, int64_t k) {
    return which == OPERAND_A && outer == 36 && k == 299 ? INFINITY : plain(which, outer, k);
}
static float with_nan(int which, int64_t outer, int64_t k) {
    return which == OPERAND_B && outer == 3 && k == 0 ? NAN : plain(which, outer, k);
}
static float near_both_ends(int which, int64_t outer, int64_t k) {
    return plain(which, outer, k) * (which ? 0x1p-120F : 0x1p127F);
}
static float subnormal(int which, int64_t outer, int64_t k) {
    return plain(which, outer, k) * (which ? 0x1p40F : 0x1p-135F);
}

/* B picks out the one column of A that is far below the rest. */
static float only_tiny_terms(int which, int64_t outer, int64_t k) {
    return plain(which, outer, k) * (k == 7 ? which ? 1 : 0x1p-30F : which ? 0 : 1);
}

static void awkward_data_goes_to_native_arithmetic(void **state) {
    element_rule *const rules[] = {with_infinity, with_nan, near_both_ends, subnormal,
                                   only_tiny_terms};
    for (size_t i = 0; i < COUNT(rules); i++)
        assert_product(300, warpgroup_split, rules[i], 0x1p-21, false);
}

static float rows_of_any_scale(int which, int64_t outer, int64_t k) {
    return outer == 5 ? 0 : ldexpf(plain(which, outer, k), (int)(outer * 37 % 91) - 45);
}
static float a_few_tiny(int which, int64_t outer, int64_t k) {
    return plain(which, outer, k) * (k % 50 == which ? 0x1p-40F : 1);
}
static float rectified(int which, int64_t outer, int64_t k) {
    return which ? a_few_tiny(which, outer, k) : fmaxf(0, plain(which, outer, k));
}

static void ordinary_data_is_split(void **state) {
    element_rule *const rules[] = {rows_of_any_scale, a_few_tiny, rectified};
    for (size_t i = 0; i < COUNT(rules); i++)
        assert_product(300, warpgroup_split, rules[i], 0x1p-22, true);
}

int main(void) {
    has_hopper = !open_test_gpu(&gpu) && gpu.card.arch == HOPPER;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_check_takes_the_path_that_is_timed),
        cmocka_unit_test(cross_products_are_exact_up_to_a_ragged_tail),
        cmocka_unit_test(awkward_data_goes_to_native_arithmetic),
        cmocka_unit_test(ordinary_data_is_split),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
