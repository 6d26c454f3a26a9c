/* The interface between mmbench and a backend, built in or loaded with --plugin.
 *
 * The harness owns the memory, the data, the clock and the verdict. A backend multiplies:
 *
 *     static const char *multiply(const mmb_call *call) { ...; return NULL; }
 *     MMB_PLUGIN(.multiply = multiply);
 *
 * A function that returns text returns NULL when all is well. The harness copies the text before
 * it calls the backend again, so a static buffer will do. */
#ifndef MMBENCH_H
#define MMBENCH_H

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* Changes whenever a struct below does. A plugin built for another version is refused. */
#define MMB_VERSION 1

typedef enum { MMB_CPU, MMB_GPU } mmb_device;

/* tf32 is stored as f32, and i32 is only an output type. */
typedef enum { MMB_F64, MMB_F32, MMB_TF32, MMB_F16, MMB_BF16, MMB_E4M3, MMB_I8, MMB_I32 } mmb_dtype;
#define MMB_TYPE(dtype) (1U << (dtype))

/* C = alpha op(A) op(B) + beta C, for each of `batch` products. Always row-major:
 *
 *     op(A)[i][p] is a[trans_a ? p * lda + i : i * lda + p]     i < m, p < k
 *     op(B)[p][j] is b[trans_b ? j * ldb + p : p * ldb + j]     j < n
 *     C[i][j]     is c[i * ldc + j]
 *
 * Leading dimensions and batch strides count elements. When beta is 0, C must not be read. */
typedef struct {
    int64_t m, n, k, batch;
    int64_t lda, ldb, ldc;
    int64_t stride_a, stride_b, stride_c;
    bool trans_a, trans_b;
    double alpha, beta;
    mmb_dtype dtype, out_dtype;
} mmb_problem;

typedef struct {
    /* Fixed from `prepare` to `release`, except that the checks use other values for an alpha or
     * a beta that is neither 0 nor 1. */
    mmb_problem problem;
    /* On the backend's device, aligned to 256 bytes. They change from call to call. */
    const void *a, *b;
    void *c;
    /* On the backend's device, and zeroed once, before `prepare`. */
    void *workspace;
    size_t workspace_bytes;
    void *stream; /* GPU: the cudaStream_t to launch on */
    int threads;  /* CPU: how many threads to use; also OpenMP's default */
    void *state;  /* the backend's own, from `open` or `prepare` */
    /* `prepare` may offer several ways to multiply. The harness times each `variant`, from 0, and
     * then checks and reports the fastest. */
    int variants, variant;
} mmb_call;

typedef struct {
    const char *argument; /* in: the PATH of blas:PATH */
    int threads;          /* in: fixed for the life of the process */
    unsigned dtypes;      /* in and out: take away the types that this library lacks */
    void *state;          /* out: the first value of each call's `state` */
    char version[256];    /* out: goes into the results */
    char warning[256];    /* out: printed once */
} mmb_library;

/* What a backend handles beyond one packed, untransposed C = A B. Other cases are skipped. */
enum {
    MMB_TRANSPOSES = 1,
    MMB_PADDING = 2, /* leading dimensions wider than the rows */
    MMB_BATCHES = 4,
    MMB_SCALING = 8,     /* alpha other than 1, beta other than 0 */
    MMB_F32_OUTPUT = 16, /* f32 output from f16, bf16 or e4m3 inputs */
    MMB_ALL_FEATURES = 31,
};

enum {
    MMB_SERIAL = 1,   /* a CPU backend that has one thread, so --threads does not sweep it */
    MMB_VENDOR = 2,   /* a library that others are compared with by default */
    MMB_EMULATED = 4, /* f32 from narrower products: 20 bits are required, not 22 */
};

/* Start a message from `multiply` with this when only the call shows that a library lacks a case.
 * The case is then skipped, not failed. */
#define MMB_UNSUPPORTED "unsupported: "

/* Only `multiply` is required. C++ wants the fields named in this order. */
typedef struct {
    int version;
    mmb_device device;
    unsigned dtypes; /* MMB_TYPE(...) | ...; 0 means f32 */
    unsigned features;
    unsigned traits;
    /* Once for each process. Returns why the backend is unavailable. */
    const char *(*open)(mmb_library *library);
    /* Returns why a case is not taken, and what would work. */
    const char *(*refuse)(const mmb_problem *problem);
    /* Bytes of workspace that a case needs. */
    size_t (*workspace)(const mmb_call *call);
    /* Untimed set-up, without the operands. Returns why the case is skipped. */
    const char *(*prepare)(mmb_call *call);
    /* The timed part. All work that depends on the operands' values belongs here. */
    const char *(*multiply)(const mmb_call *call);
    /* Names the kernel that the last call ran. */
    const char *(*describe)(const mmb_call *call);
    /* Undoes a `prepare` that succeeded. */
    void (*release)(mmb_call *call);
} mmb_backend;

/* A C file that drives a GPU defines this as MMB_GPU before it includes the header. */
#ifndef MMB_PLUGIN_DEVICE
#ifdef __CUDACC__
#define MMB_PLUGIN_DEVICE MMB_GPU
#else
#define MMB_PLUGIN_DEVICE MMB_CPU
#endif
#endif

#ifdef __cplusplus
#define MMB_EXPORT extern "C" __attribute__((visibility("default")))
#else
#define MMB_EXPORT __attribute__((visibility("default")))
#endif

#define MMB_PLUGIN(...)                             \
    MMB_EXPORT const mmb_backend mmbench_plugin = { \
        .version = MMB_VERSION, .device = MMB_PLUGIN_DEVICE, __VA_ARGS__}

/* Elements of any type, for host and device code that values brevity over speed. */

#ifdef __CUDACC__
#define MMB_INLINE static inline __host__ __device__ __attribute__((always_inline))
#else
#define MMB_INLINE static inline __attribute__((always_inline))
#endif

MMB_INLINE int64_t mmb_index_a(const mmb_problem *p, int64_t batch, int64_t i, int64_t k) {
    return batch * p->stride_a + (p->trans_a ? k * p->lda + i : i * p->lda + k);
}

MMB_INLINE int64_t mmb_index_b(const mmb_problem *p, int64_t batch, int64_t k, int64_t j) {
    return batch * p->stride_b + (p->trans_b ? j * p->ldb + k : k * p->ldb + j);
}

MMB_INLINE int64_t mmb_index_c(const mmb_problem *p, int64_t batch, int64_t i, int64_t j) {
    return batch * p->stride_c + i * p->ldc + j;
}

MMB_INLINE int mmb_size(mmb_dtype dtype) {
    switch (dtype) {
    case MMB_F64: return 8;
    case MMB_F16:
    case MMB_BF16: return 2;
    case MMB_E4M3:
    case MMB_I8: return 1;
    default: return 4;
    }
}

/* 2^exponent, for exponents of normal doubles. */
MMB_INLINE double mmb_pow2(int exponent) {
    uint64_t bits = (uint64_t)(exponent + 1023) << 52;
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* A narrow float has a sign bit, `range` exponent bits and `fraction` fraction bits. Codes above
 * `largest` are not finite: the next one is infinity, unless it is the last and so NaN (e4m3). */
MMB_INLINE double mmb_widen(unsigned bits, int range, int fraction, unsigned largest) {
    unsigned sign = 1U << (range + fraction), code = bits & (sign - 1), one = 1U << fraction;
    int exponent = code < one ? 1 : (int)(code >> fraction), bias = (1 << (range - 1)) - 1;
    double size = (code < one ? code : one + code % one) * mmb_pow2(exponent - bias - fraction);
    if (code > largest)
        size = code == largest + 1 && code != sign - 1 ? INFINITY : NAN;
    return bits & sign ? -size : size;
}

MMB_INLINE unsigned mmb_narrow(double value, int range, int fraction, unsigned largest) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    unsigned sign = (unsigned)(bits >> 63) << (range + fraction);
    int exponent = (int)(bits >> 52 & 2047) - 1023, bias = (1 << (range - 1)) - 1;
    if (isnan(value))
        return (1U << (range + fraction)) - 1;
    if (exponent > bias + 1)
        return sign | (largest + 1);
    if (exponent < 1 - bias)
        exponent = 1 - bias;
    /* A fraction that rounds up carries into the exponent. */
    unsigned code = (unsigned)rint(fabs(value) * mmb_pow2(fraction - exponent)) +
                    ((unsigned)(exponent + bias - 1) << fraction);
    return sign | (code > largest ? largest + 1 : code);
}

MMB_INLINE double mmb_load(mmb_dtype dtype, const void *data, int64_t index) {
    switch (dtype) {
    case MMB_F64: return ((const double *)data)[index];
    case MMB_F16: return mmb_widen(((const uint16_t *)data)[index], 5, 10, 0x7bff);
    case MMB_BF16: return mmb_widen(((const uint16_t *)data)[index], 8, 7, 0x7f7f);
    case MMB_E4M3: return mmb_widen(((const uint8_t *)data)[index], 4, 3, 0x7e);
    case MMB_I8: return ((const int8_t *)data)[index];
    case MMB_I32: return ((const int32_t *)data)[index];
    default: return ((const float *)data)[index];
    }
}

/* Floats round to nearest, ties to even. Integers must be whole and in range. */
MMB_INLINE void mmb_store(mmb_dtype dtype, void *data, int64_t index, double value) {
    switch (dtype) {
    case MMB_F64: ((double *)data)[index] = value; break;
    case MMB_F16: ((uint16_t *)data)[index] = (uint16_t)mmb_narrow(value, 5, 10, 0x7bff); break;
    case MMB_BF16: ((uint16_t *)data)[index] = (uint16_t)mmb_narrow(value, 8, 7, 0x7f7f); break;
    case MMB_E4M3: ((uint8_t *)data)[index] = (uint8_t)mmb_narrow(value, 4, 3, 0x7e); break;
    case MMB_I8: ((int8_t *)data)[index] = (int8_t)value; break;
    case MMB_I32: ((int32_t *)data)[index] = (int32_t)value; break;
    default: ((float *)data)[index] = (float)value;
    }
}

#endif
