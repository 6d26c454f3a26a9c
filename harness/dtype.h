/* What the harness knows of each element type. */
#ifndef HARNESS_DTYPE_H
#define HARNESS_DTYPE_H

#include "mmbench.h"

enum { DTYPE_COUNT = MMB_I32 + 1 };

typedef struct {
    const char *name;
    const char *aliases; /* separated by spaces */
    mmb_dtype output;    /* unless --out-dtype says otherwise */
    int precision;       /* significant bits as stored */
    int sum_bits;        /* significant bits of the sums of such inputs */
    double kept_bits;    /* what a single product must keep, as an output of this type */
    double largest;
    double tiniest;    /* the smallest subnormal */
    int wide_exponent; /* how far the `wide` fill scales */
    int spike; /* for the exact check, where the precision check cannot see sums kept in 16 bits */
} dtype_info;

extern const dtype_info dtypes[DTYPE_COUNT];

bool dtype_named(const char *name, mmb_dtype *dtype);

static inline bool can_output(mmb_dtype from, mmb_dtype to) {
    return to == dtypes[from].output || (mmb_size(dtypes[from].output) == 2 && to == MMB_F32);
}

static inline bool is_integer_type(mmb_dtype dtype) { return dtype == MMB_I8 || dtype == MMB_I32; }

/* Appends the names in a set of MMB_TYPE bits. */
void append_dtypes(char *text, size_t size, unsigned set);

#endif
