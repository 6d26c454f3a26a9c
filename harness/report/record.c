#include "harness/report/record.h"

backend_title title_without_transfer(const record *r) {
    backend_title title;
    SET_TEXT(title.text, "%s%s", r->backend, r->traits & MMB_EMULATED ? "*" : "");
    if (r->threads && !r->default_threads)
        APPEND(title.text, " %dt", r->threads);
    blank_controls(title.text); /* a saved name may hold anything */
    return title;
}

backend_title title_of(const record *r) {
    backend_title title = title_without_transfer(r);
    if (r->transfer)
        APPEND(title.text, " %s", transfer_names[r->transfer]);
    return title;
}

static bool is_vendor_beside(const record *candidate, const record *r) {
    return candidate->traits & MMB_VENDOR && candidate->device == r->device;
}

static const record *baseline_of(const record *r, const record *records, size_t count,
                                 const char *named) {
    bool has_vendor = false;
    for (size_t i = 0; i < count; i++)
        has_vendor |= is_vendor_beside(&records[i], r);
    if (!named && !has_vendor)
        named = records[0].backend;
    const record *best = nullptr;
    for (const record *other = records; other < records + count; other++) {
        bool wanted = named ? strcmp(other->backend, named) == 0 : is_vendor_beside(other, r);
        bool same_threads = !r->threads || !other->threads || r->threads == other->threads;
        bool same_transfer = r->device != other->device || r->transfer == other->transfer;
        if (wanted && same_threads && same_transfer && has_time(other->verdict.status) &&
            (!best || other->statistics.median < best->statistics.median))
            best = other;
    }
    return best;
}

void set_speedups(record *records, size_t count, const char *named) {
    for (record *r = records; r < records + count; r++) {
        const record *baseline =
            has_time(r->verdict.status) ? baseline_of(r, records, count, named) : nullptr;
        r->baseline = baseline ? baseline->backend : nullptr;
        r->speedup = baseline ? baseline->statistics.median / r->statistics.median : NAN;
    }
}
