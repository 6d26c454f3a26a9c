/* The CUDA ladder: four steps, each one technique on top of the last. */
#include "kernels/cuda/ladder/ladder.h"

#define STEP(launch) \
    {.device = MMB_GPU, .dtypes = MMB_TYPE(MMB_F64) | MMB_TYPE(MMB_F32), .multiply = (launch)}

const mmb_backend cuda_naive_backend = STEP(launch_naive);
const mmb_backend cuda_coalesced_backend = STEP(launch_coalesced);
const mmb_backend cuda_shared_backend = STEP(launch_shared);
const mmb_backend cuda_registers_backend = STEP(launch_registers);
