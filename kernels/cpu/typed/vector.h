/* One vector of REAL in the instruction set that this file is being compiled for. */
#ifndef KERNELS_CPU_TYPED_VECTOR_H
#define KERNELS_CPU_TYPED_VECTOR_H

#include "kernels/cpu/sizes.h"

#if defined(HALF_WIDTH)
#include <immintrin.h>
enum { VECTOR_BYTES = 32, REGISTERS = 32 };
#elif defined(__AVX512F__)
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
enum {
    LANES = VECTOR_BYTES / sizeof(real),
    LINE = 64 / sizeof(real),
    WORDS = sizeof(real) / sizeof(int32_t)
};
typedef real vector __attribute__((vector_size(VECTOR_BYTES)));
typedef real loose_vector
    __attribute__((vector_size(VECTOR_BYTES), aligned(sizeof(real)), may_alias));

#define UNROLLED _Pragma("GCC unroll 16")

MMB_INLINE vector load(const real *from) { return *(const loose_vector *)from; }
MMB_INLINE void store(real *to, vector value) { *(loose_vector *)to = value; }

/* GCC would rather load a vector again for each of a few uses than keep it in a register. */
MMB_INLINE vector held(vector value) {
#ifdef __AVX2__
    __asm__("" : "+v"(value));
#endif
    return value;
}

/* The first `count` lanes. The others load as zeros, and their memory is not touched. */
#if defined(__AVX512F__)
typedef __mmask16 lane_mask;
MMB_INLINE lane_mask first_lanes(int count) { return (lane_mask)((1U << count * WORDS) - 1); }
#ifdef HALF_WIDTH
#define MASKED(operation) _mm256_##operation
typedef __m256 words;
#else
#define MASKED(operation) _mm512_##operation
typedef __m512 words;
#endif
MMB_INLINE vector load_some(const real *from, lane_mask mask) {
    return (vector)MASKED(maskz_loadu_ps)(mask, from);
}
MMB_INLINE void store_some(real *to, vector value, lane_mask mask) {
    MASKED(mask_storeu_ps)(to, mask, (words)value);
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
    vector value = {};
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

typedef typeof(_Generic((real)0, float: (int32_t)0, default: (int64_t)0)) lane_index;
typedef lane_index lane_indices __attribute__((vector_size(VECTOR_BYTES)));

/* Indices from LANES on pick from `second`. */
MMB_INLINE vector pick_lanes(vector first, vector second, lane_indices from) {
#ifdef __clang__ /* for the linters */
    vector picked;
    UNROLLED for (int lane = 0; lane < LANES; lane++) picked[lane] =
        (from[lane] < LANES ? first : second)[from[lane] % LANES];
    return picked;
#else
    return __builtin_shuffle(first, second, from);
#endif
}

/* Alternate lanes of the two, from their low halves (0) or their high halves (1). */
MMB_INLINE vector interleave(vector first, vector second, int half) {
    lane_indices from = {};
    UNROLLED for (int lane = 0; lane < LANES; lane++) from[lane] =
        half * LANES / 2 + lane / 2 + lane % 2 * LANES;
    return pick_lanes(first, second, from);
}

MMB_INLINE void transpose(vector square[LANES]) {
    UNROLLED for (int step = 1; step < LANES; step *= 2) {
        vector next[LANES];
        UNROLLED for (int i = 0; i < LANES; i++) next[i] =
            interleave(square[i / 2], square[i / 2 + LANES / 2], i % 2);
        UNROLLED for (int i = 0; i < LANES; i++) square[i] = next[i];
    }
}

/* Lane i is the sum of the lanes of `parts[i]`, for i below `count`, a power of two up to LANES. */
MMB_INLINE vector add_across(vector *parts, int count) {
    UNROLLED for (int half = count / 2; half > 0; half /= 2) UNROLLED for (int i = 0; i < half; i++)
        parts[i] =
            interleave(parts[i], parts[i + half], 0) + interleave(parts[i], parts[i + half], 1);
    UNROLLED for (int half = LANES / 2; half >= count; half /= 2) {
        lane_indices from = {};
        UNROLLED for (int lane = 0; lane < LANES; lane++) from[lane] = lane ^ half;
        parts[0] += pick_lanes(parts[0], parts[0], from);
    }
    return parts[0];
}

#endif
