/* The textbook product: one sum for each element of C, in the order of k. */
#ifndef KERNELS_CPU_NAIVE_H
#define KERNELS_CPU_NAIVE_H

#include "mmbench.h"

void naive_row(const mmb_call *call, int64_t batch, int64_t row);

#endif
