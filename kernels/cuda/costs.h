/* A model of how long a plan takes. It knows a kernel by a few costs, and nothing of any shape. */
#ifndef KERNELS_CUDA_COSTS_H
#define KERNELS_CUDA_COSTS_H

#include "kernels/cuda/plan.h"

enum {
    COST_LAUNCH,
    COST_BLOCK,      /* what a block takes of its multiprocessor, whatever its K */
    COST_OUTPUT,     /* and for a whole tile of C */
    COST_STEP,       /* and for each `depth` of K */
    COST_LOADS,      /* and for such a step's loads, if the tile is full */
    COST_AWKWARD,    /* more for each operand whose loads are narrow or scattered */
    COST_LONE_BLOCK, /* the same when there are no other blocks to hide latency */
    COST_LONE_STEP,
    COST_MEGABYTE,        /* of the operands, from memory */
    COST_EXCHANGE,        /* for split-K, */
    COST_MAIL,            /* and for each whole tile that a multiprocessor sends */
    COST_REPACK,          /* for that launch, */
    COST_REPACK_MEGABYTE, /* and for its traffic */
    COST_ALONG_K,         /* more in each step for an operand that runs along K */
    COST_RAGGED,          /* more for a tile of a C that is not aligned */
    COST_COUNT
};

/* Microseconds. */
typedef struct {
    float of[COST_COUNT];
} kernel_costs;

typedef struct {
    int element_bytes;
    const char *kernel;
    kernel_costs costs;
} fitted_kernel;

/* Written by tools/calibrate. Ends with a row that has no kernel. */
extern const fitted_kernel fitted_kernels[];

/* NULL for a kernel that has not been calibrated. */
const kernel_costs *costs_of(mmb_dtype dtype, const gpu_kernel *kernel);

/* Without costs, it goes by the card's peak rates. */
double predict_microseconds(const gpu_plan *plan, const gpu_card *card, const kernel_costs *costs);
kernel_costs nominal_costs(mmb_dtype dtype, const gpu_kernel *kernel);

/* With the costs that were fitted to its kernel. */
double predict_plan(const gpu_plan *plan, const gpu_card *card);

#endif
