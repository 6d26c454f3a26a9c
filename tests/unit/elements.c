/* The conversions of mmbench.h, which the checks and the naive backend both rest on. */
#include "tests/unit/random.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static unsigned code_of(mmb_dtype dtype, double value) {
    uint16_t cells[4] = {};
    mmb_store(dtype, cells, 0, value);
    return cells[0];
}

static double value_of(mmb_dtype dtype, unsigned code) {
    return mmb_load(dtype, (uint16_t[4]){(uint16_t)code}, 0);
}

static void known_codes(void **state) {
    static const struct {
        mmb_dtype dtype;
        unsigned code;
        double value;
    } known[] = {
        {MMB_F16, 0x3c00, 1},         {MMB_F16, 0xc100, -2.5},     {MMB_F16, 0x7bff, 65504},
        {MMB_F16, 1, 0x1p-24},        {MMB_F16, 0x7c00, INFINITY}, {MMB_BF16, 0x3f80, 1},
        {MMB_BF16, 0x4049, 3.140625}, {MMB_BF16, 1, 0x1p-133},     {MMB_BF16, 0xff80, -INFINITY},
        {MMB_E4M3, 0x38, 1},          {MMB_E4M3, 0x7e, 448},       {MMB_E4M3, 0x81, -0x1p-9},
    };
    for (size_t i = 0; i < sizeof known / sizeof *known; i++) {
        assert_true(value_of(known[i].dtype, known[i].code) == known[i].value);
        assert_int_equal(code_of(known[i].dtype, known[i].value), known[i].code);
    }
    assert_int_equal(code_of(MMB_F16, 65520), 0x7c00);
    assert_true(isnan(value_of(MMB_E4M3, code_of(MMB_E4M3, 1000))));
    assert_true(isnan(value_of(MMB_BF16, code_of(MMB_BF16, NAN))));
}

static void every_code_rounds_to_nearest_even(void **state) {
    static const mmb_dtype narrow[] = {MMB_F16, MMB_BF16, MMB_E4M3};
    for (size_t i = 0; i < sizeof narrow / sizeof *narrow; i++) {
        mmb_dtype dtype = narrow[i];
        for (unsigned code = 0; value_of(dtype, code) < dtypes[dtype].largest; code++) {
            double low = value_of(dtype, code), high = value_of(dtype, code + 1),
                   middle = (low + high) / 2;
            assert_true(low < high);
            assert_int_equal(code_of(dtype, low), code);
            assert_int_equal(code_of(dtype, nextafter(middle, low)), code);
            assert_int_equal(code_of(dtype, middle), code + code % 2);
            assert_int_equal(code_of(dtype, nextafter(middle, high)), code + 1);
        }
    }
}

static void cancelling_products_leave_at_most_128_ones(void **state) {
    for (int round = 0; round < 200; round++) {
        pattern a = {PATTERN_CANCELLING,
                     hashed(1, draws),
                     hashed(2, draws),
                     1,
                     1,
                     2 + log_uniform(3000),
                     .spike = 128 * (int)below(2),
                     .limit = 15};
        pattern b = a;
        b.key = hashed(3, draws);
        b.second = true;
        double sum = 0;
        for (int64_t k = 0; k < a.cols; k++) {
            double product = pattern_value(&a, 0, 0, k) * pattern_value(&b, 0, 0, k);
            assert_true(product != 0);
            sum += product;
        }
        assert_true(fabs(sum) <= 64);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(known_codes),
        cmocka_unit_test(every_code_rounds_to_nearest_even),
        cmocka_unit_test(cancelling_products_leave_at_most_128_ones),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
