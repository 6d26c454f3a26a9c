/* The cases of a sweep: every shape with every swept option, each once. */
#ifndef HARNESS_PLAN_CASES_H
#define HARNESS_PLAN_CASES_H

#include "harness/plan/options.h"

typedef struct {
    bench_case item;
    int64_t calls; /* how many rows or logged calls have it */
    char *name;    /* of those rows, or nullptr */
} planned_case;

typedef struct {
    planned_case **items;
    size_t count;
    uint64_t hash; /* under --shard, of the cases of all shards */
} case_list;

/* Those of this shard, which may be none. Bad input ends the program with one line. */
case_list plan_cases(const options *given);
void free_cases(case_list *cases);

/* A case whose shape another has too, or nullptr. */
const bench_case *find_repeated_shape(const case_list *cases);

#endif
