/* A model of how long a plan takes. It knows a kernel by a few costs, and nothing of any shape. */
#ifndef KERNELS_CUDA_COSTS_H
#define KERNELS_CUDA_COSTS_H

#include "kernels/cuda/plan.h"

enum {
    COST_LAUNCH,
    /* What a block takes of its multiprocessor: */
    COST_BLOCK,    /* whatever its work */
    COST_OUTPUT,   /* for a whole tile of C, */
    COST_RAGGED,   /* and more if C is not aligned */
    COST_MAIL,     /* or for sending that tile, under split-K */
    COST_STEP,     /* for each `depth` of K, */
    COST_ALONG_K,  /* and more for each operand that runs along K */
    COST_A_ACROSS, /* for a step's loads of a full tile, by how each operand runs, */
    COST_A_ALONG,
    COST_B_ACROSS,
    COST_B_ALONG,
    COST_AWKWARD_A, /* and more if they are narrow or scattered */
    COST_AWKWARD_B,
    COST_CONFLICT, /* or meet in the banks of L1 */

    /* How long a block lasts when no others hide its latency: */
    COST_LONE_BLOCK,
    COST_LONE_STEP,
    COST_LONE_AWKWARD,
    /* Memory traffic: */
    COST_MEGABYTE,
    COST_AWKWARD_MEGABYTE,
    COST_TORN_MEGABYTE,   /* of a C whose sectors several tiles write parts of */
    COST_SHARED_MEGABYTE, /* read by more than one tile, and so from L2 */
    /* Once for each call that has them: */
    COST_CROWDING,  /* more blocks than multiprocessors */
    COST_NO_ROOM,   /* for the next kernel's blocks, so that its launch shows */
    COST_UNFETCHED, /* nothing is fetched ahead */
    COST_UNEVEN,    /* idle multiprocessors, which the next kernel crowds onto */
    COST_EXCHANGE,
    COST_EARLY_EXCHANGE, /* and more if K fits the ring, so that the next kernel starts at once */
    COST_LAST_MAIL,      /* for a whole tile, which nothing overlaps */
    COST_SENDER,         /* for each split */
    COST_REPACK,
    COST_REPACK_MEGABYTE,
    COST_OVERLAP, /* no time, but the order of the norm that joins the three bounds */
    COST_COUNT
};

/* Microseconds. */
typedef struct {
    float of[COST_COUNT];
} kernel_costs;

typedef struct {
    int element_bytes;
    bool awkward;
    const char *kernel;
    kernel_costs costs;
} fitted_kernel;

/* The H100 that the costs are for, to plan for where there is none. */
static const gpu_card fitted_card = {HOPPER, 132, 226 << 10};

/* Written by tools/fit_costs. Ends with a row that has no kernel. */
extern const fitted_kernel fitted_kernels[];

/* A kernel has other costs when its loads are narrow or scattered. */
bool is_awkward(const gpu_plan *plan);

/* nullptr for a kernel that has not been calibrated. */
const kernel_costs *costs_of(const gpu_plan *plan);

/* Without costs, it goes by the card's peak rates. */
double predict_microseconds(const gpu_plan *plan, const gpu_card *card, const kernel_costs *costs);
kernel_costs nominal_costs(mmb_dtype dtype, const gpu_kernel *kernel);

/* With the costs that were fitted to its kernel. */
double predict_plan(const gpu_plan *plan, const gpu_card *card);

#endif
