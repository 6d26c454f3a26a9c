/* A backend with one chosen fault, or one chosen order of summing, for the CPU and the GPU. It is
 * compiled once and copied; each copy behaves as its file name says. */
#ifndef TESTS_PLUGINS_FAULTY_H
#define TESTS_PLUGINS_FAULTY_H

#include <dlfcn.h>
#include <mmbench.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* clang-format off */
#define BEHAVIOURS(X) \
    X(sequential) X(reversed) X(split_k) X(truncating) X(chatty) X(slow_start) X(one_element) \
    X(last_element) X(dropped_term) X(doubled_term) X(dropped_tail) X(unwritten_edge) \
    X(makes_nan) X(reads_c) X(ignores_alpha) X(ignores_beta) X(ignores_trans_a) \
    X(ignores_trans_b) X(ignores_pad) X(inputs_tf32) X(inputs_bf16) X(inputs_f32) X(sums_tf32) \
    X(sums_bf16) X(sums_f16) X(sums_f32) X(writes_past_c) X(writes_before_c) X(writes_padding) \
    X(writes_a) X(writes_b) X(goes_stale) X(races) \
    X(writes_a_once) X(needs_nan) X(writes_next_row) X(segfault) X(illegal_access) X(hangs) X(exits) \
    X(reports_error) X(other_stream) X(legacy_stream) X(synchronises) X(synchronises_or_exits)
/* clang-format on */

#define AS_CONSTANT(name) name,
#define AS_TEXT(name) "/" #name ".so",
typedef enum { BEHAVIOURS(AS_CONSTANT) BEHAVIOUR_COUNT } behaviour;

static behaviour own;
static int calls;

static const char *find_behaviour(mmb_library *library) {
    static const char *const files[] = {BEHAVIOURS(AS_TEXT)};
    Dl_info self;
    dladdr(&own, &self);
    for (int i = 0; i < BEHAVIOUR_COUNT; i++) {
        own = (behaviour)i;
        if (strstr(self.dli_fname, files[i]))
            return NULL;
    }
    return "its file name is no behaviour";
}

/* What happens on the host at the start of each call. Sets how this call multiplies. */
static const char *begin_call(behaviour *now) {
    *now = own == goes_stale && ++calls <= 10 ? sequential : own;
    if (own == writes_a_once)
        *now = ++calls == 12 ? writes_a : sequential;
    if (own == races)
        *now = ++calls % 2 ? one_element : last_element;
    if (own == chatty)
        puts("{\"chatter\": \"from the backend\"");
    if (own == slow_start && !calls++)
        usleep(300000);
    if (own == segfault)
        *(volatile int *)(uintptr_t)calls = 1; // NOLINT: the fault under test
    while (own == hangs)
        sleep(1);
    if (own == exits)
        exit(0);
    return own == reports_error ? "the flux ran out" : NULL;
}

MMB_INLINE double to_bits(double value, int bits, bool truncate) {
    int exponent;
    double whole = ldexp(frexp(value, &exponent), bits);
    return ldexp(truncate ? trunc(whole) : rint(whole), exponent - bits);
}

MMB_INLINE double add(behaviour how, mmb_dtype dtype, double sum, double term) {
    int bits = how == sums_tf32 || how == sums_f16 ? 11 : how == sums_bf16 ? 8 : 0;
    if (bits || (how == truncating && dtype != MMB_F64 && dtype != MMB_I8))
        return to_bits(sum + term, bits ? bits : 24, !bits);
    return (dtype == MMB_F64 && how != sums_f32) || dtype == MMB_I8 ? sum + term
                                                                    : (float)(sum + term);
}

/* The terms first, first + step, ... of one element. */
MMB_INLINE double partial_sum(behaviour how, const mmb_call *call, int64_t element, int64_t first,
                              int64_t step) {
    mmb_problem p = call->problem;
    int64_t batch = element / p.n / p.m, i = element / p.n % p.m, j = element % p.n;
    if (how == ignores_trans_a && p.trans_a)
        p.trans_a = false, p.lda = p.k;
    if (how == ignores_trans_b && p.trans_b)
        p.trans_b = false, p.ldb = p.n;
    if (how == ignores_pad)
        p.lda = p.trans_a ? p.m : p.k;
    int input_bits = how == inputs_tf32 ? 11 : how == inputs_bf16 ? 8 : how == inputs_f32 ? 24 : 0;
    double sum = 0;
    for (int64_t turn = first; turn < p.k - (how == dropped_tail ? 8 : 0); turn += step) {
        int64_t k = how == reversed ? p.k - 1 - turn : turn;
        double a = mmb_load(p.dtype, call->a, mmb_index_a(&p, batch, i, k));
        double b = mmb_load(p.dtype, call->b, mmb_index_b(&p, batch, k, j));
        double term =
            input_bits ? to_bits(a, input_bits, false) * to_bits(b, input_bits, false) : a * b;
        if (k == p.k / 3)
            term *= how == dropped_term ? 0 : how == doubled_term ? 2 : 1;
        sum = add(how, p.dtype, sum, term);
    }
    return sum;
}

MMB_INLINE void trespass(behaviour how, const mmb_call *call) {
    const mmb_problem *p = &call->problem;
    if (how == writes_past_c || how == writes_before_c || how == writes_padding)
        mmb_store(p->out_dtype, call->c,
                  how == writes_past_c    ? p->batch * p->stride_c
                  : how == writes_padding ? p->n
                                          : -1,
                  0);
    if (how == writes_next_row)
        mmb_store(p->out_dtype, call->c, p->batch * p->stride_c + p->n - 1, 0);
    if (how == writes_a || how == writes_b)
        mmb_store(p->dtype, (void *)(how == writes_a ? call->a : call->b), 5, 77);
    if (how == illegal_access)
        mmb_store(p->dtype, (void *)8, 0, 0);
}

MMB_INLINE void store_element(behaviour how, const mmb_call *call, int64_t element, double sum) {
    const mmb_problem *p = &call->problem;
    int64_t count = p->batch * p->m * p->n, j = element % p->n;
    int64_t at = mmb_index_c(p, element / p->n / p->m, element / p->n % p->m, j);
    double old = p->beta != 0 || how == reads_c ? mmb_load(p->out_dtype, call->c, at) : 0;
    double result =
        (how == ignores_alpha ? 1 : p->alpha) * sum + (how == ignores_beta ? 0 : p->beta) * old;
    if ((how == one_element && element == count / 3) ||
        (how == last_element && element == count - 1))
        result += 1;
    if (how == makes_nan && element == count / 3)
        result = NAN;
    if (how == needs_nan && !isnan(mmb_load(p->out_dtype, call->c, at)))
        return;
    if (how != goes_stale && !(how == unwritten_edge && j == p->n - 1))
        mmb_store(p->out_dtype, call->c, at,
                  p->dtype == MMB_I8 ? (int32_t)(int64_t)result : result);
    if (element == count - 1)
        trespass(how, call);
}

#define FAULTY_PLUGIN                                                         \
    MMB_PLUGIN(.dtypes = MMB_TYPE(MMB_I32) - 1, .features = MMB_ALL_FEATURES, \
               .open = find_behaviour, .multiply = multiply)

#endif
