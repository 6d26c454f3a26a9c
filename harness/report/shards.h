/* Which shards of which sweeps some files hold. A shard may have no case of some type, so this goes
 * by the sweep and not by the program. */
#ifndef HARNESS_REPORT_SHARDS_H
#define HARNESS_REPORT_SHARDS_H

#include "harness/report/saved.h"

typedef struct {
    const char *hash;
    int count;
    bool *finished;
} sharded_sweep;

typedef struct {
    sharded_sweep *sweeps;
    size_t count;
} shard_census;

/* Returns whether the program is part of a sweep in shards. */
bool count_shards(shard_census *census, const saved_program *p);

/* Makes a merged program's `shards` list all that are finished, or removes it if none is missing.
 */
void restate_shards(const shard_census *census, cJSON *about);

/* Names the shards that are missing, and returns whether all are there. */
bool close_census(shard_census *census);

#endif
