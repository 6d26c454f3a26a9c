#include "harness/report/json.h"

#include "harness/dtype.h"
#include "harness/report/text.h"

#include <stdlib.h>

cJSON *published(const char *text) {
    char *safe = publishable(text);
    cJSON *value = cJSON_CreateString(safe);
    free(safe);
    return value;
}

void add_published(cJSON *object, const char *key, const char *text) {
    cJSON_AddItemToObject(object, key, published(text));
}

/* Six digits are more than any measurement here has. What is not known is left out. */
static cJSON *figure(double value) {
    char digits[32];
    SET_TEXT(digits, "%.6g", value);
    return isfinite(value) ? cJSON_CreateRaw(digits) : cJSON_CreateNull();
}

static void add_figure(cJSON *object, const char *key, double value) {
    if (isfinite(value))
        cJSON_AddItemToObject(object, key, figure(value));
}

void set_calls(cJSON *fields, int64_t calls, const char *name) {
    cJSON_DeleteItemFromObjectCaseSensitive(fields, "calls");
    cJSON_DeleteItemFromObjectCaseSensitive(fields, "name");
    if (calls)
        cJSON_AddNumberToObject(fields, "calls", (double)calls);
    if (name)
        add_published(fields, "name", name);
}

static cJSON *case_fields(const record *r) {
    const bench_case *item = &r->item;
    cJSON *fields = cJSON_CreateObject();
    cJSON_AddNumberToObject(fields, "m", (double)item->m);
    cJSON_AddNumberToObject(fields, "n", (double)item->n);
    cJSON_AddNumberToObject(fields, "k", (double)item->k);
    cJSON_AddNumberToObject(fields, "batch", (double)item->batch);
    cJSON_AddStringToObject(fields, "trans", trans_name(item));
    cJSON_AddStringToObject(fields, "dtype", dtypes[item->dtype].name);
    cJSON_AddStringToObject(fields, "out_dtype", dtypes[item->out_dtype].name);
    cJSON_AddStringToObject(fields, "layout", item->column_major ? "col" : "row");
    cJSON_AddRawToObject(fields, "alpha", as_number(item->alpha).text);
    cJSON_AddRawToObject(fields, "beta", as_number(item->beta).text);
    const double pads[] = {(double)item->pads[0], (double)item->pads[1], (double)item->pads[2]};
    cJSON_AddNumberToObject(fields, "pad", fmax(pads[0], fmax(pads[1], pads[2])));
    if (!is_padded_alike(item))
        cJSON_AddItemToObject(fields, "pads", cJSON_CreateDoubleArray(pads, COUNT(pads)));
    cJSON_AddStringToObject(fields, "fill", fill_names[item->fill]);
    if (r->threads)
        cJSON_AddNumberToObject(fields, "threads", r->threads);
    if (r->transfer)
        cJSON_AddStringToObject(fields, "transfer", transfer_names[r->transfer]);
    set_calls(fields, r->calls, r->name);
    cJSON_AddStringToObject(fields, "status", status_names[r->verdict.status]);
    return fields;
}

cJSON *setback_value(const record *r) {
    cJSON *fields = case_fields(r);
    add_published(fields, "reason", r->verdict.reason);
    return fields;
}

static void add_times(cJSON *fields, const record *r) {
    const summary *s = &r->statistics;
    cJSON_AddStringToObject(fields, "cache", r->cold ? "cold" : "warm");
    cJSON_AddStringToObject(fields, "timer", timer_names[r->timer]);
    cJSON_AddNumberToObject(fields, "calls_per_sample", (double)r->calls_per_sample);
    cJSON_AddItemToObject(fields, "samples_ns",
                          cJSON_CreateDoubleArray(r->times.samples, (int)r->times.count));
    cJSON_AddNumberToObject(fields, "turns", (double)r->times.turns);
    cJSON_AddNumberToObject(fields, "median_ns", s->median);
    cJSON_AddNumberToObject(fields, "min_ns", s->min);
    cJSON_AddNumberToObject(fields, "mean_ns", rint(s->mean * 100) / 100);
    cJSON_AddNumberToObject(fields, "stddev_ns", rint(s->stddev * 100) / 100);
    cJSON_AddItemToObject(fields, "ci_ns", cJSON_CreateDoubleArray((double[]){s->low, s->high}, 2));
    cJSON_AddBoolToObject(fields, "settled", s->settled);
    cJSON_AddNumberToObject(fields, "first_call_ns", r->first_call_ns);
    if (r->burst_ns)
        cJSON_AddNumberToObject(fields, "burst_ns", r->burst_ns);
    cJSON *parts = r->transfer ? cJSON_AddObjectToObject(fields, "parts_ns") : nullptr;
    for (int part = 0; parts && part < PART_COUNT; part++)
        cJSON_AddNumberToObject(parts, part_names[part], r->parts_ns[part]);
    add_figure(fields, "gflops", record_gflops(r));
    if (r->baseline) {
        cJSON_AddStringToObject(fields, "baseline", r->baseline);
        add_figure(fields, "speedup", r->speedup);
    }
}

static void add_roofline(cJSON *fields, const record *r) {
    cJSON *roof = cJSON_AddObjectToObject(fields, "roofline");
    add_figure(roof, "share", roofline_share(r));
    cJSON_AddStringToObject(roof, "bound", bound_names[bound_of(&r->roof)]);
    cJSON *floors = cJSON_AddObjectToObject(roof, "floors_ns");
    for (bound kind = 0; kind < BOUND_COUNT; kind++)
        if (r->roof.floors_ns[kind])
            add_figure(floors, bound_names[kind], r->roof.floors_ns[kind]);
}

static void add_vitals(cJSON *fields, const record *r) {
    cJSON *gpu = cJSON_AddObjectToObject(fields, "gpu");
    for (int sensor = 0; sensor < SENSOR_COUNT; sensor++)
        add_figure(gpu, sensor_names[sensor], rint(mean_reading(&r->gpu, sensor)));
    cJSON *throttles = cJSON_AddArrayToObject(gpu, "throttles");
    for (int bit = 0; bit < THROTTLE_BITS; bit++)
        if (r->gpu.sums.throttles >> bit & 1)
            cJSON_AddItemToArray(throttles, cJSON_CreateString(throttle_names[bit]));
    if (r->joules) {
        add_figure(gpu, "joules", r->joules);
        add_figure(gpu, "gflop_per_joule", record_gflop_per_joule(r));
    }
    if (r->shared_gpu)
        cJSON_AddTrueToObject(gpu, "shared");
}

static void add_series(cJSON *fields, const timeline *line) {
    cJSON *object = cJSON_AddObjectToObject(fields, "series");
    add_figure(object, "warm_up_s", line->warm_up_ends);
    cJSON *when = cJSON_AddArrayToObject(object, "time_s"),
          *calls = cJSON_AddArrayToObject(object, "call_ns");
    for (const timeline_point *p = line->points; p < line->points + line->count; p++) {
        cJSON_AddItemToArray(when, figure(point_seconds(p)));
        cJSON_AddItemToArray(calls, figure(point_ns(p)));
    }
    for (int sensor = 0; sensor < SENSOR_COUNT; sensor++) {
        if (isnan(line->points[line->count - 1].state.of[sensor]))
            continue;
        cJSON *readings = cJSON_AddArrayToObject(object, sensor_names[sensor]);
        for (const timeline_point *p = line->points; p < line->points + line->count; p++)
            cJSON_AddItemToArray(readings, figure(rint(p->state.of[sensor] / p->samples)));
    }
}

cJSON *dataset_value(const record *r) {
    if (!has_time(r->verdict.status)) {
        char text[sizeof r->verdict.reason + 16];
        SET_TEXT(text, "%s: %s", status_names[r->verdict.status], r->verdict.reason);
        return published(text);
    }
    cJSON *dataset = cJSON_CreateObject(), *fields = case_fields(r);
    cJSON *microseconds = cJSON_AddArrayToObject(dataset, "runtimes");
    for (size_t i = 0; i < r->times.count; i++)
        cJSON_AddItemToArray(microseconds,
                             cJSON_CreateNumber(fmax(1, rint(r->times.samples[i] / 1000))));
    cJSON_AddObjectToObject(dataset, "bytes");
    cJSON_AddItemToObject(dataset, "mmbench", fields);
    add_published(fields, "kernel", *r->kernel ? r->kernel : r->backend);
    if (r->traits & MMB_EMULATED)
        cJSON_AddTrueToObject(fields, "emulated");
    add_times(fields, r);
    if (is_known(&r->roof))
        add_roofline(fields, r);
    if (mean_reading(&r->gpu, SENSOR_CLOCK) > 0 || r->shared_gpu)
        add_vitals(fields, r);
    if (r->course.count)
        add_series(fields, &r->course);
    if (r->verdict.status == STATUS_OK) {
        cJSON_AddNumberToObject(fields, "check_ns", r->check_ns);
        cJSON *error = cJSON_AddObjectToObject(fields, "error");
        add_figure(error, "rms", r->error.rms);
        add_figure(error, "max", r->error.max);
        add_figure(error, "bits", floor(10 * r->error.bits) / 10);
    }
    return dataset;
}
