/* Feeds mutated files to the parsers. It is meant for a build with sanitizers; FUZZ_ROUNDS and
 * FUZZ_SEED make a longer or another run. */
#include "harness/plan/shapes_file.h"
#include "harness/report/csv.h"
#include "harness/report/digest.h"
#include "harness/report/saved.h"
#include "harness/report/table.h"
#include "tests/unit/random.h"

#include <locale.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

static const char *const shape_files[] = {
    "# mine\n4x5x6, 2..16\nwork12:1..3\n3k \xc3\x97 2\n10..30+5x2x2\nskinny\n",
    "\xef\xbb\xbfTitle\r\nname;M;N;K;dtype;trans;batch\r\n\"a "
    "\"\"b\"\"\nc\";1.024;2;3,0;bf16;NT;4\r\n;;;\r\n",
    "Validator,PT_VERSION,2\nGemmStridedBatchedTunableOp_Half_TN,tn_5_6_7_B_3_ld_8_7_5,Default,1\n"
    "ScaledGemmTunableOp_Float8_e4m3fn_Float8_e4m3fn_BFloat16_TN,tn_16_32_48_ld_48_48_16_rw_0\n",
    "[t][cublasLt][1][Trace][cublasLtMatmul] Adesc=[type=R_32F rows=5 cols=7 ld=6 order=ORDER_ROW] "
    "Bdesc=[type=R_32F rows=3 cols=7 ld=3] Ddesc=[type=R_32F rows=5 cols=3 ld=5 batchCount=2 "
    "stridedBatchOffset=15] "
    "computeDesc=[computeType=COMPUTE_32F_FAST_TF32 transb=OP_T epilogue=EPILOGUE_BIAS] beta=1\n",
};

#define FIELDS                                                                              \
    "\"m\":2,\"n\":3,\"k\":4,\"batch\":1,\"trans\":\"NT\",\"dtype\":\"f32\",\"out_dtype\":" \
    "\"f32\","                                                                              \
    "\"layout\":\"row\",\"alpha\":1,\"beta\":0,\"pads\":[1,0,2],\"fill\":\"ones\",\"threads\":2,"
static const char *const result_files[] = {
    "{\"p\":{\"datasets\":{\"a\":\"wrong: x\",\"b\":{\"mmbench\":{" FIELDS
    "\"status\":\"ok\",\"name\":\"=n\",\"calls\":3,\"median_ns\":5,\"ci_ns\":[4,6],\"samples_ns\":["
    "4,6],\"baseline\":\"q\",\"speedup\":2,"
    "\"roofline\":{\"floors_ns\":{\"arithmetic\":1,\"memory\":2}}}}},\"mmbench\":{\"format\":1,"
    "\"backend\":\"b\",\"complete\":false,"
    "\"failed\":{\"a\":{" FIELDS "\"status\":\"wrong\",\"reason\":\"x\"}},\"skipped\":{}}}}",
    "{\"p.fut\": {\"datasets\": {\"d\": {\"runtimes\": [3, 4], \"bytes\": {}}, \"e\": \"died\"}}}",
};

static FILE *nowhere;

static int64_t setting(const char *name, int64_t otherwise) {
    const char *text = getenv(name);
    return text ? strtoll(text, nullptr, 10) : otherwise;
}

/* Valid until the next call. */
static FILE *mutant_of(const char *sample) {
    static const char *const words[] = {"9223372036854775807",
                                        "2147483648",
                                        "1e999",
                                        "1e-320",
                                        "-",
                                        "0",
                                        "\"",
                                        "\r",
                                        "\n",
                                        ",",
                                        "{",
                                        "}",
                                        "[",
                                        "]",
                                        "null",
                                        "..",
                                        "_",
                                        "\xff\xfe",
                                        "\xfe\xff",
                                        "\xd8",
                                        "\\u0000"};
    static char text[4096];
    int64_t length = stpcpy(text, sample) - text;
    for (int64_t changes = below(4); changes >= 0; changes--) {
        char insert[64] = {(char)below(256)};
        int64_t at = below(8) ? below(length + 1) : 0,
                removed = below(2) * min64(length - at, log_uniform(40)), added = below(2),
                from = below(length + 1);
        if (!below(3))
            added = stpcpy(insert, words[below(COUNT(words))]) - insert;
        else if (!below(3))
            memcpy(insert, text + from, (size_t)(added = min64(length - from, log_uniform(60))));
        memmove(text + at + added, text + at + removed, (size_t)(length - at - removed));
        memcpy(text + at, insert, (size_t)added);
        length += added - removed;
    }
    return must(fmemopen(text, (size_t)max64(1, below(16) ? length : below(length + 1)), "r"));
}

static void check_shape(shape one, void *context) {
    assert_in_range(one.m, 1, INT32_MAX);
    assert_in_range(one.n, 1, INT32_MAX);
    assert_in_range(one.k, 1, INT32_MAX);
    assert_in_range(one.batch, 0, INT32_MAX);
    for (size_t i = 0; i < COUNT(one.pads); i++)
        assert_in_range(one.pads[i], 0, INT32_MAX);
    assert_true(isfinite(one.beta) && (!one.has_out_dtype || can_output(one.dtype, one.out_dtype)));
    ++*(int64_t *)context;
}

static void shapes_are_valid_or_refused(void **state) {
    int64_t shapes[COUNT(shape_files)] = {}, refusals = 0;
    FILE *errors = stderr;
    stderr = nowhere;
    for (int64_t round = setting("FUZZ_ROUNDS", 20000); round > 0; round--) {
        size_t form = (size_t)below(COUNT(shape_files));
        refusals += read_shapes_file(mutant_of(shape_files[form]), "f", check_shape,
                                     &shapes[form]) != nullptr;
    }
    stderr = errors;
    for (size_t form = 0; form < COUNT(shapes); form++)
        assert_true(shapes[form] > 0 && refusals > 0);
}

static void print_result(const saved_result *result) {
    const record *r = &result->record;
    table t = new_table(nowhere);
    digest totals = {};
    fit_case(&t, &r->item);
    fit_backend(&t, r);
    print_case(&t, r, 1);
    add_to_digest(&totals, r, 1);
    print_digest(nowhere, &totals);
    free_digest(&totals);
    cJSON *value = cJSON_ParseWithLength(result->text.start, result->text.length);
    assert_non_null(value);
    print_csv_row(nowhere, result->program, result->about,
                  has_time(r->verdict.status) ? member(value, "mmbench") : value);
    cJSON_Delete(value);
}

static void results_are_whole_json_or_refused(void **state) {
    int64_t printed = 0;
    for (int64_t round = setting("FUZZ_ROUNDS", 20000); round > 0; round--) {
        saved_file file = parse_saved(mutant_of(result_files[round % 4 == 0]), "f");
        cJSON *whole = *file.fault ? nullptr : cJSON_ParseWithOpts(file.text, nullptr, true);
        assert_true(*file.fault || whole);
        for (size_t i = 0; whole && !file.is_plain && i < file.count; i++, printed++)
            print_result(&file.results[i]);
        cJSON_Delete(whole);
        free_saved(&file);
    }
    assert_true(printed > 0);
}

int main(void) {
    setlocale(LC_CTYPE, "C.UTF-8");
    draws = (uint64_t)setting("FUZZ_SEED", 0) << 40;
    nowhere = must(fopen("/dev/null", "w"));
    const struct CMUnitTest tests[] = {cmocka_unit_test(shapes_are_valid_or_refused),
                                       cmocka_unit_test(results_are_whole_json_or_refused)};
    int failures = cmocka_run_group_tests(tests, nullptr, nullptr);
    fclose(nowhere);
    return failures;
}
