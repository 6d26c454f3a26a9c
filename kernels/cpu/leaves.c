/* The microkernel keeps a tile of C in registers. For each k it loads a row of B as vectors and
 * broadcasts a column of A, so nearly every instruction is a multiply-add. */
#include "kernels/cpu/leaves.h"

#include "kernels/cpu/vector.h"

enum { TILE_ROWS = 6, TILE_VECTORS = REGISTERS / 8, TILE_COLS = TILE_VECTORS * LANES };

#define UNROLLED _Pragma("GCC unroll 16")

MMB_INLINE int64_t least(int64_t a, int64_t b) { return a < b ? a : b; }

/* `rows`, `vectors` and `ragged` are constants in each copy. A ragged tile's last vector has only
 * the lanes of `mask`. */
MMB_INLINE void multiply_tile(const block *k, const real *a, const real *b, real *c, int rows,
                              int vectors, bool ragged, lane_mask mask) {
    vector sums[TILE_ROWS][TILE_VECTORS] = {0};
    const int64_t row_step = k->a.outer_step, a_step = k->a.depth_step, b_step = k->b_depth_step,
                  ldc = k->ldc;
    UNROLLED for (int i = 0; i < rows; i++) UNROLLED for (int v = 0; v < vectors; v++)
        __builtin_prefetch(c + i * ldc + v * LANES, 1);
    for (int64_t left = k->depth; left > 0; left--, a += a_step, b += b_step) {
        vector b_row[TILE_VECTORS];
        UNROLLED for (int v = 0; v < vectors; v++) b_row[v] =
            ragged && v == vectors - 1 ? load_some(b + v * LANES, mask) : load(b + v * LANES);
        UNROLLED for (int i = 0; i < rows; i++) UNROLLED for (int v = 0; v < vectors; v++)
            sums[i][v] += a[i * row_step] * b_row[v];
    }
    const real alpha = (real)k->alpha, beta = (real)k->beta;
    UNROLLED for (int i = 0; i < rows; i++) {
        UNROLLED for (int v = 0; v < vectors; v++) {
            real *to = c + i * ldc + v * LANES;
            bool partial = ragged && v == vectors - 1;
            vector result = alpha * sums[i][v];
            if (beta != 0)
                result += beta * (partial ? load_some(to, mask) : load(to));
            if (partial)
                store_some(to, result, mask);
            else
                store(to, result);
        }
    }
}

MMB_INLINE void multiply_rows(const block *k, const real *a, real *c, int rows) {
    const real *b = k->b;
    int64_t left = k->cols;
    for (; left >= TILE_COLS; left -= TILE_COLS, b += k->b_panel_step, c += TILE_COLS)
        multiply_tile(k, a, b, c, rows, TILE_VECTORS, false, first_lanes(LANES));
    UNROLLED for (int vectors = 1; vectors <= TILE_VECTORS;
                  vectors++) if ((left + LANES - 1) / LANES == vectors)
        multiply_tile(k, a, b, c, rows, vectors, true,
                      first_lanes((int)left - (vectors - 1) * LANES));
}

static void multiply(const block *k) {
    const real *a = k->a.data;
    real *c = k->c;
    for (int64_t left = k->rows; left > 0;
         left -= TILE_ROWS, a += k->a_panel_step, c += TILE_ROWS * k->ldc)
        UNROLLED for (int rows = 1; rows <= TILE_ROWS; rows++) if (least(left, TILE_ROWS) == rows)
            multiply_rows(k, a, c, rows);
}

static void pack(void *packed, strided from, int64_t outer, int64_t depth, int width) {
    const real *source = from.data;
    real *to = packed;
    if (from.outer_step != 1) {
        for (int64_t i = 0; i < outer; i++)
            for (int64_t k = 0, start = i / width * width * depth + i % width; k < depth; k++)
                to[start + k * width] = source[i * from.outer_step + k];
        return;
    }
    for (int64_t k = 0; k < depth; k++, source += from.depth_step, to += width) {
        for (int64_t first = 0; first < outer; first += width) {
            int64_t count = least(width, outer - first);
            for (int64_t i = 0; i < count; i += LANES) {
                lane_mask mask = first_lanes((int)least(LANES, count - i));
                store_some(to + first * depth + i, load_some(source + first + i, mask), mask);
            }
        }
    }
}

const leaves LEAVES = {ISA, sizeof(real), TILE_ROWS, TILE_COLS, multiply, pack};
