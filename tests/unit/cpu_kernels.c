/* `openmp` on small integers, whose products are exact, in allocations with no byte to spare. */
#include "backends/registry.h"
#include "harness/support.h"
#include "tests/unit/random.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

enum { CASES = 900, LARGE_CASES = 6, MOST_TERMS = 1 << 20, MOST_THREADS = 7 };

static bench_case random_case(mmb_dtype dtype) {
    static const int64_t limits[][3] = {
        {40, 40, 40}, {300, 300, 300}, {9, 9, 40000}, {3000, 40, 3000}, {40, 3000, 3000}};
    bench_case item = random_options(dtype);
    item.pads[below(3)] += below(2);
    const int64_t *most = limits[below(COUNT(limits))];
    do {
        item.m = log_uniform(most[0]);
        item.n = log_uniform(most[1]);
        item.k = log_uniform(most[2]);
    } while (item.m * item.n * item.k * item.batch > MOST_TERMS);
    return item;
}

/* Large enough for both operands to be packed. */
static bench_case large_case(mmb_dtype dtype) {
    return (bench_case){300 + below(60), 300 + below(60), 40 + below(30),     .batch = 1,
                        .alpha = 1,      .dtype = dtype,  .out_dtype = dtype, .trans_a = true};
}

/* Padding holds NaN, which spoils any sum that it joins. */
static void *new_operand(const mmb_problem *p, int64_t rows, int64_t cols, int64_t leading,
                         int64_t stride, int64_t *count) {
    *count = (p->batch - 1) * stride + (rows - 1) * leading + cols;
    void *data = new_array((size_t)*count, mmb_size(p->dtype));
    for (int64_t i = 0; i < *count; i++)
        mmb_store(p->dtype, data, i, i % stride % leading < cols ? (double)below(7) - 3 : NAN);
    return data;
}

static double expected_element(const mmb_call *call, int64_t batch, int64_t i, int64_t j,
                               double old) {
    const mmb_problem *p = &call->problem;
    double sum = 0;
    for (int64_t k = 0; k < p->k; k++)
        sum += mmb_load(p->dtype, call->a,
                        batch * p->stride_a + (p->trans_a ? k * p->lda + i : i * p->lda + k)) *
               mmb_load(p->dtype, call->b,
                        batch * p->stride_b + (p->trans_b ? j * p->ldb + k : k * p->ldb + j));
    return p->alpha * sum + p->beta * old;
}

/* Inside a parallel region, OpenMP gives the kernel one thread whatever it asks for. */
static void multiply(const mmb_backend *backend, const mmb_call *call, bool starved) {
#pragma omp parallel num_threads(2) if (starved)
#pragma omp masked
    backend->multiply(call);
}

/* Returns the kernel's name. */
static const char *check_case(const mmb_backend *backend, const bench_case *item) {
    mmb_call call = {.problem = case_problem(item), .threads = 1 + (int)below(MOST_THREADS)};
    const mmb_problem *p = &call.problem;
    int64_t count;
    void *a = new_operand(p, p->trans_a ? p->k : p->m, p->trans_a ? p->m : p->k, p->lda,
                          p->stride_a, &count);
    void *b = new_operand(p, p->trans_b ? p->n : p->k, p->trans_b ? p->k : p->n, p->ldb,
                          p->stride_b, &count);
    call.a = a;
    call.b = b;
    call.c = new_operand(p, p->m, p->n, p->ldc, p->stride_c, &count);
    double *expected = new_array((size_t)count, sizeof *expected);
    for (int64_t i = 0; i < count; i++) {
        double old = mmb_load(p->dtype, call.c, i);
        expected[i] = isnan(old)
                          ? 99
                          : expected_element(&call, i / p->stride_c, i % p->stride_c / p->ldc,
                                             i % p->stride_c % p->ldc, old);
        mmb_store(p->dtype, call.c, i, isnan(old) ? 99 : p->beta != 0 ? old : NAN);
    }
    size_t scratch = backend->workspace(&call);
    call.workspace = must(malloc(scratch + 1));
    memset(call.workspace, 0xff, scratch);
    assert_null(backend->prepare(&call));
    const char *name = backend->describe(&call);
    multiply(backend, &call, !below(4));
    for (int64_t i = 0; i < count; i++)
        if (mmb_load(p->dtype, call.c, i) != expected[i])
            fail_msg("%s, %s: element %lld", shape_name(item).text, name, (long long)i);
    backend->release(&call);
    void *allocations[] = {a, b, call.c, expected, call.workspace};
    for (size_t i = 0; i < COUNT(allocations); i++)
        free(allocations[i]);
    return name;
}

static void every_method_is_exact(void **isa) {
    static const char *const forms[] = {"outer,",       "outer swapped", "dots,",
                                        "dots swapped", "dots packing",  "folded",
                                        "packing A,",   "packing B,",    "packing A and B"};
    const mmb_backend *backend = find_builtin("openmp")->methods;
    setenv("MMBENCH_ISA", *isa, 1);
    if (backend->open(&(mmb_library){}))
        skip();
    bool seen[COUNT(forms)] = {};
    for (int round = 0; round < CASES; round++) {
        bench_case item =
            (round < LARGE_CASES ? large_case : random_case)(round % 2 ? MMB_F32 : MMB_F64);
        const char *name = check_case(backend, &item);
        for (size_t i = 0; i < COUNT(forms); i++)
            seen[i] |= strstr(name, forms[i]) != nullptr;
    }
    for (size_t i = 0; i < COUNT(forms); i++)
        if (!seen[i])
            fail_msg("no case ran '%s'", forms[i]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(every_method_is_exact, "avx512"),
        cmocka_unit_test_prestate(every_method_is_exact, "avx2"),
        cmocka_unit_test_prestate(every_method_is_exact, "portable"),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
