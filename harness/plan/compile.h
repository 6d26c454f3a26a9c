/* Turns a plugin's source into a shared object. */
#ifndef HARNESS_PLAN_COMPILE_H
#define HARNESS_PLAN_COMPILE_H

#include "harness/device/device.h"

typedef enum { PLUGIN_C, PLUGIN_CUDA, PLUGIN_BUILT } plugin_kind;

/* Ends the program unless `path` is a readable file of a known kind. */
plugin_kind kind_of_plugin(const char *path);

/* The environment variables that a build reads. The list ends with nullptr. */
const char *const *build_variables(plugin_kind kind);

/* The path to load, which the caller frees. A compiled file lasts until the program ends. `gpu` is
 * the card that CUDA source is compiled for. nullptr if the compiler failed; it has said why.
 * `headers_hash` covers the user's own headers, and stays 0 if there are none. */
char *build_plugin(const char *path, const device_info *gpu, uint64_t *headers_hash);

#endif
