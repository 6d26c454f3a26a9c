/* The built-in backends. A new one is a file in this folder and a row in registry.c. */
#ifndef BACKENDS_REGISTRY_H
#define BACKENDS_REGISTRY_H

#include "mmbench.h"

enum { GROUP_ALL = 1, GROUP_DEFAULT = 2, GROUP_LADDER = 4 };

typedef struct {
    const char *name;
    mmb_device device;
    unsigned groups;            /* none: it needs a path, as blas:PATH does */
    const mmb_backend *methods; /* nullptr if the build left it out */
} builtin;

/* Ends with a row that has no name. */
extern const builtin builtins[];

const builtin *find_builtin(const char *name);

#endif
