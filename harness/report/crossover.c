#include "harness/report/crossover.h"

#include "harness/dtype.h"

#include <stdlib.h>

static bench_case as_case(extent size) { return (bench_case){size.m, size.n, size.k, size.batch}; }

static double work_of(extent size) {
    bench_case item = as_case(size);
    return case_flops(&item);
}

static void add_outcome(duel *d, const bench_case *item, bool gpu_wins) {
    extent size = {item->m, item->n, item->k, item->batch};
    d->cases++;
    if (gpu_wins) {
        d->wins = grow(d->wins, d->win_count, sizeof *d->wins);
        d->wins[d->win_count++] = size;
    } else if (work_of(size) > work_of(d->largest_loss)) {
        d->largest_loss = size;
    }
}

void add_to_crossovers(crossovers *found, const record *records, size_t count) {
    double cpu = NAN, kernel = NAN, gpu[TRANSFER_COUNT] = {NAN, NAN, NAN};
    for (const record *r = records; r < records + count; r++) {
        if (!has_time(r->verdict.status))
            continue;
        double *best = r->device == MMB_CPU ? &cpu : &gpu[r->transfer];
        *best = fmin(*best, r->statistics.median);
        if (r->transfer)
            kernel = fmin(kernel, r->parts_ns[PART_KERNEL]);
    }
    if (isnan(cpu) || isnan(kernel) || records->item.dtype == MMB_I32)
        return;
    if (isnan(gpu[TRANSFER_NONE]))
        gpu[TRANSFER_NONE] = kernel;
    for (transfer_kind kind = 0; kind < TRANSFER_COUNT; kind++)
        if (!isnan(gpu[kind]))
            add_outcome(&found->duels[records->item.dtype][kind], &records->item, gpu[kind] < cpu);
}

static void print_size(FILE *out, const char *before, extent size, const char *after) {
    bench_case item = as_case(size);
    fprintf(out, "%s%s", before, shape_name(&item).text);
    if (size.batch > 1)
        fprintf(out, " in batches of %.0f", (double)size.batch);
    fprintf(out, "%s\n", after);
}

static void print_duel(FILE *out, const duel *d) {
    const extent *first = nullptr;
    for (const extent *win = d->wins; win < d->wins + d->win_count; win++)
        if (work_of(*win) > work_of(d->largest_loss) && (!first || work_of(*win) < work_of(*first)))
            first = win;
    if (!d->win_count || d->win_count == d->cases) {
        fprintf(out, "in %s case that both ran\n", d->win_count ? "every" : "no");
    } else if (first) {
        print_size(out, "from ", *first, " on");
    } else {
        fprintf(out, "in %zu of %zu cases, ", d->win_count, d->cases);
        print_size(out, "but not at ", d->largest_loss, "");
    }
}

void print_crossovers(FILE *out, const crossovers *found) {
    static const char *const ways[TRANSFER_COUNT] = {"without copies", "with pageable copies",
                                                     "with pinned copies"};
    for (mmb_dtype dtype = 0; dtype < COUNT(found->duels); dtype++) {
        const duel *duels = found->duels[dtype];
        if (duels[TRANSFER_NONE].cases)
            fprintf(out, "\nIn %s, the fastest GPU backend beats the fastest CPU backend\n",
                    dtypes[dtype].name);
        for (transfer_kind kind = 0; kind < TRANSFER_COUNT; kind++) {
            if (duels[kind].cases) {
                fprintf(out, "  %-22s", ways[kind]);
                print_duel(out, &duels[kind]);
            }
        }
    }
}

void free_crossovers(crossovers *found) {
    for (size_t dtype = 0; dtype < COUNT(found->duels); dtype++)
        for (transfer_kind kind = 0; kind < TRANSFER_COUNT; kind++)
            free(found->duels[dtype][kind].wins);
}
