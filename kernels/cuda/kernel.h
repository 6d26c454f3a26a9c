/* What the host and the kernels of the `cuda` backend agree on. */
#ifndef KERNELS_CUDA_KERNEL_H
#define KERNELS_CUDA_KERNEL_H

#include "mmbench.h"

#include <cuda.h>

enum { HOPPER = 90, SECTOR_BYTES = 32 };

/* A as M x K, or B as N x K. Steps count elements. */
typedef struct {
    const void *data;
    int64_t outer_step, k_step, batch_step;
    int outer;
    bool along_k;   /* k_step is 1; otherwise outer_step is */
    bool aligned;   /* every line starts on 16 bytes */
    bool mapped;    /* the copy engine loads it, through a tensor map */
    bool read_once; /* so it should not push anything out of L2 */
    int grain;      /* elements in the widest copy, of up to 16 bytes, that all lines are made of */
    int64_t size;   /* from its first element to beyond its last */
} gpu_operand;

/* For numbers below 2^31, n / by is (n + the high word of n * multiplier) >> shift. A real division
 * would delay a small kernel by a twentieth of its time. */
typedef struct {
    unsigned by, multiplier, shift;
} divisor;

/* The part of an operand that a kernel reads first: lines that are `step` bytes apart, in pieces.
 */
typedef struct {
    int64_t step;
    divisor pieces_in_line;
    unsigned pieces, piece_bytes, line_bytes;
} opening;

/* Tiles go in bands of this many rows, there and back, so that those in flight share their
 * operands in L2. */
enum { BAND = 8 };

/* What a warp of the warpgroup family stores at a time. */
enum { STRIP_ROWS = 16, STRIP_COLS = 64 };

/* With findings, a kernel runs only if `split_is_safe` gives `when_safe`. */
typedef struct {
    const unsigned *findings;
    bool when_safe;
} kernel_gate;

/* How the splits of a tile share its 16-byte packets. Shifts are base-2 logarithms. */
typedef struct {
    int packets;
    int row_shift;   /* packets in a row of the tile */
    int share_shift; /* packets that one block adds up */
    int group_shift; /* lanes that add up one packet */
} exchange_shape;

typedef struct {
    gpu_operand a, b;
    /* A kernel with tall tiles serves a wide C as C^T = B^T A^T: `a` is then the problem's B. */
    bool swapped;
    bool c_aligned;  /* every row starts on 4 elements */
    bool c_narrowed; /* it has 16 bits and is not read, so sums are rounded before they are moved */
    bool c_mapped;   /* and the copy engine stores it */
    mmb_dtype dtype, out_dtype;
    void *c;
    int64_t ldc, stride_c;
    double alpha, beta;
    int k, batch;
    divisor tiles_a, tiles_b, tiles, last_band; /* of one batch */
    /* The blocks that share a tile take `k_chunk` of K in turn, so that all sweep memory together.
     */
    divisor splits;
    int k_chunk, k_chunks;
    void *mailbox; /* where they meet: zeros before and after each call */
    exchange_shape exchange;
    unsigned items;  /* splits of all tiles, which the blocks take in turn */
    int sums_offset; /* in shared memory */

    opening openings[2];
    kernel_gate gate;

    const unsigned *a_maxima, *b_maxima; /* from the split */
} gemm_args;

typedef struct {
    CUtensorMap a, b, c;
} tensor_maps;

/* What one copy of the copy engine brings. */
typedef struct {
    int width, lines;
    bool swizzled;
} copy_box;

/* Operands that fall short are repacked first. Kernels with a demand need Hopper. */
typedef enum { TAKES_ANY, NEEDS_ALIGNED, NEEDS_ACROSS_K, NEEDS_ALONG_K } operand_demand;

typedef enum {
    FAMILY_TILED,     /* tiles of A and B pass through shared memory */
    FAMILY_WARPGROUP, /* the same, multiplied by wgmma */
    FAMILY_LONG_K,    /* a tiny tile; the block's threads share K */
    FAMILY_VECTOR,    /* one column; a warp or a block shares K */
    FAMILY_SHORT_K,   /* a tile for each thread, straight from global memory */
} kernel_family;

typedef struct {
    kernel_family family;
    const char *unit; /* what multiplies */
    int oldest_arch;  /* as 80 */
    int rows, cols, depth, stages, threads;
    int resident;                  /* blocks on one multiprocessor, at least */
    int cluster;                   /* blocks that share a tile of `rows` */
    int stage_bytes[4], sum_bytes; /* shared memory */
    const void *entries[4];        /* by 2 * a.along_k + b.along_k */
    copy_box boxes[2][2];          /* by operand, and by along_k */
    int loaders;                   /* threads beyond `threads` */
    operand_demand demand;
    bool splits_k;
    int chains; /* partial sums of one element that a block keeps apart; 0 means 1 */
} gpu_kernel;

#ifdef __cplusplus
extern "C" {
#endif

/* Each ends with a row that has no unit. */
extern const gpu_kernel tiled_f64[], tiled_f32[], tiled_16bit[];
extern const gpu_kernel warpgroup_f16[], warpgroup_bf16[], warpgroup_tf32[], warpgroup_split[];
extern const gpu_kernel direct_f64[], direct_f32[], direct_f16[], direct_bf16[];

#ifdef __cplusplus
}
#endif

#endif
