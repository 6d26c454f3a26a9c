/* The choice of kernels for an H100, which needs no GPU. */
#include "harness/support.h"
#include "kernels/cuda/costs.h"
#include "kernels/cuda/emulation.h"
#include "tests/unit/random.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

/* A kernel without costs would never be chosen. */
static void every_kernel_has_been_fitted(void **state) {
    const mmb_dtype types[] = {MMB_F64, MMB_F32, MMB_TF32, MMB_F16, MMB_BF16};
    for (int round = 0; round < 400; round++) {
        bench_case item = random_options(types[round % COUNT(types)]);
        const int64_t grain = below(2) ? 1 : 8;
        item.m = grain * log_uniform(500);
        item.n = grain * log_uniform(500);
        item.k = grain * log_uniform(500);
        const mmb_problem p = case_problem(&item);
        const gpu_kernel *kernel;
        gpu_plan plan;
        for (int index = 0; (kernel = kernel_at(p.dtype, index)); index++)
            if (make_plan(&p, &fitted_card, kernel, 1, &plan) && !costs_of(&plan))
                fail_msg("%s has no costs in %s", name_kernel(kernel).text, dtypes[p.dtype].name);
    }
}

/* Four turns in a row meet all the transposes. */
static mmb_problem plain_problem(mmb_dtype dtype, int64_t m, int64_t n, int64_t k, int turn) {
    return case_problem(&(bench_case){m, n, k, 1, .alpha = 1, .dtype = dtype, .out_dtype = dtype,
                                      .trans_a = turn & 1, .trans_b = turn & 2});
}

/* A block that returns at once still takes its multiprocessor about a microsecond. */
static void the_native_product_that_stands_by_has_few_blocks(void **state) {
    for (int round = 0; round < 300; round++) {
        const int64_t m = 1500 + log_uniform(8500), n = 1500 + log_uniform(8500),
                      k = 1500 + below(8500);
        const mmb_problem p = plain_problem(MMB_F32, m, n, k, round);
        emulation_plan plan;
        assert_true(plan_emulation(&p, &fitted_card, nullptr, &plan));
        assert_null(plan.why_native);
        assert_in_range(plan.native.blocks, 1, 30000);
    }
}

/* Rows of 20 or 44 doubles are whole sectors, but their quarters are not. */
static void a_tall_outer_product_is_not_stored_in_torn_runs(void **state) {
    const int64_t widths[] = {20, 44};
    for (int round = 0; round < 100; round++) {
        const mmb_problem p =
            plain_problem(MMB_F64, 20000 + log_uniform(500000), widths[round % 2], 1, round / 2);
        gpu_plan plan;
        assert_true(choose_plan(&p, &fitted_card, 1, &plan));
        assert_false(plan.kernel->family == FAMILY_SHORT_K && plan.kernel->cols > 1);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_kernel_has_been_fitted),
        cmocka_unit_test(the_native_product_that_stands_by_has_few_blocks),
        cmocka_unit_test(a_tall_outer_product_is_not_stored_in_torn_runs),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
