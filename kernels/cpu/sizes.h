/* Arithmetic on sizes. */
#ifndef KERNELS_CPU_SIZES_H
#define KERNELS_CPU_SIZES_H

#include "mmbench.h"

MMB_INLINE int64_t least(int64_t a, int64_t b) { return a < b ? a : b; }
MMB_INLINE int64_t most(int64_t a, int64_t b) { return a > b ? a : b; }
MMB_INLINE int64_t parts_of(int64_t size, int64_t part) { return (size + part - 1) / part; }
MMB_INLINE int64_t round_up(int64_t size, int64_t unit) { return parts_of(size, unit) * unit; }

#endif
