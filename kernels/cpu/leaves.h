/* The typed, vectorised leaves under the untyped loops of gemm.c. leaves.c is compiled once for
 * each element type and instruction set. All steps count elements. */
#ifndef KERNELS_CPU_LEAVES_H
#define KERNELS_CPU_LEAVES_H

#include <stdint.h>

/* A as rows x depth, or B as columns x depth. One of the steps is 1. */
typedef struct {
    const void *data;
    int64_t outer_step, depth_step;
} strided;

/* C = alpha A B + beta C on a block that fits the caches. C is not read when beta is 0, and
 * nothing outside the three blocks is read or written. */
typedef struct {
    int64_t rows, cols, depth;
    strided a;
    int64_t a_panel_step; /* from one `tile_rows` of A to the next */
    const void *b;        /* contiguous along its columns */
    int64_t b_depth_step, b_panel_step;
    void *c;
    int64_t ldc;
    double alpha, beta;
} block;

typedef struct {
    const char *isa;
    int size, tile_rows, tile_cols;
    void (*multiply)(const block *);
    /* Copies to panels that are `width` wide and `depth` long, each stored depth by depth. */
    void (*pack)(void *to, strided from, int64_t outer, int64_t depth, int width);
} leaves;

#endif
