/* The backends that the command line asks for. */
#ifndef HARNESS_PLAN_ROSTER_H
#define HARNESS_PLAN_ROSTER_H

#include "backends/registry.h"
#include "harness/plan/compile.h"
#include "harness/plan/options.h"

typedef enum {
    WANTED_BY_DEFAULT, /* left out in silence when it is unavailable */
    WANTED_IN_GROUP,   /* left out with a note */
    WANTED_BY_NAME,    /* an error */
} demand;

typedef struct {
    char *name;
    const builtin *builtin; /* nullptr for a plugin */
    char *path;             /* the library or the plugin; may be empty */
    demand demand;

    /* Known once it has been opened. */
    plugin_kind kind;
    char *compiled; /* the shared object made from a plugin's source */
    uint64_t headers_hash;
    mmb_device device;
    unsigned dtypes, traits;
    char version[256], warning[256];
    char unavailable[512];
    bool never_record; /* it ended its process when a graph was being recorded */
} backend_choice;

typedef struct {
    backend_choice **items;
    size_t count;
} roster;

/* Bad names end the program with one line. With plugins and no --backend, the roster holds only
 * the plugins, until `add_vendor` is told their devices. */
roster plan_roster(const options *given);
roster full_roster(void);
void add_vendor(roster *backends, mmb_device device);
void free_roster(roster *backends);

backend_choice *find_choice(const roster *backends, const char *name);

#endif
