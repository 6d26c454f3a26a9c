/* Every loop over a matrix that the checks need, written once for the host and the GPU. A device
 * only deals out the spans: contiguous ones to CPU threads, interleaved ones to GPU threads. */
#ifndef HARNESS_CHECK_PASS_H
#define HARNESS_CHECK_PASS_H

#include "harness/check/pattern.h"

typedef struct {
    void *data;
    mmb_dtype dtype;
    int64_t batches, rows, cols;
    int64_t batch_step, row_step, col_step;
} matrix;

typedef struct {
    int64_t batch, row, col;
} position;

/* One element of A B, or a part of its sum. */
typedef struct {
    position at;
    double actual, initial; /* C after the call and before it */
    double sum, sum_low;    /* in twice the precision of a double, for f64 inputs */
    double magnitude;       /* |A||B| */
} dot;

typedef enum {
    PASS_FILL,     /* target = data */
    PASS_MATCH,    /* finds where target differs from data */
    PASS_FINITE,   /* finds where target is NaN or infinite */
    PASS_WEIGH,    /* sums += factor * data * weights, along each line, modulo 2^64 */
    PASS_WEIGH_C,  /* the same for what target holds */
    PASS_PRODUCTS, /* finds where target is not factor times one product of data and other */
    PASS_DOTS,     /* computes chosen elements of A B; a line is one element, its length K */
} pass_kind;

/* Both only ever rise, so that zeros are the start. */
typedef struct {
    uint64_t first; /* the complement of the lowest index found, or 0 */
    uint64_t worst; /* the bits of the largest relative error, a double */
} findings;

typedef struct {
    pass_kind kind;
    matrix target;
    bool down;  /* lines are columns, not rows */
    bool alone; /* on one CPU thread */
    int64_t lines, length, parts;
    pattern data, other;
    findings *found;
    int64_t factor;
    double tolerance;

    const uint64_t *weights; /* for each batch, one for each step of a line; nullptr: odd hashes */
    uint64_t weight_key;
    uint64_t *sums;

    matrix a, b;
    int64_t first_dot;
    bool scattered; /* a sample of C, not consecutive elements */
    dot *dots;      /* `parts` for each line */
} pass;

typedef struct {
    int64_t line, part;
    int64_t first, end, step;
} span;

#ifdef __CUDA_ARCH__
#define ATOMIC_ADD(word, value) atomicAdd((unsigned long long *)(word), value)
#define ATOMIC_RAISE(word, value) atomicMax((unsigned long long *)(word), value)
#else
#define ATOMIC_ADD(word, value) __atomic_fetch_add(word, value, __ATOMIC_RELAXED)
#define ATOMIC_RAISE(word, value)                                                 \
    for (uint64_t seen = 0;                                                       \
         seen < (value) && !__atomic_compare_exchange_n(word, &seen, value, true, \
                                                        __ATOMIC_RELAXED, __ATOMIC_RELAXED);)
#endif

MMB_INLINE void raise_to(uint64_t *word, uint64_t value) {
    if (value > *(volatile uint64_t *)word) {
        ATOMIC_RAISE(word, value);
    }
}

MMB_INLINE int64_t offset_of(const matrix *m, position at) {
    return at.batch * m->batch_step + at.row * m->row_step + at.col * m->col_step;
}

MMB_INLINE position position_of(const matrix *m, int64_t index) {
    position at = {index / m->cols / m->rows, index / m->cols % m->rows, index % m->cols};
    return at;
}

/* The corners of the first and the last batch, then every batch in turn, a quarter on the edges. */
MMB_INLINE position scattered_position(const matrix *m, uint64_t key, int64_t index) {
    position at = {index % m->batches, pick(hashed(key, (uint64_t)index * 3), m->rows),
                   pick(hashed(key, (uint64_t)index * 3 + 1), m->cols)};
    int64_t edge = pick(hashed(key, (uint64_t)index * 3 + 2), 16);
    if (index < 8) {
        at.batch = index & 4 ? m->batches - 1 : 0;
        at.row = index & 2 ? m->rows - 1 : 0;
        at.col = index & 1 ? m->cols - 1 : 0;
    } else if (edge < 2) {
        at.row = edge * (m->rows - 1);
    } else if (edge < 4) {
        at.col = (edge - 2) * (m->cols - 1);
    }
    return at;
}

/* Adds without rounding: what `sum` cannot hold goes to `sum_low`. */
MMB_INLINE void add_exactly(dot *total, double term) {
    double sum = total->sum + term, taken = sum - total->sum;
    total->sum_low += (total->sum - (sum - taken)) + (term - taken);
    total->sum = sum;
}

MMB_INLINE void compute_dot(const pass *p, span s) {
    int64_t index = p->first_dot + s.line;
    position at = p->scattered ? scattered_position(&p->target, p->weight_key, index)
                               : position_of(&p->target, index);
    double initial = pattern_value(&p->data, at.batch, at.row, at.col);
    dot total = {at,
                 mmb_load(p->target.dtype, p->target.data, offset_of(&p->target, at)),
                 stored_as(p->target.dtype, initial),
                 0,
                 0,
                 0};
    position row = {at.batch, at.row, 0}, col = {at.batch, at.col, 0};
    int64_t a_start = offset_of(&p->a, row), b_start = offset_of(&p->b, col);
    for (int64_t k = s.first; k < s.end; k += s.step) {
        double a = mmb_load(p->a.dtype, p->a.data, a_start + k * p->a.col_step);
        double b = mmb_load(p->a.dtype, p->b.data, b_start + k * p->b.col_step);
        double product = a * b;
        total.magnitude += fabs(product);
        if (p->a.dtype == MMB_F64) {
            add_exactly(&total, product);
            total.sum_low += fma(a, b, -product);
        } else {
            total.sum += product;
        }
    }
    p->dots[s.line * p->parts + s.part] = total;
}

MMB_INLINE double product_error(const pass *p, position at, double actual) {
    double a = (double)p->factor * mantissa_value(&p->data, hot_row(&p->data, at.batch, at.row));
    double b = mantissa_value(&p->other, element_index(&p->other, at.batch, at.col,
                                                       hot_column(&p->data, at.batch, at.row)));
    double error = fabs(fma(a, b, -actual) / (a * b));
    return error == error ? error : INFINITY;
}

/* Anything but an integer becomes a large odd number that no right result holds. */
MMB_INLINE uint64_t as_integer(double value) {
    int64_t whole = (int64_t)(fabs(value) < 0x1p53 ? value : 0x1p54);
    return (double)whole == value ? (uint64_t)whole : 0x6a09e667f3bcc909U;
}

MMB_INLINE uint64_t bits_of(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

/* A span's place in the target. */
typedef struct {
    int64_t batch, line;
    bool down;
} track;

MMB_INLINE position along(track t, int64_t i) {
    position at = {t.batch, t.down ? i : t.line, t.down ? t.line : i};
    return at;
}

MMB_INLINE double element_at(const matrix *m, position at) {
    return mmb_load(m->dtype, m->data, offset_of(m, at));
}

MMB_INLINE void weigh_line(const pass *p, span s, track t) {
    uint64_t sum = 0;
    for (int64_t i = s.first; i < s.end; i += s.step) {
        position at = along(t, i);
        uint64_t value = p->kind == PASS_WEIGH
                             ? (uint64_t)(int64_t)unspread_value(&p->data, at.batch, at.row, at.col)
                             : as_integer(element_at(&p->target, at));
        sum += value * (p->weights ? p->weights[t.batch * p->length + i]
                                   : hashed(p->weight_key, (uint64_t)i) | 1);
    }
    if (p->parts == 1)
        p->sums[s.line] += sum * (uint64_t)p->factor;
    else
        ATOMIC_ADD(&p->sums[s.line], sum * (uint64_t)p->factor);
}

/* Above the pass's tolerance where it has found something. Never NaN or negative. */
MMB_INLINE double fault_at(const pass *p, position at) {
    double value = element_at(&p->target, at);
    if (p->kind == PASS_PRODUCTS)
        return product_error(p, at, value);
    if (p->kind == PASS_FINITE)
        return fabs(value) < INFINITY ? 0 : 1;
    double right = stored_as(p->target.dtype, pattern_value(&p->data, at.batch, at.row, at.col));
    return right != right ? (value != value ? 0 : 1) : value == right ? 0 : 1;
}

/* The first loop has no branch, so that a CPU takes it in vectors. */
MMB_INLINE void search_line(const pass *p, span s, track t) {
    uint64_t worst = 0;
    for (int64_t i = s.first; i < s.end; i += s.step) {
        uint64_t fault = bits_of(fault_at(p, along(t, i)));
        worst = fault > worst ? fault : worst;
    }
    if (worst)
        raise_to(&p->found->worst, worst);
    for (int64_t i = s.first; worst > bits_of(p->tolerance) && i < s.end; i += s.step) {
        position at = along(t, i);
        if (fault_at(p, at) > p->tolerance) {
            raise_to(&p->found->first,
                     ~(uint64_t)((at.batch * p->target.rows + at.row) * p->target.cols + at.col));
            return;
        }
    }
}

MMB_INLINE void walk_line(const pass *p, span s) {
    const matrix *m = &p->target;
    int64_t lines_in_batch = p->down ? m->cols : m->rows,
            batch = m->batches == 1 ? 0 : s.line / lines_in_batch;
    track t = {batch, s.line - batch * lines_in_batch, p->down};
    if (p->kind == PASS_WEIGH || p->kind == PASS_WEIGH_C) {
        weigh_line(p, s, t);
    } else if (p->kind != PASS_FILL) {
        search_line(p, s, t);
    } else {
        for (int64_t i = s.first; i < s.end; i += s.step) {
            position at = along(t, i);
            mmb_store(m->dtype, m->data, offset_of(m, at),
                      pattern_value(&p->data, batch, at.row, at.col));
        }
    }
}

MMB_INLINE void run_span(const pass *p, span s) {
    if (p->kind == PASS_DOTS)
        compute_dot(p, s);
    else
        walk_line(p, s);
}

#endif
