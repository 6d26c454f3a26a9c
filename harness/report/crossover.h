/* From which size a GPU beats a CPU, with and without the copies. Sizes go by their work. */
#ifndef HARNESS_REPORT_CROSSOVER_H
#define HARNESS_REPORT_CROSSOVER_H

#include "harness/report/record.h"

typedef struct {
    int64_t m, n, k, batch;
} extent;

typedef struct {
    extent largest_loss; /* zeros until the CPU wins */
    extent *wins;
    size_t win_count, cases;
} duel;

typedef struct {
    duel duels[MMB_I32][TRANSFER_COUNT];
} crossovers;

/* The records of one case. It counts only if they have a CPU's time, and a GPU's with copies. */
void add_to_crossovers(crossovers *found, const record *records, size_t count);
void print_crossovers(FILE *out, const crossovers *found);
void free_crossovers(crossovers *found);

#endif
