/* The harness's own kernels. Both launch on the thread's default stream. */
#ifndef HARNESS_DEVICE_GPU_PASSES_H
#define HARNESS_DEVICE_GPU_PASSES_H

#include "harness/check/pass.h"

#ifdef __cplusplus
extern "C" {
#endif

void launch_pass(const pass *p);

/* Reads `bytes` of zeros, which leaves the L2 cache full of clean lines that nobody needs. */
void launch_eviction(void *zeros, size_t bytes);

#ifdef __cplusplus
}
#endif

#endif
