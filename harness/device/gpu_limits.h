/* What a GPU can do at best: from its clocks and its architecture, or found by trying. */
#ifndef HARNESS_DEVICE_GPU_LIMITS_H
#define HARNESS_DEVICE_GPU_LIMITS_H

#include "harness/device/device.h"

/* `zeros` is device memory as large as the L2 cache, for the probes to read. */
void learn_gpu_limits(int index, const device_info *info, void *zeros);

/* At the highest clock. NaN where cards of one architecture differ. */
double gpu_peak_flops(mmb_dtype dtype, int threads, double patience);

/* For one copy of the matrices: over the memory bus, or from L2 as far as warm ones fit there. */
double gpu_read_seconds(const stretch matrices[OPERAND_COUNT], int threads, bool cold);

double gpu_launch_seconds(bool recorded, bool awaited);

#endif
