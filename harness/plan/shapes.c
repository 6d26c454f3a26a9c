#include "harness/plan/shapes.h"

#include "harness/support.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const struct {
    const char *name, *items;
} named_lists[] = {
    {"square", "32,64,128,256,384,512,768,1024,1536,2048,3072,4096,6144,8192"},
    {"skinny", "1x4096x4096,4x4096x4096,16x4096x4096,64x4096x4096,4096x1x4096,4096x16x4096,"
               "4096x4096x1,4096x4096x16,485776x16x120,16x485776x120,1048576x4x4,1x1x4194304,"
               "8x8x524288,32x32x65536"},
    {"ragged", "33,127,255,257,511,769,1000,1023,1025,2049,33x1999x517,1999x33x517,"
               "1531x1277x61,6x3x1000003,200003x11x90"},
    /* Llama 3 8B: the fused QKV projection, the attention output, the fused gate and up
     * projections, the down projection and the vocabulary head. */
    {"llm", "1x6144x4096,1x4096x4096,1x28672x4096,1x4096x14336,1x128256x4096,"
            "16x6144x4096,16x4096x4096,16x28672x4096,16x4096x14336,16x128256x4096,"
            "2048x6144x4096,2048x4096x4096,2048x28672x4096,2048x4096x14336,2048x128256x4096"},
};

typedef struct {
    int64_t first, last, step; /* a step of 0 doubles */
} range;

typedef struct {
    const char *at;
    bool failed;
} cursor;

static char complaint[256];

/* The first complaint stands, so that parsing can go on without a check after each step. */
#define COMPLAIN(input, ...) \
    ((input)->failed ? (void)0 : ((input)->failed = true, SET_TEXT(complaint, __VA_ARGS__)))

static void skip_spaces(cursor *input) {
    static const char no_break_space[] = "\xc2\xa0";
    for (;; input->at++) {
        if (strncmp(input->at, no_break_space, 2) == 0)
            input->at++;
        else if (!isspace((unsigned char)*input->at))
            return;
    }
}

static bool take(cursor *input, const char *token) {
    skip_spaces(input);
    if (strncasecmp(input->at, token, strlen(token)) != 0)
        return false;
    input->at += strlen(token);
    return true;
}

static int64_t take_digits(cursor *input) {
    skip_spaces(input);
    if (!isdigit((unsigned char)*input->at)) {
        if (*input->at == '-')
            COMPLAIN(input, "sizes cannot be negative");
        else if (*input->at)
            COMPLAIN(input, "expected a number at '%.20s'", input->at);
        else
            COMPLAIN(input, "a number is missing at the end");
        return 1;
    }
    char *end;
    int64_t value = strtoll(input->at, &end, 10);
    input->at = end;
    return min64(value, INT64_C(1) << 40);
}

static int64_t take_size(cursor *input, const char *what) {
    int64_t size = take_digits(input);
    if (take(input, "k"))
        size *= 1024;
    if (size < 1)
        COMPLAIN(input, "a %s must be at least 1", what);
    if (size > INT32_MAX)
        COMPLAIN(input, "a %s can be at most %" PRId32, what, INT32_MAX);
    return size;
}

static range take_range(cursor *input) {
    range sizes = {};
    sizes.first = sizes.last = take_size(input, "dimension");
    if (take(input, "..")) {
        sizes.last = take_size(input, "dimension");
        if (take(input, "+"))
            sizes.step = take_size(input, "step");
        if (sizes.last < sizes.first)
            COMPLAIN(input, "a range goes from the smaller size to the larger");
    }
    return sizes;
}

static void expect_end(cursor *input, const char *forms) {
    skip_spaces(input);
    if (*input->at)
        COMPLAIN(input, "unexpected '%.20s'; write %s", input->at, forms);
}

static int64_t next_size(range sizes, int64_t size) {
    return size + (sizes.step ? sizes.step : size);
}

static double range_length(range sizes) {
    int64_t length = 0;
    if (sizes.step)
        length = (sizes.last - sizes.first) / sizes.step + 1;
    else
        for (int64_t size = sizes.first; size <= sizes.last; size *= 2)
            length++;
    return (double)length;
}

static void expand_sizes(cursor *input, shape_sink *sink, void *context) {
    const range once = {1, 1, 0};
    range given[3] = {once, once, once};
    int count = 0;
    do
        given[count++] = take_range(input);
    while (count < 3 && (take(input, "x") || take(input, "\xc3\x97")));
    expect_end(input, "MxNxK, MxN or N, with commas between shapes");
    if (input->failed)
        return;
    double total = range_length(given[0]) * range_length(given[1]) * range_length(given[2]);
    if (total > MAX_CASES) {
        COMPLAIN(input, "that is %.0f shapes, and a sweep holds at most %d cases", total,
                 MAX_CASES);
        return;
    }
    for (int64_t m = given[0].first; m <= given[0].last; m = next_size(given[0], m)) {
        for (int64_t j = given[1].first; j <= given[1].last; j = next_size(given[1], j)) {
            int64_t n = count > 1 ? j : m;
            for (int64_t k = given[2].first; k <= given[2].last; k = next_size(given[2], k))
                sink((shape){m, n, count > 2 ? k : n, false}, context);
        }
    }
}

static void expand_work(cursor *input, shape_sink *sink, void *context) {
    enum { LARGEST_EXPONENT = 30, USUAL_LAST = 10 };
    int64_t work = take_digits(input), first = 0, last = min64(USUAL_LAST, work / 2);
    if (take(input, ":")) {
        first = last = take_digits(input);
        if (take(input, ".."))
            last = take_digits(input);
    }
    expect_end(input, "workW or workW:FIRST..LAST");
    if (work > INT64_C(3) * LARGEST_EXPONENT)
        COMPLAIN(input, "W can be at most %d", 3 * LARGEST_EXPONENT);
    if (last < first)
        COMPLAIN(input, "a range goes from the smaller exponent to the larger");
    if (2 * last > work)
        COMPLAIN(input, "K = 2^(%" PRId64 "-2x) must be at least 1, so x can be at most %" PRId64,
                 work, work / 2);
    if (last > LARGEST_EXPONENT || work - 2 * first > LARGEST_EXPONENT)
        COMPLAIN(input,
                 "a dimension can be at most %" PRId32 ", so x must be from %" PRId64
                 " to %" PRId64,
                 INT32_MAX, max64(0, ceil_div(work - LARGEST_EXPONENT, 2)),
                 min64(work / 2, LARGEST_EXPONENT));
    for (int64_t x = first; x <= last && !input->failed; x++)
        sink((shape){INT64_C(1) << x, INT64_C(1) << x, INT64_C(1) << (work - 2 * x), true},
             context);
}

static void expand_list(cursor *input, shape_sink *sink, void *context) {
    for (size_t i = 0; i < COUNT(named_lists); i++) {
        if (strcasecmp(input->at, named_lists[i].name) != 0)
            continue;
        char *items = new_text("%s", named_lists[i].items), *rest = items;
        for (const char *item; (item = next_item(&rest, ","));)
            expand_sizes(&(cursor){item, false}, sink, context);
        free(items);
        return;
    }
    COMPLAIN(input, "the named lists are square, skinny, ragged, llm and workW, such as work25");
}

const char *expand_shapes(const char *item, shape_sink *sink, void *context) {
    cursor input = {item, false};
    if (take(&input, "work"))
        expand_work(&input, sink, context);
    else if (isalpha((unsigned char)*input.at))
        expand_list(&input, sink, context);
    else
        expand_sizes(&input, sink, context);
    return input.failed ? complaint : nullptr;
}
