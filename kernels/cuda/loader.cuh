/* The loading warps' own copies of a panel, for operands that the copy engine cannot bring.
 *
 * K is padded with zeros to a multiple of STEP. What lies beyond the tile's rows is left as it is,
 * since it only meets sums that nobody stores. A thread's lines are a multiple of 8 apart, where
 * the swizzle repeats, so its loops only add constants. */
#pragma once

#include "kernels/cuda/panel.cuh"

/* What `settle` must know of a panel, in 16 bits. */
struct panel_note {
    uint16_t lines : 12, shift : 4;
};

template <typename T, typename Panel, int STEP> class panel_loader {
    static constexpr int CHUNK = Panel::CHUNK, WIDTH = Panel::WIDTH, DEPTH = Panel::DEPTH;
    static constexpr int LANES = WIDTH / CHUNK, LINES_AT_ONCE = LOADERS / LANES,
                         LINE_BYTES = Panel::SEGMENT * sizeof(T);
    static_assert(sizeof(T) > 2 ||
                  (LINES_AT_ONCE % 8 == 0 && Panel::LINES % (WARP / lesser(LANES, WARP)) == 0));

    const T *next, *end;
    int64_t line_step, panel_step;
    int outer_count;
    bool aligned;

    struct extent {
        int lines, width;               /* that exist */
        int lines_needed, width_needed; /* with the zeros */
    };

    DEVICE static unsigned thread() { return threadIdx.x % LOADERS; }
    DEVICE static unsigned place(unsigned line, unsigned x) {
        return Panel::place(line, x) * unsigned(sizeof(T));
    }

    DEVICE extent extent_for(int k_left) const {
        int depth = min(k_left, DEPTH), padded = (depth + STEP - 1) / STEP * STEP;
        return Panel::ALONG_K ? extent{outer_count, depth, outer_count, padded}
                              : extent{depth, outer_count, padded, outer_count};
    }

    /* Nothing beyond the operand is read, not even the rest of its last chunk or word. */
    DEVICE static void copy_by_words(unsigned to, const T *from, int bytes) {
        const auto *words = reinterpret_cast<const unsigned *>(from);
#pragma unroll 1
        for (int word = 0; word < 4; word++, bytes -= 4) {
            if (bytes == 2) {
                *shared_at<unsigned>(to + 4 * word) =
                    *reinterpret_cast<const uint16_t *>(words + word);
                __threadfence_block();
            } else {
                copy_async<4>(to + 4 * word, words + word, bytes > 0 ? 4 : 0);
            }
        }
    }

    /* COUNT elements of every APART-th line from `line` on, of which `valid` exist. Chunks that
     * cover unaligned lines overlap their neighbours', so they go through L1. */
    template <int COUNT, int APART, bool COVERS = false>
    DEVICE void copy_column(unsigned to, int to_step, const T *from, int line, int valid,
                            extent size) const {
        const int bytes = max(0, min(valid, COUNT)) * int(sizeof(T));
        const int64_t step = APART * line_step;
        const bool passes_end = from + size.lines * line_step + COUNT > end;
        from += line * line_step;
        if (COUNT > 1 && valid > 0 && valid < COUNT && (passes_end || ARCH < 80)) {
#pragma unroll 1
            for (; line < size.lines; line += APART, to += APART * to_step, from += step) {
                if (ARCH >= 80 && from + COUNT <= end)
                    copy_async<COUNT * sizeof(T), COVERS>(to, from, bytes);
                else
                    copy_by_words(to, from, bytes);
            }
        }
#pragma unroll 4
        for (; line < size.lines; line += APART, to += APART * to_step, from += step)
            copy_async<COUNT * sizeof(T), COVERS>(to, from, bytes);
#pragma unroll 1
        for (; !Panel::ALONG_K && line < size.lines_needed; line += APART, to += APART * to_step)
            copy_async<COUNT * sizeof(T), COVERS>(to, from, 0);
    }

    template <int COUNT> DEVICE void copy(unsigned panel, extent size) const {
        constexpr int ACROSS = lesser(WIDTH / COUNT, WARP), DOWN = LOADERS / ACROSS,
                      APART = Panel::SWIZZLED ? greater(DOWN, 8) : DOWN;
#pragma unroll 1
        for (int x = thread() % ACROSS * COUNT; x < size.width_needed; x += ACROSS * COUNT)
#pragma unroll 1
            for (int line = thread() / ACROSS; line < APART; line += DOWN)
                copy_column<COUNT, APART>(panel + place(line, x), LINE_BYTES, next + x, line,
                                          size.width - x, size);
    }

    /* The narrowest asynchronous copy is 4 bytes. So a line of 16-bit elements comes as the aligned
     * chunks that cover it, and `settle` shifts it into place. Returns by how much. */
    DEVICE int copy_covering(unsigned panel, extent size) const {
        const int x = thread() % LANES * CHUNK, line = thread() / LANES;
        const int shift =
            (unsigned(reinterpret_cast<uintptr_t>(next)) / sizeof(T) + line * unsigned(line_step)) %
            CHUNK;
        copy_column<CHUNK, LINES_AT_ONCE, true>(panel + place(line, x), LINE_BYTES,
                                                next + x - shift, line, shift + size.width - x,
                                                size);
        /* The warp that owns a line also brings its last chunk, a lane for each line. */
        const int own = line + thread() % LANES * LINES_AT_ONCE;
        copy_column<CHUNK, LOADERS, true>(panel + (Panel::SPARE + own * CHUNK) * sizeof(T), 16,
                                          next + WIDTH - shift, own, shift + size.width - WIDTH,
                                          size);
        return shift;
    }

  public:
    DEVICE panel_loader(const gpu_operand &operand, const T *start, int count, unsigned splits)
        : next(start), end(static_cast<const T *>(operand.data) + operand.size),
          line_step(Panel::ALONG_K ? operand.outer_step : operand.k_step),
          panel_step(operand.k_step * DEPTH * splits), outer_count(count),
          aligned(operand.aligned) {}

    DEVICE panel_note load(unsigned panel, int k_left) {
        const extent size = extent_for(k_left);
        panel_note note = {};
        if (aligned)
            copy<CHUNK>(panel, size);
        else if constexpr (sizeof(T) > 2)
            copy<1>(panel, size);
        else
            note = {uint16_t(size.lines), uint16_t(copy_covering(panel, size))};
        next += panel_step;
        return note;
    }

    /* Once this thread's copies have arrived. A line belongs to one warp, which needs no barrier.
     */
    DEVICE static void settle(unsigned panel, panel_note note) {
        constexpr int BATCH = lesser(4, (Panel::LINES + LINES_AT_ONCE - 1) / LINES_AT_ONCE);
        const int x = thread() % LANES * CHUNK, line = thread() / LANES, shift = note.shift;
        const bool last = x == WIDTH - CHUNK;
        const unsigned own_step = LINES_AT_ONCE * LINE_BYTES,
                       after_step = last ? LINES_AT_ONCE * 16 : own_step;
        unsigned own = panel + place(line, x),
                 after = panel + (last ? (Panel::SPARE + line * CHUNK) * sizeof(T)
                                       : place(line, x + CHUNK));
        __syncwarp();
#pragma unroll 1
        for (int top = 0; top < note.lines;
             top += BATCH * LINES_AT_ONCE, own += BATCH * own_step, after += BATCH * after_step) {
            pack<unsigned, 4> results[BATCH];
            if (line >= Panel::LINES) /* whole warps, in a panel with few lines */
                break;
#pragma unroll
            for (int round = 0; round < BATCH; round++) {
                const pack<unsigned, 4> pair[] = {
                    pack_at<4>(shared_at<unsigned>(own + round * own_step)),
                    pack_at<4>(shared_at<unsigned>(after + round * after_step))};
                unsigned words[8];
                memcpy(words, pair, sizeof words);
#pragma unroll
                for (int i = 0; i < 6; i++)
                    words[i] = shift & 4 ? words[i + 2] : words[i];
#pragma unroll
                for (int i = 0; i < 5; i++)
                    words[i] = shift & 2 ? words[i + 1] : words[i];
#pragma unroll
                for (int i = 0; i < 4; i++)
                    results[round].at[i] = __funnelshift_r(words[i], words[i + 1], shift % 2 * 16);
            }
            __syncwarp();
#pragma unroll
            for (int round = 0; round < BATCH; round++)
                pack_at<4>(shared_at<unsigned>(own + round * own_step)) = results[round];
        }
    }
};
