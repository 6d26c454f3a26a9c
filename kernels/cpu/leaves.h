/* The typed, vectorised leaves under the untyped loops of gemm.c. leaves.c is compiled once for
 * each element type and instruction set. All steps count elements. */
#ifndef KERNELS_CPU_LEAVES_H
#define KERNELS_CPU_LEAVES_H

#include <stdint.h>

/* A as rows x depth, or B as columns x depth. At least one of the steps is 1. */
typedef struct {
    const void *data;
    int64_t outer_step, depth_step;
} strided;

/* C = alpha (sums) + beta C. C is not read when beta is 0. */
typedef struct {
    void *data;
    int64_t row_step, col_step;
    double alpha, beta;
} destination;

/* A product that fits the caches. Nothing is written outside its part of C. */
typedef struct {
    int64_t rows, cols, depth;
    strided a, b;
    int tile_rows;
    int64_t band_tiles; /* METHOD_OUTER goes down this many tiles before it moves right */
    int64_t a_panel_step, b_panel_step; /* from one tile's rows or columns to the next's */
    destination c;
    bool streams_b;           /* METHOD_OUTER: B is read once, from memory */
    bool prefetches;          /* METHOD_OUTER: pays only beyond the nearest caches */
    int64_t a_ahead, b_ahead; /* from an element to the one worth prefetching; 0 for none */
} block;

typedef enum {
    METHOD_OUTER,  /* B and C are contiguous along their columns */
    METHOD_DOTS,   /* A and B are contiguous along the depth */
    METHOD_FOLDED, /* B is so narrow that a vector holds several of its rows */
    METHOD_COUNT
} method;

enum { MOST_TILE_ROWS = 8, DOT_ROWS = 4 };

typedef struct {
    const char *isa;
    int size, lanes;
    /* The widest tile of METHOD_OUTER. A narrower one can have MOST_TILE_ROWS. */
    int tile_rows, tile_cols;
    int dot_cols;
    void (*multiply[METHOD_COUNT])(const block *);
    /* Copies to panels that are `width` wide and `depth` long, each stored depth by depth. It may
     * write up to a vector past the last. */
    void (*pack)(void *to, strided from, int64_t outer, int64_t depth, int64_t width);
    /* Adds `count` sets of sums, in order, into C. Each is `step` after the one before. */
    void (*merge)(const destination *c, const void *sums, int64_t rows, int64_t cols,
                  int64_t row_step, int count, int64_t step);
} leaves;

/* How many rows of B a vector of METHOD_FOLDED holds. It needs two. */
static inline int64_t fold_of(int lanes, strided a, strided b) {
    return lanes / (a.depth_step > b.depth_step ? a.depth_step : b.depth_step);
}

#endif
