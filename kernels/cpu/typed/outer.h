/* Outer products. A tile of C stays in registers. For each k the kernel loads a row of B as vectors
 * and broadcasts a column of A, so nearly every instruction is a multiply-add. */
#ifndef KERNELS_CPU_TYPED_OUTER_H
#define KERNELS_CPU_TYPED_OUTER_H

#include "kernels/cpu/typed/moves.h"

enum { TILE_ROWS = 6, TILE_VECTORS = REGISTERS / 8, TILE_COLS = TILE_VECTORS * LANES };

/* Constants in each copy of the kernel. A ragged tile's last vector has only the lanes of `mask`.
 */
typedef struct {
    int rows, vectors;
    bool ragged, prefetches;
    lane_mask mask;
} tile_form;

/* Hides where a pointer came from. The compiler would otherwise keep a register for each address
 * that follows from it, and run out of them in the inner loop. */
MMB_INLINE const real *opaque(const real *pointer) {
    __asm__("" : "+r"(pointer));
    return pointer;
}

MMB_INLINE void add_outer_product(vector sums[][TILE_VECTORS], tile_form form, const real *a,
                                  int64_t row_step, const real *b, int64_t ahead) {
    vector b_row[TILE_VECTORS];
    const real *later = form.prefetches ? opaque(b + ahead) : b;
    UNROLLED for (int v = 0; v < form.vectors; v++) {
        b_row[v] = form.ragged && v == form.vectors - 1 ? load_some(b + v * LANES, form.mask)
                                                        : load(b + v * LANES);
        b_row[v] = form.rows > 1 ? held(b_row[v]) : b_row[v];

        if (form.prefetches && v * VECTOR_BYTES % 64 == 0)
            __builtin_prefetch(later + v * LANES, 0, 3);
    }
    UNROLLED for (int i = 0; i < form.rows; i++) {
        if (i && i % 3 == 0)
            a = opaque(a + 3 * row_step);
        UNROLLED for (int v = 0; v < form.vectors; v++) sums[i][v] +=
            a[i % 3 * row_step] * b_row[v];
    }
}

MMB_INLINE void multiply_tile(const block *k, const real *a, const real *b, real *c,
                              tile_form form) {
    enum { MOST_CHAINS = 4, LONG_DEPTH = 64 };
    /* A small tile alone would wait for its own sums, so it keeps several, for alternate k. */
    const int size = form.rows * form.vectors, chains = size <= 2 ? MOST_CHAINS : size <= 4 ? 2 : 1;
    vector sums[MOST_CHAINS][MOST_TILE_ROWS][TILE_VECTORS];
    UNROLLED for (int n = 0; n < chains; n++) UNROLLED for (int i = 0; i < form.rows; i++)
        UNROLLED for (int v = 0; v < form.vectors; v++) sums[n][i][v] = (vector){};
    const int64_t row_step = k->a.outer_step, a_step = k->a.depth_step, b_step = k->b.depth_step,
                  ldc = k->c.row_step, ahead = k->b_ahead;
    int64_t left = k->depth;
    if (form.prefetches && left >= LONG_DEPTH)
        UNROLLED for (int i = 0; i < form.rows; i++) UNROLLED for (int v = 0; v < form.vectors; v++)
            __builtin_prefetch(c + i * ldc + v * LANES, 1);
    for (; form.prefetches; left -= LINE) {
        if (k->a_ahead)
            UNROLLED for (int i = 0; i < form.rows; i++)
                __builtin_prefetch(a + k->a_ahead + i * row_step);
        if (left < LINE)
            break;
        _Pragma("GCC unroll 1") for (int step = 0; step < LINE; step += chains)
            UNROLLED for (int n = 0; n < chains; n++, a += a_step, b += b_step)
                add_outer_product(sums[n], form, a, row_step, b, ahead);
    }
    for (; chains > 1 && left >= chains; left -= chains)
        UNROLLED for (int n = 0; n < chains; n++, a += a_step, b += b_step)
            add_outer_product(sums[n], form, a, row_step, b, ahead);
    for (; left > 0; left--, a += a_step, b += b_step)
        add_outer_product(sums[0], form, a, row_step, b, ahead);
    const real alpha = (real)k->c.alpha, beta = (real)k->c.beta;
    UNROLLED for (int i = 0; i < form.rows; i++, c += ldc) {
        UNROLLED for (int v = 0; v < form.vectors; v++) {
            UNROLLED for (int n = 1; n < chains; n++) sums[0][i][v] += sums[n][i][v];
            update_lanes(c + v * LANES, sums[0][i][v], alpha, beta,
                         form.ragged && v == form.vectors - 1, form.mask);
        }
    }
}

/* Tiles of one form, side by side or one under another. */
typedef struct {
    const real *a, *b;
    real *c;
    int64_t cols; /* from the first tile's left to the block's right */
    int64_t count, a_step, b_step, c_step;
} tile_run;

MMB_INLINE void multiply_run(const block *k, const tile_run *run, tile_form form) {
    /* A copy, which the stores to C cannot change as far as the compiler knows. */
    const block own = {.depth = k->depth,
                       .a = {nullptr, k->a.outer_step, k->a.depth_step},
                       .b.depth_step = k->b.depth_step,
                       .c = {nullptr, k->c.row_step, 1, k->c.alpha, k->c.beta},
                       .a_ahead = k->a_ahead,
                       .b_ahead = k->b_ahead};
    form.mask = first_lanes(form.ragged ? (int)run->cols - (form.vectors - 1) * LANES : LANES);
    const real *a = run->a, *b = run->b;
    real *c = run->c;
    for (int64_t left = run->count; left > 0;
         left--, a += run->a_step, b += run->b_step, c += run->c_step)
        multiply_tile(&own, a, b, c, form);
}

typedef void tile_kernel(const block *, const tile_run *);

/* A function for each form, so that each has the registers to itself and a short prologue. Forms
 * that would not fit the registers are never asked for, and stay empty. */
// clang-format off
#define TILE_KERNEL(name, rows, vectors, ragged, prefetches)                                \
    static void name##_##rows##_##prefetches(const block *k, const tile_run *run) {         \
        if ((vectors) < TILE_VECTORS || ((vectors) == TILE_VECTORS && (rows) <= TILE_ROWS)) \
            multiply_run(k, run, (tile_form){rows, vectors, ragged, prefetches});           \
    }
#define TILE_KERNEL_NAME(name, rows, vectors, ragged, prefetches) name##_##rows##_##prefetches,
#define EACH_WIDTH(X, rows, prefetches)                                           \
    X(whole, rows, TILE_VECTORS, false, prefetches)                               \
    X(ragged1, rows, 1, true, prefetches) X(ragged2, rows, 2, true, prefetches)   \
    X(ragged3, rows, 3, true, prefetches) X(ragged4, rows, 4, true, prefetches)
#define EACH_FORM(X, prefetches)                                                           \
    EACH_WIDTH(X, 1, prefetches) EACH_WIDTH(X, 2, prefetches) EACH_WIDTH(X, 3, prefetches) \
    EACH_WIDTH(X, 4, prefetches) EACH_WIDTH(X, 5, prefetches) EACH_WIDTH(X, 6, prefetches) \
    EACH_WIDTH(X, 7, prefetches) EACH_WIDTH(X, 8, prefetches)

EACH_FORM(TILE_KERNEL, 0)
EACH_FORM(TILE_KERNEL, 1)
// clang-format on

MMB_INLINE tile_kernel *kernel_for(bool prefetches, int64_t rows, int64_t cols) {
    enum { WIDTHS = 5 };
    static tile_kernel *const kernels[2][MOST_TILE_ROWS * WIDTHS] = {
        {EACH_FORM(TILE_KERNEL_NAME, 0)}, {EACH_FORM(TILE_KERNEL_NAME, 1)}};
    return kernels[prefetches][(rows - 1) * WIDTHS +
                               (cols < TILE_COLS ? (uint64_t)(cols + LANES - 1) / LANES : 0)];
}

/* Goes down `rows` rows, one column of tiles after another. */
MMB_INLINE void multiply_downwards(const block *k, const real *a, real *c, int64_t rows,
                                   int64_t whole_tiles) {
    const int64_t c_step = k->tile_rows * k->c.row_step, rest = rows - whole_tiles * k->tile_rows;
    const real *b = k->b.data;
    for (int64_t cols = k->cols; cols > 0;
         cols -= TILE_COLS, b += k->b_panel_step, c += TILE_COLS) {
        if (whole_tiles)
            kernel_for(k->prefetches, k->tile_rows, cols)(
                k, &(tile_run){a, b, c, cols, whole_tiles, k->a_panel_step, 0, c_step});
        if (rest)
            kernel_for(k->prefetches, rest, cols)(k,
                                                  &(tile_run){a + whole_tiles * k->a_panel_step, b,
                                                              c + whole_tiles * c_step, cols, 1});
    }
}

MMB_INLINE void multiply_across(const block *k, const real *a, real *c, int64_t rows) {
    const int64_t tiles = (int64_t)((uint64_t)k->cols / TILE_COLS),
                  rest = k->cols - tiles * TILE_COLS;
    const real *b = k->b.data;
    if (tiles)
        kernel_for(k->prefetches, rows, TILE_COLS)(
            k, &(tile_run){a, b, c, k->cols, tiles, 0, k->b_panel_step, TILE_COLS});
    if (rest)
        kernel_for(k->prefetches, rows, rest)(
            k, &(tile_run){a, b + tiles * k->b_panel_step, c + tiles * TILE_COLS, rest, 1});
}

/* For a B that comes from memory a few rows at a time. The first tile of a column fetches ahead,
 * and the others find their part of B in the nearest cache. */
static void multiply_streaming(const block *k) {
    const real *b = k->b.data;
    for (int64_t col = 0; col < k->cols; col += TILE_COLS, b += k->b_panel_step) {
        const real *a = k->a.data;
        for (int64_t row = 0; row < k->rows; row += k->tile_rows, a += k->a_panel_step) {
            real *c = (real *)k->c.data + row * k->c.row_step + col;
            kernel_for(row == 0, least(k->tile_rows, k->rows - row),
                       k->cols - col)(k, &(tile_run){a, b, c, k->cols - col, 1});
        }
    }
}

static void multiply_outer(const block *k) {
    if (k->streams_b && k->rows > k->tile_rows) {
        multiply_streaming(k);
        return;
    }
    const real *a = k->a.data;
    real *c = k->c.data;
    const int64_t band = k->band_tiles * k->tile_rows;
    for (int64_t left = k->rows; left > 0;
         left -= band, a += k->band_tiles * k->a_panel_step, c += band * k->c.row_step) {
        const int64_t rows = least(left, band);
        if (rows <= k->tile_rows)
            multiply_across(k, a, c, rows);
        else
            multiply_downwards(k, a, c, rows,
                               rows == band ? k->band_tiles
                                            : (uint32_t)rows / (uint32_t)k->tile_rows);
    }
}

#endif
