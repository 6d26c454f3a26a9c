/* The result of one case on one backend. */
#ifndef HARNESS_REPORT_RECORD_H
#define HARNESS_REPORT_RECORD_H

#include "harness/run/statistics.h"
#include "harness/run/stopwatch.h"

typedef struct {
    bench_case item;
    const char *backend;
    mmb_device device;
    unsigned traits;
    int threads;          /* 0 unless the backend is threaded */
    bool default_threads; /* so they are no part of its name */
    verdict verdict;

    /* The rest holds only if the verdict has a time. */
    char kernel[192];
    accuracy error;
    series times;
    summary statistics;
    double first_call_ns;
    int64_t calls_per_sample;
    timer_kind timer;
    bool cold;
    const char *baseline; /* NULL if there is nothing to compare with */
    double speedup;
} record;

static inline double record_gflops(const record *r) {
    return case_flops(&r->item) / r->statistics.median;
}

static inline case_name record_suffix(const record *r) {
    return option_suffix(&r->item, r->default_threads ? 0 : r->threads);
}

/* Gives each record of one case its speed-up over the backend `named`. Without a name, that is the
 * fastest vendor library on its device, or else the first backend. */
void set_speedups(record *records, size_t count, const char *named);

#endif
