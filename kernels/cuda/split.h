/* f32 as two f16 halves: the scaling, and when that is as good as f32.
 *
 * Each row of A and column of B is scaled by a power of two that puts its largest element in
 * [2^14, 2^15). An element down to 2^-16 of that keeps 22 bits in its halves. A smaller one is
 * "lossy": it is off by up to 2^-39 of the largest. That is harmless if every sum also has many
 * large terms, which holds when few elements of both lines are "small", below 2^-7 of their
 * largest. */
#ifndef KERNELS_CUDA_SPLIT_H
#define KERNELS_CUDA_SPLIT_H

#include "mmbench.h"

enum {
    SPLIT_TOP_EXPONENT = 14,
    SPLIT_SMALL_EXPONENT = SPLIT_TOP_EXPONENT - 7,
    SPLIT_LOSSY_EXPONENT = SPLIT_TOP_EXPONENT - 16,
    SPLIT_WIDEST_EXPONENT = 50, /* of a line's largest element, so that no scale overflows */
    F32_BIAS = 127,
};

/* What the split finds in A. Its findings in B follow, SPLIT_FINDING_BITS higher. */
enum {
    SPLIT_OUT_OF_RANGE = 1, /* Inf, NaN, or a line near an end of the range */
    SPLIT_LOSSY = 2,
    SPLIT_SOME_SMALL = 4, /* a line has over 1/4 small elements, zeros included */
    SPLIT_MOST_SMALL = 8, /* over 5/8 */
    SPLIT_FINDING_BITS = 4,
};

/* If it is not for want of lossy elements, then at least 1/8 of each sum's terms are large. */
MMB_INLINE bool split_is_safe(unsigned findings) {
    unsigned a = findings, b = findings >> SPLIT_FINDING_BITS;
    bool sums_are_large = !((a | b) & SPLIT_MOST_SMALL) && !(a & b & SPLIT_SOME_SMALL);
    return !((a | b) & SPLIT_OUT_OF_RANGE) && (sums_are_large || !((a | b) & SPLIT_LOSSY));
}

/* `maximum` is the bits of a line's largest magnitude. A line of zeros needs no scale. */
MMB_INLINE int split_exponent(unsigned maximum) {
    return maximum ? (int)(maximum >> 23) - F32_BIAS : 0;
}

MMB_INLINE float split_pow2(int exponent) {
    uint32_t bits = (uint32_t)(exponent + F32_BIAS) << 23;
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

MMB_INLINE float split_scale(unsigned maximum) {
    return split_pow2(SPLIT_TOP_EXPONENT - split_exponent(maximum));
}
MMB_INLINE float split_unscale(unsigned maximum) {
    return split_pow2(split_exponent(maximum) - SPLIT_TOP_EXPONENT);
}

#endif
