/* The arguments of the kernels that rewrite operands before a product. */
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
    unsigned *maxima,
        *small_counts; /* for the split: one for each line of the copy, zeros at first */
} repack_job;

typedef struct {
    repack_job jobs[2];
    kernel_gate gate;
    unsigned *findings; /* of the split */
} repack_args;

#ifdef __cplusplus
extern "C" {
#endif

const void *repack_entry(int element_bytes);

/* The two passes of the split: the first finds the maxima, and the second writes each REPACK_SIDE
 * of K as its low halves and then its high ones. */
extern const void *const split_entries[2];

#ifdef __cplusplus
}
#endif

#endif
