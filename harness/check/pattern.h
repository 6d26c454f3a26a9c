/* The data in a matrix, as a pure function of the position. Nothing has to be stored to know what
 * an operand should hold. Compiled for the host and for the GPU. */
#ifndef HARNESS_CHECK_PATTERN_H
#define HARNESS_CHECK_PATTERN_H

#include "mmbench.h"

#ifdef __CUDACC__
#include <curand_kernel.h>
#endif

typedef enum {
    PATTERN_CONSTANT,
    /* The timed data. It comes from cuRAND on a GPU, so only its own device can repeat it. */
    PATTERN_UNIFORM,
    PATTERN_POSITIVE,
    PATTERN_NORMAL,

    /* The data of the checks, the same on every device. */
    PATTERN_INTEGERS,
    PATTERN_CANCELLING, /* integers whose products cancel in pairs, but for a few of size 1 */
    PATTERN_MANTISSAS,
    PATTERN_ONE_HOT, /* one element of PATTERN_MANTISSAS in each row */
} pattern_kind;

/* A is seen as M x K and B as N x K, so a column is a position along K in both. */
typedef struct {
    pattern_kind kind;
    uint64_t key;
    uint64_t shared_key; /* the same for A and B */
    int64_t batches, rows, cols;
    bool second; /* this is B */
    bool whole;  /* timed data: stretch to the range of i8 and round */
    int spike; /* if not 0, the first product is +- its square, and the last the negative of that */
    int limit; /* the largest integer, or the bits of a mantissa */
    int spread;    /* columns of A are scaled by up to 2^+-spread, and those of B by the inverse */
    int round;     /* one-hot: selects the positions */
    double amount; /* the constant, or the weight of a mantissa's last bit */
} pattern;

/* SplitMix64: element `index` of the stream that `key` names. */
MMB_INLINE uint64_t hashed(uint64_t key, uint64_t index) {
    uint64_t z = key + (index + 1) * 0x9e3779b97f4a7c15U;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9U;
    z = (z ^ z >> 27) * 0x94d049bb133111ebU;
    return z ^ z >> 31;
}

/* From 0 to `count` - 1, for a count below 2^32. */
MMB_INLINE int64_t pick(uint64_t bits, int64_t count) {
    return (int64_t)((bits >> 32) * (uint64_t)count >> 32);
}

MMB_INLINE uint64_t timed_bits(uint64_t key, uint64_t index) {
#ifdef __CUDA_ARCH__
    curandStatePhilox4_32_10_t state;
    curand_init(key, index, 0, &state);
    uint64_t high = curand(&state);
    return high << 32 | curand(&state);
#else
    return hashed(key, index);
#endif
}

/* A random permutation of 0 .. count - 1: a bijection on the next power of two, walked until it
 * lands inside. */
MMB_INLINE int64_t permuted(uint64_t key, int64_t index, int64_t count) {
    int bits = 1;
    while (count >> bits)
        bits++;
    uint64_t mask = ((uint64_t)1 << bits) - 1, x = (uint64_t)index;
    do {
        for (int round = 0; round < 3; round++) {
            x = (x * (key >> 11 * round | 1) + (key >> (32 + 7 * round))) & mask;
            x ^= x >> (bits + 1) / 2;
        }
    } while (x >= (uint64_t)count);
    return (int64_t)x;
}

MMB_INLINE uint64_t element_index(const pattern *p, int64_t batch, int64_t row, int64_t col) {
    return (uint64_t)((batch * p->rows + row) * p->cols + col);
}

MMB_INLINE double timed_value(const pattern *p, uint64_t index) {
    uint64_t bits = timed_bits(p->key, index);
    double value = (double)(int64_t)(bits >> 11) * 0x1p-53, stretch = INT8_MAX;
    if (p->kind == PATTERN_NORMAL) {
        double radius = sqrt(-2 * log(((double)(bits >> 32) + 1) * 0x1p-32));
        value = radius * cos((double)(uint32_t)bits * (2 * 3.141592653589793 * 0x1p-32));
        stretch /= 4;
    } else if (p->kind != PATTERN_POSITIVE) {
        value = 2 * value - 1;
    }
    return p->whole ? fmax(-127.0, fmin(127.0, rint(value * stretch))) : value;
}

MMB_INLINE double integer_value(const pattern *p, int64_t batch, int64_t row, int64_t col) {
    enum { MOST_SINGLES = 128 };
    int64_t source = col, limit = p->limit, scale = 1;
    bool opposite = false;
    if (p->spike && (col == 0 || col == p->cols - 1)) {
        source = 0;
        limit = 1;
        scale = p->spike;
        opposite = col != 0;
    } else if (p->kind == PATTERN_CANCELLING) {
        int64_t edge = p->spike != 0, count = p->cols - 2 * edge;
        int64_t place = permuted(p->shared_key, col - edge, count);
        int64_t singles = count <= MOST_SINGLES ? count : MOST_SINGLES - count % 2;
        if (place < singles)
            limit = 1;
        else
            opposite = (place - singles) % 2;
        source = edge + place - opposite;
    }
    uint64_t bits = hashed(p->key, element_index(p, batch, row, source));
    int64_t sign = 1 - 2 * (int64_t)((bits & 1) ^ (opposite & p->second));
    return (double)(sign * scale * (1 + pick(bits, limit)));
}

/* A random sign, and `limit` significant bits of which the first and the last are set. */
MMB_INLINE double mantissa_value(const pattern *p, uint64_t index) {
    uint64_t bits = hashed(p->key, index);
    int64_t whole = (int64_t)((bits | (uint64_t)1 << 63) >> (64 - p->limit) | 1);
    return (double)((1 - 2 * (int64_t)(bits & 1)) * whole) * p->amount;
}

/* Numbers the rows of all batches and rounds. */
MMB_INLINE uint64_t hot_row(const pattern *p, int64_t batch, int64_t row) {
    return (uint64_t)((p->round * p->batches + batch) * p->rows + row);
}

MMB_INLINE int64_t hot_column(const pattern *p, int64_t batch, int64_t row) {
    uint64_t index = hot_row(p, batch, row);
    return index == 0 ? 0 : index == 1 ? p->cols - 1 : pick(hashed(p->shared_key, index), p->cols);
}

MMB_INLINE double unspread_value(const pattern *p, int64_t batch, int64_t row, int64_t col) {
    switch (p->kind) {
    case PATTERN_CONSTANT: return p->amount;
    case PATTERN_INTEGERS:
    case PATTERN_CANCELLING: return integer_value(p, batch, row, col);
    case PATTERN_MANTISSAS: return mantissa_value(p, element_index(p, batch, row, col));
    case PATTERN_ONE_HOT:
        return col == hot_column(p, batch, row) ? mantissa_value(p, hot_row(p, batch, row)) : 0;
    default: return timed_value(p, element_index(p, batch, row, col));
    }
}

MMB_INLINE double pattern_value(const pattern *p, int64_t batch, int64_t row, int64_t col) {
    double value = unspread_value(p, batch, row, col);
    if (!p->spread)
        return value;
    int exponent = (int)pick(hashed(p->shared_key, ~(uint64_t)col), 2 * p->spread + 1) - p->spread;
    return value * mmb_pow2(p->second ? -exponent : exponent);
}

/* The value as an element of `dtype` holds it. */
MMB_INLINE double stored_as(mmb_dtype dtype, double value) {
    union {
        double f64;
        float f32;
        int32_t i32;
        uint16_t half;
    } cell;
    mmb_store(dtype, &cell, 0, value);
    return mmb_load(dtype, &cell, 0);
}

#endif
