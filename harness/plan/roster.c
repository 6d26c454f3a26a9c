#include "harness/plan/roster.h"

#include "harness/report/text.h"
#include "harness/support.h"

#include <limits.h>
#include <stdlib.h>

backend_choice *find_choice(const roster *backends, const char *name) {
    for (size_t i = 0; i < backends->count; i++)
        if (strcmp(backends->items[i]->name, name) == 0)
            return backends->items[i];
    return nullptr;
}

static void add_choice(roster *backends, const char *name, const builtin *source, const char *path,
                       demand wanted) {
    enum { LONGEST_NAME = 64 };
    if (!*name || !is_plain_text(name) || strlen(name) > LONGEST_NAME)
        die("'%s' cannot name a backend: write NAME= before it, with up to %d bytes of plain text",
            name, LONGEST_NAME);
    if (strlen(path) >= PATH_MAX)
        die("the path of %s is too long", name);
    backend_choice *choice = find_choice(backends, name);
    if (choice && (choice->builtin != source || strcmp(choice->path, path) != 0))
        die("two backends are named '%s'; write NAME= before one of them", name);
    if (!choice) {
        choice = new_array(1, sizeof *choice);
        *choice = (backend_choice){new_text("%s", name), source, new_text("%s", path), wanted,
                                   .device = source ? source->device : MMB_CPU};
        backends->items = grow(backends->items, backends->count, sizeof(backend_choice *));
        backends->items[backends->count++] = choice;
    }
    choice->demand = wanted > choice->demand ? wanted : choice->demand;
}

static void add_group(roster *backends, unsigned group, demand wanted) {
    for (const builtin *one = builtins; one->name; one++)
        if (one->groups & group)
            add_choice(backends, one->name, one, "", wanted);
}

/* libmkl_rt.so.2 is libmkl_rt, and mine.cu is mine. */
static char *file_stem(const char *path) {
    const char *slash = strrchr(path, '/');
    char *stem = new_text("%s", slash ? slash + 1 : path), *end = strstr(stem, ".so.");
    if (end || (end = strrchr(stem, '.')))
        *end = '\0';
    return stem;
}

/* Cuts NAME= off the front. An = further on, in a path, belongs to the path. */
static char *take_name(const char **item) {
    size_t length = strcspn(*item, "=/");
    if ((*item)[length] != '=' || strncmp(*item, "blas:", strlen("blas:")) == 0)
        return nullptr;
    char *name = must(strndup(*item, length));
    *item += length + 1;
    return name;
}

[[noreturn]] static void refuse_backend(const char *item) {
    char known[512] = "";
    for (const builtin *one = builtins; one->name; one++)
        APPEND(known, "%s%s, ", one->name, one->groups ? "" : ":PATH");
    die("unknown backend '%.100s'; choose from %sladder, all", item, known);
}

static void add_backend(roster *backends, const char *item) {
    char *name = take_name(&item);
    unsigned group = strcmp(item, "all") == 0      ? GROUP_ALL
                     : strcmp(item, "ladder") == 0 ? GROUP_LADDER
                                                   : 0;
    const builtin *source = find_builtin(item);
    if (group && name)
        die("'%s' is several backends, so it cannot be named '%s'", item, name);
    if (group) {
        add_group(backends, group, WANTED_IN_GROUP);
    } else if (strncmp(item, "blas:", strlen("blas:")) == 0 && item[strlen("blas:")]) {
        const char *path = item + strlen("blas:");
        name = name ? name : file_stem(path);
        add_choice(backends, name, find_builtin("blas"), path, WANTED_BY_NAME);
    } else if (source && source->groups) {
        add_choice(backends, name ? name : item, source, "", WANTED_BY_NAME);
    } else {
        refuse_backend(item);
    }
    free(name);
}

/* Those with the name `only`, or all. Returns whether there was one. */
static bool add_plugins(roster *backends, const text_list *plugins, const char *only) {
    bool found = false;
    for (size_t i = 0; i < plugins->count; i++) {
        const char *path = plugins->items[i];
        char *name = take_name(&path);
        name = name ? name : file_stem(path);
        if (!only || (strcmp(name, only) == 0 && !find_builtin(only))) {
            add_choice(backends, name, nullptr, path, WANTED_BY_NAME);
            found = true;
        }
        free(name);
    }
    return found;
}

roster plan_roster(const options *given) {
    roster backends = {};
    for (size_t i = 0; i < given->backends.count; i++)
        if (!add_plugins(&backends, &given->plugins, given->backends.items[i]))
            add_backend(&backends, given->backends.items[i]);
    add_plugins(&backends, &given->plugins, nullptr);
    if (!backends.count)
        add_group(&backends, GROUP_DEFAULT, WANTED_BY_DEFAULT);
    return backends;
}

roster full_roster(void) {
    roster backends = {};
    add_group(&backends, GROUP_ALL, WANTED_BY_DEFAULT);
    return backends;
}

void add_vendor(roster *backends, mmb_device device) {
    const char *name = device == MMB_GPU ? "cublas" : "openblas";
    add_choice(backends, name, find_builtin(name), "", WANTED_IN_GROUP);
}

void free_roster(roster *backends) {
    for (size_t i = 0; i < backends->count; i++) {
        free(backends->items[i]->name);
        free(backends->items[i]->path);
        free(backends->items[i]->compiled);
        free(backends->items[i]);
    }
    free(backends->items);
}
