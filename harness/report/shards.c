#include "harness/report/shards.h"

#include "harness/plan/options.h"

#include <stdlib.h>

static sharded_sweep *sweep_of(const shard_census *census, const cJSON *about) {
    for (size_t i = 0; i < census->count; i++)
        if (census->sweeps[i].count == number_at(about, "shards.count") &&
            strcmp(census->sweeps[i].hash, text_at(about, "shards.sweep")) == 0)
            return &census->sweeps[i];
    return nullptr;
}

static void mark_finished(const sharded_sweep *sweep, const cJSON *value) {
    double index = cJSON_GetNumberValue(value);
    if (index >= 0 && index < sweep->count)
        sweep->finished[(size_t)index] = true;
}

bool count_shards(shard_census *census, const saved_program *p) {
    const double count = number_at(p->about, "shards.count");
    if (!(count >= 1 && count <= MAX_SHARDS))
        return false;
    sharded_sweep *sweep = sweep_of(census, p->about);
    if (!sweep) {
        census->sweeps = grow(census->sweeps, census->count, sizeof *census->sweeps);
        sweep = &census->sweeps[census->count++];
        *sweep = (sharded_sweep){text_at(p->about, "shards.sweep"), (int)count,
                                 new_array((size_t)count, sizeof(bool))};
    }
    if (p->is_complete)
        mark_finished(sweep, member_at(p->about, "shards.index"));
    const cJSON *merged = member_at(p->about, "shards.finished"), *one;
    cJSON_ArrayForEach(one, merged) mark_finished(sweep, one);
    return true;
}

static bool is_whole(const sharded_sweep *sweep) {
    return !memchr(sweep->finished, false, (size_t)sweep->count);
}

void restate_shards(const shard_census *census, cJSON *about) {
    const sharded_sweep *sweep = sweep_of(census, about);
    cJSON_DeleteItemFromObjectCaseSensitive(about, "shards");
    if (!sweep || is_whole(sweep))
        return;
    cJSON *shards = cJSON_AddObjectToObject(about, "shards"),
          *finished = cJSON_AddArrayToObject(shards, "finished");
    cJSON_AddNumberToObject(shards, "count", sweep->count);
    cJSON_AddStringToObject(shards, "sweep", sweep->hash);
    for (int i = 0; i < sweep->count; i++)
        if (sweep->finished[i])
            cJSON_AddItemToArray(finished, cJSON_CreateNumber(i));
}

static void name_missing(const sharded_sweep *sweep) {
    char list[200] = "";
    for (int i = 0; i < sweep->count; i++)
        if (!sweep->finished[i])
            APPEND(list, "%s%d/%d", *list ? ", " : "", i, sweep->count);
    note("these shards are missing or unfinished: %s%s", list,
         strlen(list) + 1 == sizeof list ? "..." : "");
}

bool close_census(shard_census *census) {
    bool whole = true;
    for (size_t i = 0; i < census->count; i++) {
        if (!is_whole(&census->sweeps[i])) {
            name_missing(&census->sweeps[i]);
            whole = false;
        }
        free(census->sweeps[i].finished);
    }
    if (!whole && census->count > 1)
        note("the shards are of %zu sweeps, which differ in their cases, backends, label or number "
             "of shards",
             census->count);
    free(census->sweeps);
    return whole;
}
