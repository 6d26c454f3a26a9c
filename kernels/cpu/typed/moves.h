/* Data on its way into a kernel's order, and sums on their way into C. */
#ifndef KERNELS_CPU_TYPED_MOVES_H
#define KERNELS_CPU_TYPED_MOVES_H

#include "kernels/cpu/leaves.h"
#include "kernels/cpu/typed/vector.h"

MMB_INLINE void update_element(real *to, real sum, real alpha, real beta) {
    *to = beta != 0 ? alpha * sum + beta * *to : alpha * sum;
}

MMB_INLINE void update_lanes(real *to, vector sums, real alpha, real beta, bool ragged,
                             lane_mask mask) {
    vector result = alpha * sums;
    if (beta != 0)
        result += beta * (ragged ? load_some(to, mask) : load(to));
    if (ragged)
        store_some(to, result, mask);
    else
        store(to, result);
}

/* Lines past the last repeat it, which spares a branch for each. */
MMB_INLINE void load_transposed(vector square[LANES], const real *from, int64_t step, int64_t lines,
                                int64_t length) {
    lane_mask mask = first_lanes((int)least(LANES, length));
    UNROLLED for (int i = 0; i < LANES; i++) {
        square[i] = length >= LANES ? load(from) : load_some(from, mask);
        from += i + 1 < lines ? step : 0;
    }
    transpose(square);
}

static void pack_transposed(real *to, strided from, int64_t outer, int64_t depth, int64_t width) {
    for (int64_t first = 0; first < outer; first += width, to += width * depth) {
        const int64_t count = least(width, outer - first);
        for (int64_t i = 0; i < count; i += LANES) {
            const real *source = (const real *)from.data + (first + i) * from.outer_step;
            const bool whole = i + LANES <= width;
            const lane_mask mask = first_lanes((int)least(LANES, width - i));
            for (int64_t k = 0; k < depth; k += LANES) {
                vector square[LANES];
                load_transposed(square, source + k, from.outer_step, count - i, depth - k);
                if (outer - first - i > LANES)
                    UNROLLED for (int line = 0; line < LANES; line++)
                        __builtin_prefetch(source + k + (LANES + line) * from.outer_step);
                UNROLLED for (int line = 0; line < LANES; line++) {
                    if (k + line < depth && whole)
                        store(to + (k + line) * width + i, square[line]);
                    else if (k + line < depth)
                        store_some(to + (k + line) * width + i, square[line], mask);
                }
            }
        }
    }
}

static void pack(void *packed, strided from, int64_t outer, int64_t depth, int64_t width) {
    enum { STREAMS = 8 };
    if (from.outer_step != 1) {
        pack_transposed(packed, from, outer, depth, width);
        return;
    }
    /* A few lines at a time: enough to keep memory busy, and few enough for its prefetchers. */
    for (int64_t top = 0; top < depth; top += STREAMS) {
        const int64_t lines = least(STREAMS, depth - top);
        for (int64_t first = 0; first < outer; first += width) {
            const real *source = (const real *)from.data + top * from.depth_step + first;
            real *to = (real *)packed + first * depth + top * width;
            for (int64_t i = 0, count = least(width, outer - first); i < count; i += LANES) {
                const lane_mask mask = first_lanes((int)least(LANES, count - i));
                const bool whole = first + i + LANES <= outer && i + LANES <= width;
                for (int64_t k = 0; k < lines && whole; k++)
                    store(to + k * width + i, load(source + k * from.depth_step + i));
                for (int64_t k = 0; k < lines && !whole; k++)
                    store_some(to + k * width + i,
                               load_some(source + k * from.depth_step + i, mask), mask);
            }
        }
    }
}

/* The rows of the sums are padded to whole vectors. */
static void merge(const destination *c, const void *all_sums, int64_t rows, int64_t cols,
                  int64_t row_step, int count, int64_t step) {
    const real alpha = (real)c->alpha, beta = (real)c->beta;
    for (int64_t top = 0; top < rows; top += LANES) {
        const int64_t height = least(LANES, rows - top);
        for (int64_t left = 0; left < cols; left += LANES) {
            const int64_t width = least(LANES, cols - left);
            const real *sums = (const real *)all_sums + top * row_step + left;
            real *to = (real *)c->data + top * c->row_step + left * c->col_step;
            vector square[LANES];
            UNROLLED for (int i = 0; i < LANES; i++) {
                square[i] = i < height ? load(sums + i * row_step) : (vector){};
                for (int part = 1; part < count && i < height; part++)
                    square[i] += load(sums + part * step + i * row_step);
            }
            const bool flipped = c->col_step != 1;
            if (flipped)
                transpose(square);
            const int64_t lines = flipped ? width : height,
                          line_step = flipped ? c->col_step : c->row_step;
            const lane_mask mask = first_lanes((int)(flipped ? height : width));
            UNROLLED for (int i = 0; i < LANES; i++) if (i < lines)
                update_lanes(to + i * line_step, square[i], alpha, beta, true, mask);
        }
    }
}

#endif
