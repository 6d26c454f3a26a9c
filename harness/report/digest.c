#include "harness/report/digest.h"

#include "harness/dtype.h"
#include "harness/report/text.h"

#include <stdlib.h>

static extreme extreme_of(const record *r, double value) {
    extreme one = {value};
    SET_TEXT(one.name, "%s%s %s", shape_name(&r->item).text, option_suffix(&r->item, 0).text,
             dtypes[r->item.dtype].name);
    return one;
}

static bool keep_highest(extreme *highest, const record *r, double value) {
    bool higher = value > highest->value;
    if (higher)
        *highest = extreme_of(r, value);
    return higher;
}

static standing *standing_of(digest *d, const record *r) {
    backend_title title = title_of(r);
    for (standing *s = d->backends; s < d->backends + d->count; s++)
        if (strcmp(s->title.text, title.text) == 0)
            return s;
    d->backends = grow(d->backends, d->count, sizeof *d->backends);
    d->backends[d->count] = (standing){title, .only_baseline = true};
    return &d->backends[d->count++];
}

static void add_times(digest *d, standing *s, const record *r) {
    const double median = r->statistics.median, noticeable_ns = 1e7;
    if (r->baseline) {
        s->ratios++;
        s->log_ratios += log(r->speedup);
        s->only_baseline &= strcmp(r->baseline, r->backend) == 0;
        keep_highest(&s->worst, r, 1 / r->speedup);
    }
    if (r->first_call_ns > fmax(noticeable_ns, 10 * median))
        keep_highest(&s->first_call, r, 1e-9 * r->first_call_ns);
    if (r->burst_ns)
        keep_highest(&s->burst, r, median / r->burst_ns);
    if (r->joules)
        keep_highest(&s->thrift, r, record_gflop_per_joule(r));
    s->shared += r->shared_gpu;
    s->throttled += r->gpu.sums.throttles != 0;
    s->throttles |= r->gpu.sums.throttles;
    s->costed += r->calls > 0;
    s->call_seconds += 1e-9 * median * (double)r->calls;
    if (!r->statistics.settled && record_spread(r) > 0.01) {
        d->unsettled++;
        if (keep_highest(&d->widest, r, record_spread(r)))
            APPEND(d->widest.name, " on %s", s->title.text);
    }
}

/* The baseline stands for what the user's program calls now. */
static void rank_calls(digest *d, const record *records, size_t count) {
    const record *usual = nullptr;
    for (const record *r = records + count; r-- > records;)
        if (has_time(r->verdict.status) &&
            (!usual || !r->baseline || strcmp(r->baseline, r->backend) == 0))
            usual = r;
    d->imported += records->calls > 0;
    if (!usual || !usual->calls)
        return;
    double seconds = 1e-9 * usual->statistics.median * (double)usual->calls;
    d->call_seconds += seconds;
    extreme *place = &d->costliest[RANKED_CALLS - 1];
    if (!keep_highest(place, usual, seconds))
        return;
    APPEND(place->name, " on %s, %.0f call%s%s%.100s", title_of(usual).text, (double)usual->calls,
           usual->calls == 1 ? "" : "s", usual->name ? ": " : "", usual->name ? usual->name : "");
    for (; place > d->costliest && place[-1].value < place->value; place--) {
        extreme lower = place[-1];
        place[-1] = *place;
        *place = lower;
    }
}

void add_to_digest(digest *d, const record *records, size_t count) {
    for (const record *r = records; r < records + count; r++) {
        standing *s = standing_of(d, r);
        d->outcomes[r->verdict.status]++;
        s->outcomes[r->verdict.status]++;
        if (has_time(r->verdict.status))
            add_times(d, s, r);
        else if (is_failure(r->verdict.status))
            keep_highest(&s->first_failure, r, 1);
    }
    rank_calls(d, records, count);
    add_to_crossovers(&d->crossovers, records, count);
}

bool has_failures(const digest *d) {
    bool found = false;
    for (status outcome = 0; outcome < STATUS_COUNT; outcome++)
        found |= is_failure(outcome) && d->outcomes[outcome];
    return found;
}

static void print_standing(FILE *out, const digest *d, const standing *s, int column) {
    char text[2048] = "";
    for (status outcome = 0; outcome < STATUS_COUNT; outcome++)
        if (s->outcomes[outcome])
            APPEND(text, "%s%zu %s", *text ? ", " : "", s->outcomes[outcome],
                   status_names[outcome]);
    if (s->ratios && s->only_baseline)
        APPEND(text, "; the baseline");
    else if (s->ratios)
        APPEND(text, "; geometric mean %s, worst %s on %s",
               as_ratio(exp(s->log_ratios / (double)s->ratios)).text,
               as_ratio(1 / s->worst.value).text, s->worst.name);
    if (s->first_failure.value)
        APPEND(text, "; the first to fail was %s", s->first_failure.name);
    if (s->first_call.value)
        APPEND(text, "; its first call took %s on %s", as_seconds(s->first_call.value).text,
               s->first_call.name);
    if (s->burst.value)
        APPEND(text, "; it started %s as fast on %s", as_ratio(s->burst.value).text, s->burst.name);
    if (s->thrift.value)
        APPEND(text, "; up to %.3g GFLOP/J, on %s", s->thrift.value, s->thrift.name);
    if (s->shared)
        APPEND(text, "; %zu on a GPU that another process was using", s->shared);
    if (s->throttled)
        APPEND(text, "; %zu throttled by", s->throttled);
    for (int bit = 0; bit < THROTTLE_BITS; bit++)
        if (s->throttles >> bit & 1)
            APPEND(text, " %s%s", throttle_names[bit], s->throttles >> bit > 1 ? "," : "");
    if (s->costed && s->costed == d->imported)
        APPEND(text, "; %s for all the calls", as_seconds(s->call_seconds).text);
    int padding = column - 1 - text_width(s->title.text);
    fprintf(out, "%s:%s%*s", s->title.text, padding > 0 ? "" : "\n", padding > 0 ? padding : column,
            "");
    print_wrapped(out, text, column);
}

void print_digest(FILE *out, const digest *d) {
    enum { WIDEST_TITLE = 20 };
    int column = 0;
    for (size_t i = 0; i < d->count; i++)
        column = (int)min64(WIDEST_TITLE, max64(column, text_width(d->backends[i].title.text) + 2));
    fputs(d->count ? "\n" : "", out);
    for (size_t i = 0; i < d->count; i++)
        print_standing(out, d, &d->backends[i], column);
    print_crossovers(out, &d->crossovers);
    if (d->call_seconds && d->imported > 1) {
        fputs("\nThe calls, by their share of the time:\n", out);
        for (const extreme *one = d->costliest; one < d->costliest + RANKED_CALLS && one->value;
             one++)
            print_wrapped(out, one->name,
                          fprintf(out, "%5.1f%%  ", 100 * one->value / d->call_seconds));
    }
    fflush(out);
}

void warn_of_unsettled(const digest *d) {
    if (d->unsettled)
        note("warning: %zu result%s did not settle to 1%% (+/-%.1f%% for %s); stop other programs, "
             "or "
             "sample for longer with --time",
             d->unsettled, d->unsettled == 1 ? "" : "s", 100 * d->widest.value, d->widest.name);
}

void free_digest(digest *d) {
    free(d->backends);
    free_crossovers(&d->crossovers);
}
