#include "harness/report/decode.h"

#include "harness/dtype.h"

static bool read_count(const cJSON *value, double least, int64_t *count) {
    double number = cJSON_GetNumberValue(value);
    bool valid = number >= least && number <= 0x1p53 && number == floor(number);
    *count = valid ? (int64_t)number : 0;
    return valid;
}

/* -1 if it is not among the names. */
static int choice_at(const cJSON *fields, const char *key, const char *const *names, int count) {
    const char *text = text_at(fields, key);
    for (int i = 0; i < count; i++)
        if (strcmp(text, names[i]) == 0)
            return i;
    return -1;
}

const cJSON *saved_pad(const cJSON *fields, int operand_index) {
    const cJSON *pads = member(fields, "pads");
    return pads ? cJSON_GetArrayItem(pads, operand_index) : member(fields, "pad");
}

static bool decode_case(const cJSON *fields, bench_case *item) {
    bool valid = true;
    for (int i = 0; i < 3; i++)
        valid &= read_count(saved_pad(fields, i), 0, &item->pads[i]);
    int transposes = choice_at(fields, "trans", trans_names, COUNT(trans_names) - 1),
        layout = choice_at(fields, "layout", layout_names, COUNT(layout_names) - 1),
        fill = choice_at(fields, "fill", fill_names, FILL_COUNT);
    item->trans_a = transposes & TRANS_A;
    item->trans_b = transposes & TRANS_B;
    item->column_major = layout;
    item->fill = (fill_kind)max64(0, fill);
    item->alpha = number_at(fields, "alpha");
    item->beta = number_at(fields, "beta");
    return valid && transposes >= 0 && layout >= 0 && fill >= 0 && isfinite(item->alpha) &&
           isfinite(item->beta) && read_count(member(fields, "m"), 1, &item->m) &&
           read_count(member(fields, "n"), 1, &item->n) &&
           read_count(member(fields, "k"), 1, &item->k) &&
           read_count(member(fields, "batch"), 1, &item->batch) &&
           dtype_named(text_at(fields, "dtype"), &item->dtype) &&
           dtype_named(text_at(fields, "out_dtype"), &item->out_dtype);
}

static double figure_or_zero(const cJSON *fields, const char *path) {
    double value = number_at(fields, path);
    return isfinite(value) && value > 0 ? value : 0;
}

static char *copy_of(const char *text) { return *text ? must(strdup(text)) : nullptr; }

static void decode_vitals(const cJSON *gpu, record *r) {
    const cJSON *throttles = member(gpu, "throttles");
    for (const cJSON *one = throttles ? throttles->child : nullptr; one; one = one->next)
        for (int bit = 0; bit < THROTTLE_BITS && cJSON_IsString(one); bit++)
            if (throttle_names[bit] && strcmp(one->valuestring, throttle_names[bit]) == 0)
                r->gpu.sums.throttles |= 1U << bit;
    r->joules = figure_or_zero(gpu, "joules");
    r->shared_gpu = cJSON_IsTrue(member(gpu, "shared"));
}

static bool decode_times(const cJSON *fields, record *r) {
    const cJSON *interval = member(fields, "ci_ns"),
                *floors = member_at(fields, "roofline.floors_ns");
    summary *s = &r->statistics;
    s->median = number_at(fields, "median_ns");
    s->low = cJSON_GetNumberValue(cJSON_GetArrayItem(interval, 0));
    s->high = cJSON_GetNumberValue(cJSON_GetArrayItem(interval, 1));
    s->settled = cJSON_IsTrue(member(fields, "settled"));
    r->times.count = (size_t)cJSON_GetArraySize(member(fields, "samples_ns"));
    r->timer = (timer_kind)max64(0, choice_at(fields, "timer", timer_names, TIMER_COUNT));
    r->first_call_ns = figure_or_zero(fields, "first_call_ns");
    r->burst_ns = figure_or_zero(fields, "burst_ns");
    r->error.rms = number_at(fields, "error.rms");
    r->speedup = figure_or_zero(fields, "speedup");
    r->baseline = r->speedup ? copy_of(text_at(fields, "baseline")) : nullptr;
    for (bound kind = 0; kind < BOUND_COUNT; kind++)
        r->roof.floors_ns[kind] = figure_or_zero(floors, bound_names[kind]);
    for (int part = 0; r->transfer && part < PART_COUNT; part++)
        if (!(r->parts_ns[part] = figure_or_zero(member(fields, "parts_ns"), part_names[part])))
            return false;
    decode_vitals(member(fields, "gpu"), r);
    return s->low > 0 && s->low <= s->median && s->median <= s->high && isfinite(s->high);
}

const char *decode_fields(const cJSON *fields, record *r) {
    int outcome = choice_at(fields, "status", status_names, STATUS_COUNT);
    int transfer = member(fields, "transfer")
                       ? choice_at(fields, "transfer", transfer_names, TRANSFER_COUNT)
                       : TRANSFER_NONE;
    if (outcome < 0 || transfer < 0 || !decode_case(fields, &r->item))
        return "does not say which case it is, or how that went";
    r->verdict.status = (status)outcome;
    r->transfer = (transfer_kind)transfer;
    r->threads = (int)fmin(INT32_MAX, figure_or_zero(fields, "threads"));
    read_count(member(fields, "calls"), 0, &r->calls);
    r->name = copy_of(text_at(fields, "name"));
    if (has_time(r->verdict.status))
        return decode_times(fields, r) ? nullptr : "has no valid times";
    SET_TEXT(r->verdict.reason, "%s", text_at(fields, "reason"));
    return nullptr;
}

void decode_backend(const cJSON *about, record *r) {
    r->backend = text_at(about, "backend");
    r->device = strcmp(text_at(about, "device"), "gpu") == 0 ? MMB_GPU : MMB_CPU;
    r->traits = (cJSON_IsTrue(member(about, "vendor")) ? MMB_VENDOR : 0) |
                (cJSON_IsTrue(member(about, "emulated")) ? MMB_EMULATED : 0);
    r->default_threads = r->threads == number_at(about, "machine.cpu.usable_cpus");
}
