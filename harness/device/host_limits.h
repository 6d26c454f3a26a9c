/* What the host's cores and caches can do at best, found by trying. */
#ifndef HARNESS_DEVICE_HOST_LIMITS_H
#define HARNESS_DEVICE_HOST_LIMITS_H

#include "harness/device/device.h"

/* From every cache of every core. */
void evict_from_caches(stretch memory);

/* The best rate of vector multiply-adds that this process has seen. NaN but for f32 and f64, since
 * other types may have matrix units. */
double host_peak_flops(mmb_dtype dtype, int threads, double patience);

/* The time that the threads need just to read one copy of the matrices, where they lie. */
double host_read_seconds(const stretch matrices[OPERAND_COUNT], int threads, bool cold);

#endif
