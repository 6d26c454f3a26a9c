/* Folded products, for a B of a few columns and a long K. One vector holds several whole rows of B
 * as they lie in memory, and a permute spreads each element of A over its row's lanes. */
#ifndef KERNELS_CPU_TYPED_FOLDED_H
#define KERNELS_CPU_TYPED_FOLDED_H

#include "kernels/cpu/typed/moves.h"

MMB_INLINE void multiply_folded_rows(const block *k, const real *a, real *c, int rows, int64_t fold,
                                     lane_indices spread) {
    enum { MOST_CHAINS = 4 };
    const int chains = rows <= 2 ? MOST_CHAINS : rows <= 4 ? 2 : 1;
    const int64_t row_step = k->a.outer_step, a_step = k->a.depth_step, b_step = k->b.depth_step;
    const real *b = k->b.data;
    vector sums[MOST_CHAINS][MOST_TILE_ROWS];
    UNROLLED for (int n = 0; n < chains; n++) UNROLLED for (int i = 0; i < rows; i++) sums[n][i] =
        (vector){};
    /* A whole vector reaches past the rows that it is loaded for, so the last are left over. */
    int64_t left = k->depth;
    for (; left >= chains * fold + LANES; left -= chains * fold) {
        UNROLLED for (int i = 0; i < rows; i++) __builtin_prefetch(a + k->a_ahead + i * row_step);
        UNROLLED for (int n = 0; n < chains; n++, a += fold * a_step, b += fold * b_step) {
            const vector b_rows = held(load(b));
            __builtin_prefetch(b + k->b_ahead);
            UNROLLED for (int i = 0; i < rows; i++) {
                const vector a_line = load(a + i * row_step);
                sums[n][i] += pick_lanes(a_line, a_line, spread) * b_rows;
            }
        }
    }
    const lane_mask mask = first_lanes((int)k->cols);
    vector totals[MOST_TILE_ROWS];
    UNROLLED for (int i = 0; i < rows; i++) {
        real lanes[2 * LANES] = {};
        UNROLLED for (int n = 1; n < chains; n++) sums[0][i] += sums[n][i];
        store(lanes, sums[0][i]);
        totals[i] = (vector){};
        for (int64_t row = 0; row < fold; row++)
            totals[i] += load_some(lanes + row * b_step, mask);
    }
    for (; left > 0; left--, a += a_step, b += b_step)
        UNROLLED for (int i = 0; i < rows; i++) totals[i] += a[i * row_step] * load_some(b, mask);
    UNROLLED for (int i = 0; i < rows; i++) update_lanes(
        c + i * k->c.row_step, totals[i], (real)k->c.alpha, (real)k->c.beta, true, mask);
}

static void multiply_folded(const block *k) {
    const int64_t fold = fold_of(LANES, k->a, k->b);
    lane_indices spread = {};
    for (int lane = 0; lane < fold * k->b.depth_step; lane++)
        spread[lane] = lane / (int)k->b.depth_step * (int)k->a.depth_step;
    const real *a = k->a.data;
    real *c = k->c.data;
    for (int64_t left = k->rows; left > 0;
         left -= k->tile_rows, a += k->a_panel_step, c += k->tile_rows * k->c.row_step)
        UNROLLED for (int rows = 1; rows <= MOST_TILE_ROWS;
                      rows++) if (least(left, k->tile_rows) == rows)
            multiply_folded_rows(k, a, c, rows, fold, spread);
}

#endif
