#include "harness/report/csv.h"

#include "harness/report/decode.h"
#include "harness/support.h"

#include <string.h>

typedef struct {
    const char *program;
    const cJSON *about, *fields;
} row;

typedef struct column column;
struct column {
    const char *title;
    void (*print)(FILE *, const row *, const column *); /* nullptr for a field of the result */
    const char *path;                                   /* nullptr if it is the title */
    int index;
};

/* A spreadsheet would run what looks like a formula, quoted or not. */
static void print_text(FILE *out, const char *text) {
    char first = text[strspn(text, " \t\r\n")];
    bool is_formula = first && strchr("=+-@", first),
         quoted = is_formula || strpbrk(text, ",;\"\t\r\n");
    fputs(is_formula ? "\"'" : quoted ? "\"" : "", out);
    for (; *text; text++) {
        if (*text == '"')
            putc_unlocked('"', out);
        putc_unlocked(*text, out);
    }
    fputs(quoted ? "\"" : "", out);
}

static void print_value(FILE *out, const cJSON *value) {
    if (cJSON_IsString(value))
        print_text(out, value->valuestring);
    else if (cJSON_IsNumber(value))
        fputs(as_number(value->valuedouble).text, out);
    else if (cJSON_IsBool(value))
        fputs(cJSON_IsTrue(value) ? "true" : "false", out);
}

static const char *path_of(const column *c) { return c->path ? c->path : c->title; }

static void program_key(FILE *out, const row *r, const column *c) { print_text(out, r->program); }

static void of_program(FILE *out, const row *r, const column *c) {
    print_value(out, member_at(r->about, path_of(c)));
}

static void device_model(FILE *out, const row *r, const column *c) {
    print_value(out,
                member(member(member(r->about, "machine"), text_at(r->about, "device")), "model"));
}

static void element(FILE *out, const row *r, const column *c) {
    print_value(out, cJSON_GetArrayItem(member(r->fields, c->path), c->index));
}

static void pad(FILE *out, const row *r, const column *c) {
    print_value(out, saved_pad(r->fields, c->index));
}

static void length(FILE *out, const row *r, const column *c) {
    if (member(r->fields, c->path))
        fprintf(out, "%d", cJSON_GetArraySize(member(r->fields, c->path)));
}

static const column columns[] = {
    {"backend", of_program},
    {"m"},
    {"n"},
    {"k"},
    {"batch"},
    {"trans"},
    {"dtype"},
    {"out_dtype"},
    {"layout"},
    {"alpha"},
    {"beta"},
    {"pad_a", pad, nullptr, 0},
    {"pad_b", pad, nullptr, 1},
    {"pad_c", pad, nullptr, 2},
    {"fill"},
    {"threads"},
    {"transfer"},
    {"name"},
    {"calls"},
    {"status"},
    {"median_ns"},
    {"ci_low_ns", element, "ci_ns", 0},
    {"ci_high_ns", element, "ci_ns", 1},
    {"min_ns"},
    {"mean_ns"},
    {"stddev_ns"},
    {"samples", length, "samples_ns"},
    {"settled"},
    {"upload_ns", nullptr, "parts_ns.upload"},
    {"kernel_ns", nullptr, "parts_ns.kernel"},
    {"download_ns", nullptr, "parts_ns.download"},
    {"gflops"},
    {"baseline"},
    {"speedup"},
    {"roofline_share", nullptr, "roofline.share"},
    {"roofline_bound", nullptr, "roofline.bound"},
    {"error_rms", nullptr, "error.rms"},
    {"error_max", nullptr, "error.max"},
    {"error_bits", nullptr, "error.bits"},
    {"gpu_clock_mhz", nullptr, "gpu.clock_mhz"},
    {"gpu_temperature_c", nullptr, "gpu.temperature_c"},
    {"gpu_power_w", nullptr, "gpu.power_w"},
    {"gpu_joules", nullptr, "gpu.joules"},
    {"gpu_gflop_per_joule", nullptr, "gpu.gflop_per_joule"},
    {"gpu_shared", nullptr, "gpu.shared"},
    {"cache"},
    {"timer"},
    {"kernel"},
    {"emulated", of_program},
    {"device", of_program},
    {"model", device_model},
    {"library", of_program},
    {"label", of_program},
    {"program", program_key},
    {"reason"},
};

void print_csv_head(FILE *out) {
    for (size_t i = 0; i < COUNT(columns); i++)
        fprintf(out, "%s%c", columns[i].title, i + 1 < COUNT(columns) ? ',' : '\n');
}

void print_csv_row(FILE *out, const char *program, const cJSON *about, const cJSON *fields) {
    for (const column *c = columns; c < columns + COUNT(columns); c++) {
        if (c->print)
            c->print(out, &(row){program, about, fields}, c);
        else
            print_value(out, member_at(fields, path_of(c)));
        putc_unlocked(c + 1 < columns + COUNT(columns) ? ',' : '\n', out);
    }
}
