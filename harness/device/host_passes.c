#include "harness/device/host_passes.h"

#include "harness/device/machine.h"
#include "harness/support.h"

#include <omp.h>

/* A span this long stays in cache while the spans beside it are walked. */
enum { SPAN_LENGTH = 8192, ELEMENTS_FOR_A_THREAD = 1 << 18 };

int64_t host_parts(int64_t lines, int64_t length) { return ceil_div(length, SPAN_LENGTH); }

MMB_INLINE void run_spans(const pass *p, int64_t first, int64_t end) {
    int64_t length = ceil_div(p->length, p->parts);
    span s = {.line = first % p->lines, .part = first / p->lines, .step = 1};
    for (int64_t i = first; i < end; i++) {
        s.first = s.part * length;
        s.end = min64(s.first + length, p->length);
        run_span(p, s);
        if (++s.line == p->lines)
            s.line = 0, s.part++;
    }
}

/* Each of the steps below turns fields of the pass into constants, so that the compiler makes one
 * vector loop without branches for every common combination. */

MMB_INLINE bool run_if(pass p, pass_kind kind, pattern_kind data, int64_t first, int64_t end) {
    bool reads_pattern = kind == PASS_FILL || kind == PASS_MATCH || kind == PASS_WEIGH;
    if (p.kind != kind || (reads_pattern && p.data.kind != data))
        return false;
    p.kind = kind;
    p.data.kind = data;
    p.data.whole = false;
    p.data.spike = p.data.spread = 0;
    run_spans(&p, first, end);
    return true;
}

MMB_INLINE bool run_each_pattern(pass p, pass_kind kind, int64_t first, int64_t end) {
    return run_if(p, kind, PATTERN_CONSTANT, first, end) ||
           run_if(p, kind, PATTERN_UNIFORM, first, end) ||
           run_if(p, kind, PATTERN_INTEGERS, first, end) ||
           run_if(p, kind, PATTERN_MANTISSAS, first, end) ||
           run_if(p, kind, PATTERN_ONE_HOT, first, end);
}

MMB_INLINE bool run_as(pass p, mmb_dtype dtype, bool down, int64_t first, int64_t end) {
#ifdef __SANITIZE_ADDRESS__
    return false; /* instrumenting every copy would take minutes */
#endif
    if (p.target.dtype != dtype || p.down != down || p.data.whole || p.data.spike || p.data.spread)
        return false;
    p.target.dtype = dtype;
    p.down = down;
    if (p.kind == PASS_DOTS && p.a.dtype == dtype) {
        p.a.dtype = dtype;
        return run_if(p, PASS_DOTS, p.data.kind, first, end);
    }
    return run_each_pattern(p, PASS_FILL, first, end) ||
           run_each_pattern(p, PASS_MATCH, first, end) ||
           run_if(p, PASS_WEIGH, PATTERN_INTEGERS, first, end) ||
           run_if(p, PASS_WEIGH_C, PATTERN_CONSTANT, first, end) ||
           run_if(p, PASS_FINITE, PATTERN_CONSTANT, first, end) ||
           run_if(p, PASS_PRODUCTS, PATTERN_CONSTANT, first, end);
}

/* As one function, these take twice as long to compile. */
#define SPECIALISED(name, dtype, down)                                              \
    FOR_EACH_HOST_ISA static bool name(const pass *p, int64_t first, int64_t end) { \
        return run_as(*p, dtype, down, first, end);                                 \
    }
SPECIALISED(run_f32_rows, MMB_F32, false)
SPECIALISED(run_f32_columns, MMB_F32, true)
SPECIALISED(run_f64_rows, MMB_F64, false)
SPECIALISED(run_f64_columns, MMB_F64, true)

FOR_EACH_HOST_ISA static void run_share(const pass *p, int64_t first, int64_t end) {
    if (!run_f32_rows(p, first, end) && !run_f32_columns(p, first, end) &&
        !run_f64_rows(p, first, end) && !run_f64_columns(p, first, end))
        run_spans(p, first, end);
}

static bool threads_awake;

void note_host_threads(int threads) { threads_awake |= threads > 1; }

void rest_host_threads(void) {
    if (threads_awake)
        omp_pause_resource_all(omp_pause_soft);
    threads_awake = false;
}

void run_host_pass(const pass *p) {
    int64_t spans = p->lines * p->parts;
    /* All CPUs or one: libgomp starts its threads anew whenever a team's size changes. */
    int threads =
        !p->alone && p->lines * p->length > INT64_C(2) * ELEMENTS_FOR_A_THREAD ? usable_cpus() : 1;
    note_host_threads(threads);
#pragma omp parallel for num_threads(threads) if (threads > 1)
    for (int share = 0; share < threads; share++)
        run_share(p, spans * share / threads, spans * (share + 1) / threads);
}
