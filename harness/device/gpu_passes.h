/* The harness's own kernels. All launch on the thread's default stream. */
#ifndef HARNESS_DEVICE_GPU_PASSES_H
#define HARNESS_DEVICE_GPU_PASSES_H

#include "harness/check/pass.h"

#ifdef __cplusplus
extern "C" {
#endif

void launch_pass(const pass *p);

/* Reads `bytes` of zeros, which leaves the L2 cache full of clean lines that nobody needs. */
void launch_eviction(void *zeros, size_t bytes);

/* Reads `bytes` of zeros again and again, from L2 and no nearer. */
void launch_reading(void *zeros, size_t bytes, int passes, int multiprocessors);

void launch_nothing(void);

#ifdef __cplusplus
}
#endif

#endif
