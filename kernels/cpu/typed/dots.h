/* Dot products. The vectors run along K, so no lane is idle however few columns C has, and an A
 * that is read only once needs no packing. */
#ifndef KERNELS_CPU_TYPED_DOTS_H
#define KERNELS_CPU_TYPED_DOTS_H

#include "kernels/cpu/typed/moves.h"

enum { DOT_COLS = REGISTERS == 32 ? 4 : 3, MOST_DOTS = 16 };

MMB_INLINE void add_products(vector *sums, const block *k, const real *a, const real *b, int rows,
                             int cols, int length) {
    const lane_mask mask = first_lanes(length);
    vector b_lines[DOT_COLS];
    UNROLLED for (int j = 0; j < cols; j++, b += k->b.outer_step) b_lines[j] =
        length == LANES ? (rows > 1 ? held(load(b)) : load(b)) : load_some(b, mask);
    UNROLLED for (int i = 0; i < rows; i++, a += k->a.outer_step) {
        vector a_line = length == LANES ? (cols > 1 ? held(load(a)) : load(a)) : load_some(a, mask);
        if (cols < DOT_COLS)
            __builtin_prefetch(a + k->a_ahead);
        UNROLLED for (int j = 0; j < cols; j++) sums[i * cols + j] += a_line * b_lines[j];
    }
}

MMB_INLINE void multiply_dot_tile(const block *k, const real *a, const real *b, real *c, int rows,
                                  int cols) {
    enum { MOST_CHAINS = 4 };
    const int size = rows * cols, chains = size <= 2 ? MOST_CHAINS : size <= 4 ? 2 : 1;
    vector sums[MOST_CHAINS][MOST_DOTS];
    UNROLLED for (int n = 0; n < chains; n++) UNROLLED for (int i = 0; i < MOST_DOTS; i++)
        sums[n][i] = (vector){};
    int64_t left = k->depth;
    for (; left >= chains * LANES; left -= chains * LANES)
        UNROLLED for (int n = 0; n < chains; n++, a += LANES, b += LANES)
            add_products(sums[n], k, a, b, rows, cols, LANES);
    for (; chains > 1 && left >= LANES; left -= LANES, a += LANES, b += LANES)
        add_products(sums[0], k, a, b, rows, cols, LANES);
    if (left)
        add_products(sums[0], k, a, b, rows, cols, (int)left % LANES);
    UNROLLED for (int n = 1; n < chains; n++) UNROLLED for (int i = 0; i < size; i++) sums[0][i] +=
        sums[n][i];

    const int group = (int)least(LANES, size <= 2 ? size : size <= 4 ? 4 : size <= 8 ? 8 : 16);
    const real alpha = (real)k->c.alpha, beta = (real)k->c.beta;
    real totals[MOST_DOTS + LANES];
    UNROLLED for (int first = 0; first < size; first += group)
        store(totals + first, add_across(sums[0] + first, group));
    UNROLLED for (int i = 0; i < rows; i++) UNROLLED for (int j = 0; j < cols; j++) update_element(
        c + i * k->c.row_step + j * k->c.col_step, totals[i * cols + j], alpha, beta);
}

MMB_INLINE void multiply_dot_rows(const block *k, const real *a, real *c, int rows) {
    const real *b = k->b.data;
    for (int64_t left = k->cols; left > 0;
         left -= DOT_COLS, b += DOT_COLS * k->b.outer_step, c += DOT_COLS * k->c.col_step)
        UNROLLED for (int cols = 1; cols <= DOT_COLS; cols++) if (least(left, DOT_COLS) == cols)
            multiply_dot_tile(k, a, b, c, rows, cols);
}

static void multiply_dots(const block *k) {
    const real *a = k->a.data;
    real *c = k->c.data;
    for (int64_t left = k->rows; left > 0;
         left -= DOT_ROWS, a += DOT_ROWS * k->a.outer_step, c += DOT_ROWS * k->c.row_step)
        UNROLLED for (int rows = 1; rows <= DOT_ROWS; rows++) if (least(left, DOT_ROWS) == rows)
            multiply_dot_rows(k, a, c, rows);
}

#endif
