/* From a warp's 16 rows of warpgroup sums to C, in strips of 64 columns, through a buffer of its
 * own. No warp waits for another, and the loaders are already filling the ring for the next tile.
 */
#pragma once

#include "kernels/cuda/split.h"
#include "kernels/cuda/tile.cuh"
#include "kernels/cuda/wgmma.cuh"

constexpr int STRIP_BYTES = STRIP_ROWS * STRIP_COLS * sizeof(float);

struct strip_place {
    unsigned buffer;
    int batch, top, left;
    int rows, cols; /* that lie inside C, from there; may be none */
};

template <typename T> DEVICE unsigned narrow_pair(float low, float high) {
    unsigned word;
    if constexpr (std::is_same_v<T, __half>)
        asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(word) : "f"(high), "f"(low));
    else
        asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(word) : "f"(high), "f"(low));
    return word;
}

/* For an aligned 16-bit C that is not read. The buffer holds two strips, which take turns. */
template <typename T, int COUNT>
DEVICE void store_by_engine(const CUtensorMap *map, const strip_place &at,
                            const float (&sums)[COUNT], float alpha, int &turn) {
    using strip = panel<T, STRIP_ROWS, STRIP_COLS, true, false>;
    const unsigned lane = threadIdx.x % WARP;
#pragma unroll
    for (int first = 0; first < COUNT; first += STRIP_COLS / 2, turn ^= 1) {
        const unsigned buffer = at.buffer + turn * (STRIP_BYTES / 2);
        if (lane == 0)
            wait_for_stores<1>();
        __syncwarp();
#pragma unroll
        for (int i = 0; i < STRIP_COLS / 2; i += 8) {
            unsigned words[4];
#pragma unroll
            for (int w = 0; w < 4; w++)
                words[w] = narrow_pair<T>(alpha * sums[first + i + 2 * w],
                                          alpha * sums[first + i + 2 * w + 1]);
            store_matrices(buffer + strip::offset(lane % 16, 2 * i + lane / 16 * 8), words);
        }
        fence_shared();
        __syncwarp();
        if (lane == 0)
            store_tile(map, buffer, at.left + 2 * first, at.top, at.batch);
    }
}

/* For any other 16-bit C that is not read. L2 is slow to take part of a sector, so lanes store the
 * whole sectors of each row of the tile in chunks, and only what is left at its ends one by one. */
template <typename T, int COUNT>
DEVICE void store_by_sectors(const gemm_args &args, const strip_place &at,
                             const float (&sums)[COUNT]) {
    constexpr unsigned ROWS = STRIP_ROWS / 2, COLS = 2 * COUNT, CHUNK = PER_16_BYTES<T>,
                       SECTOR = SECTOR_BYTES / sizeof(T), LANES = COLS / CHUNK;
    using rows = panel<T, ROWS, COLS, true, false>;
    static_assert(rows::SIZE * sizeof(T) <= STRIP_BYTES);
    const unsigned lane = threadIdx.x % WARP;
    const float alpha = float(args.alpha);
    T *const c = static_cast<T *>(args.c) + at.batch * args.stride_c + at.top * args.ldc + at.left;
    __builtin_assume(__isGlobal(c));
#pragma unroll 1
    for (int top = 0; top < min(at.rows, STRIP_ROWS); top += ROWS) {
        __syncwarp();
#pragma unroll
        for (int i = 0; i < COUNT; i += 16) {
            unsigned words[4];
#pragma unroll
            for (int w = 0, j = i; w < 4; w++, j += 4)
                words[w] = narrow_pair<T>(alpha * (top ? sums[j + 2] : sums[j]),
                                          alpha * (top ? sums[j + 3] : sums[j + 1]));
            store_matrices(at.buffer + rows::offset(lane % 8, 2 * i + lane / 8 * 8), words);
        }
        __syncwarp();
#pragma unroll 4
        for (unsigned down = 0; down < ROWS; down += WARP / LANES) {
            const unsigned row = down + lane / LANES, cols = top + int(row) < at.rows ? at.cols : 0;
            auto cell = [&](unsigned col) {
                return shared_at<T>(at.buffer + rows::offset(row, col % COLS));
            };
            T *const line = c + (top + row) * args.ldc;
            const unsigned head =
                               min(cols, unsigned(-reinterpret_cast<uintptr_t>(line)) / 2 % SECTOR),
                           tail = cols - (cols - head) % SECTOR, own = head + lane % LANES * CHUNK;
            const pack<unsigned, 4> chunk =
                shifted_chunk(cell(own & -CHUNK), cell((own & -CHUNK) + CHUNK), own % CHUNK);
            if (own < tail)
                pack_at<4>(reinterpret_cast<unsigned *>(line + own)) = chunk;
#pragma unroll
            for (unsigned end = 0; end < 2 * SECTOR; end += LANES) {
                const unsigned place = end + lane % LANES,
                               col = place < SECTOR ? place : tail + place - SECTOR;
                const T value = *cell(col);
                if (col < (place < SECTOR ? head : cols))
                    line[col] = value;
            }
        }
    }
}

/* For any C. Lanes take neighbouring columns, whatever the alignment. With RESCALES, the sums are
 * those of rows and columns that the split has scaled. */
template <bool RESCALES, typename Out, int COUNT>
DEVICE void store_by_rows(const gemm_args &args, Out *c, const strip_place &at,
                          const float (&sums)[COUNT]) {
    const int lane = threadIdx.x % WARP;
    const scaling<float> scale(args);
    float *strip = shared_at<float>(at.buffer);
    auto cell = [&](int row, int col) { return strip + row * STRIP_COLS + (col ^ row % 4 * 8); };
    auto unscale = [&](const unsigned *maxima, int size, int index) {
        return RESCALES && index < size ? split_unscale(maxima[int64_t(at.batch) * size + index])
                                        : 1.0F;
    };
    const float row_scales[] = {unscale(args.a_maxima, args.a.outer, at.top + lane / 4),
                                unscale(args.a_maxima, args.a.outer, at.top + lane / 4 + 8)};
    c += at.batch * args.stride_c + at.top * args.ldc + at.left + lane;
#pragma unroll
    for (int first = 0; first < COUNT; first += STRIP_COLS / 2) {
        if (2 * first >= at.cols)
            break;
        __syncwarp();
#pragma unroll
        for (int i = 0; i < STRIP_COLS / 2; i += 2)
            pack_at<2>(cell(lane / 4 + i % 4 * 4, i / 4 * 8 + lane % 4 * 2)) = {
                sums[first + i] * row_scales[i % 4 / 2],
                sums[first + i + 1] * row_scales[i % 4 / 2]};
        __syncwarp();
#pragma unroll 1
        for (int col = 0; col < STRIP_COLS && 2 * first + col + lane < at.cols; col += WARP) {
            const float col_scale =
                unscale(args.b_maxima, args.b.outer, at.left + 2 * first + col + lane);
            pack<float, 1> values[STRIP_ROWS];
#pragma unroll
            for (int row = 0; row < STRIP_ROWS; row++)
                values[row].at[0] = *cell(row, col + lane) * col_scale;
            scale.store_rows(c + 2 * first + col, args.ldc, values, at.rows);
        }
    }
}
