/* Each step computes a packed, untransposed C = A B in f32 or f64. */
#ifndef KERNELS_CUDA_LADDER_LADDER_H
#define KERNELS_CUDA_LADDER_LADDER_H

#include "mmbench.h"

#ifdef __cplusplus
extern "C" {
#endif

const char *launch_naive(const mmb_call *call);
const char *launch_coalesced(const mmb_call *call);
const char *launch_shared(const mmb_call *call);
const char *launch_registers(const mmb_call *call);

#ifdef __cplusplus
}
#endif

#endif
