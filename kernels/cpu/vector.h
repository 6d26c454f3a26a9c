/* One vector of REAL in the instruction set that this file is being compiled for. */
#ifndef KERNELS_CPU_VECTOR_H
#define KERNELS_CPU_VECTOR_H

#include "mmbench.h"

#if defined(__AVX512F__)
#include <immintrin.h>
enum { VECTOR_BYTES = 64, REGISTERS = 32 };
#elif defined(__AVX2__)
#include <immintrin.h>
enum { VECTOR_BYTES = 32, REGISTERS = 16 };
#elif defined(__aarch64__)
enum { VECTOR_BYTES = 16, REGISTERS = 32 };
#else
enum { VECTOR_BYTES = 16, REGISTERS = 16 };
#endif

typedef REAL real;
enum { LANES = VECTOR_BYTES / sizeof(real), WORDS = sizeof(real) / sizeof(int32_t) };
typedef real vector __attribute__((vector_size(VECTOR_BYTES)));
typedef real loose_vector
    __attribute__((vector_size(VECTOR_BYTES), aligned(sizeof(real)), may_alias));

MMB_INLINE vector load(const real *from) { return *(const loose_vector *)from; }
MMB_INLINE void store(real *to, vector value) { *(loose_vector *)to = value; }

/* The first `count` lanes. The others load as zeros, and their memory is not touched. */
#if defined(__AVX512F__)
typedef __mmask16 lane_mask;
MMB_INLINE lane_mask first_lanes(int count) { return (lane_mask)((1U << count * WORDS) - 1); }
MMB_INLINE vector load_some(const real *from, lane_mask mask) {
    return (vector)_mm512_maskz_loadu_ps(mask, from);
}
MMB_INLINE void store_some(real *to, vector value, lane_mask mask) {
    _mm512_mask_storeu_ps(to, mask, (__m512)value);
}
#elif defined(__AVX2__)
typedef __m256i lane_mask;
MMB_INLINE lane_mask first_lanes(int count) {
    return _mm256_cmpgt_epi32(_mm256_set1_epi32(count * WORDS),
                              _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
}
MMB_INLINE vector load_some(const real *from, lane_mask mask) {
    return (vector)_mm256_maskload_ps((const float *)from, mask);
}
MMB_INLINE void store_some(real *to, vector value, lane_mask mask) {
    _mm256_maskstore_ps((float *)to, mask, (__m256)value);
}
#else
typedef int lane_mask;
MMB_INLINE lane_mask first_lanes(int count) { return count; }
MMB_INLINE vector load_some(const real *from, lane_mask count) {
    vector value = {0};
    for (int lane = 0; lane < LANES; lane++)
        if (lane < count)
            value[lane] = from[lane];
    return value;
}
MMB_INLINE void store_some(real *to, vector value, lane_mask count) {
    for (int lane = 0; lane < LANES; lane++)
        if (lane < count)
            to[lane] = value[lane];
}
#endif

#endif
