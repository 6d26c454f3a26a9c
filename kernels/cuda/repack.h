/* The arguments of the kernel that repacks operands. */
#ifndef KERNELS_CUDA_REPACK_H
#define KERNELS_CUDA_REPACK_H

#include "kernels/cuda/kernel.h"

enum { REPACK_SIDE = 64, REPACK_THREADS = 256 };

/* One operand, in squares of REPACK_SIDE. Sizes are those of the source; steps count elements. */
typedef struct {
    const void *from;
    void *to;
    int64_t from_step, from_batch_step, to_step, to_batch_step;
    int lines, width;
    unsigned squares_down, squares_across, blocks; /* no blocks: the operand is used as it is */
    bool turns;
} repack_job;

typedef struct {
    repack_job jobs[2];
} repack_args;

#ifdef __cplusplus
extern "C"
#endif
    const void *
    repack_entry(int element_bytes);

#endif
