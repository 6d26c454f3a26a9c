/* The result of one case on one backend. */
#ifndef HARNESS_REPORT_RECORD_H
#define HARNESS_REPORT_RECORD_H

#include "harness/run/roofline.h"
#include "harness/run/statistics.h"
#include "harness/run/stopwatch.h"
#include "harness/run/timeline.h"

typedef struct {
    bench_case item;
    int64_t calls;    /* how often a --shapes-file has the case; 0 if none counts */
    const char *name; /* of its row there, or nullptr */
    const char *backend;
    mmb_device device;
    unsigned traits;
    int threads;          /* 0 unless the backend is threaded */
    bool default_threads; /* so they are no part of its name */
    transfer_kind transfer;
    verdict verdict;

    /* The rest holds only if the verdict has a time. */
    char kernel[192];
    accuracy error;
    series times;
    summary statistics;
    timeline course; /* of a long run */
    roofline roof;
    double first_call_ns, burst_ns; /* 0 without a burst */
    double check_ns;
    double parts_ns[PART_COUNT]; /* medians, with a transfer */
    vitals gpu;
    double joules;   /* of one call; 0 where it is not known */
    bool shared_gpu; /* with another process */
    int64_t calls_per_sample;
    timer_kind timer;
    bool cold;
    const char *baseline; /* nullptr if there is nothing to compare with */
    double speedup;
} record;

static inline double record_gflops(const record *r) {
    return case_flops(&r->item) / r->statistics.median;
}

static inline double record_gflop_per_joule(const record *r) {
    return 1e-9 * case_flops(&r->item) / r->joules;
}

/* Half the width of the median's interval, over the median. */
static inline double record_spread(const record *r) {
    return (r->statistics.high - r->statistics.low) / 2 / r->statistics.median;
}

/* Its share of the best rate that the device could reach. */
static inline double roofline_share(const record *r) {
    return r->roof.floors_ns[bound_of(&r->roof)] / r->statistics.median;
}

/* Orders the results of one backend on one case. */
static inline int compare_ways(const record *x, const record *y) {
    int order = (x->default_threads ? 0 : x->threads) - (y->default_threads ? 0 : y->threads);
    return order ? order : (int)x->transfer - (int)y->transfer;
}

static inline void free_record(record *r) {
    free_series(&r->times);
    free_timeline(&r->course);
}

static inline case_name record_suffix(const record *r) {
    case_name name = option_suffix(&r->item, r->default_threads ? 0 : r->threads);
    if (r->transfer)
        APPEND(name.text, ",transfer=%s", transfer_names[r->transfer]);
    return name;
}

/* The backend as people read it: marked if it is emulated, with a thread count or a transfer that
 * was asked for. */
typedef struct {
    char text[96];
} backend_title;
backend_title title_of(const record *r);
backend_title title_without_transfer(const record *r);

/* Gives each record of one case its speed-up over the backend `named`. Without a name, that is the
 * fastest vendor library on its device, or else the first backend. */
void set_speedups(record *records, size_t count, const char *named);

#endif
