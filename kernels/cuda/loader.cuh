/* The loading warps' own copies of a panel, for operands that the copy engine cannot bring.
 *
 * K is padded with zeros to a multiple of STEP. What lies beyond the tile's rows may be anything,
 * since it only meets sums that nobody stores. The warps are bound by their own instructions, so a
 * thread keeps one place in its lines, and its loops only add constants. */
#pragma once

#include "kernels/cuda/panel.cuh"
#include "kernels/cuda/tile.cuh"

/* What `settle` must know of a panel, in 16 bits. */
struct panel_note {
    uint16_t lines : 12, shift : 4;
};

template <typename T, typename Panel, int STEP> class panel_loader {
    static constexpr int CHUNK = Panel::CHUNK, WIDTH = Panel::WIDTH, DEPTH = Panel::DEPTH,
                         SIZE = sizeof(T);
    static constexpr bool ALONG_K = Panel::ALONG_K;
    static_assert(WIDTH <= LOADERS && Panel::LINES <= LOADERS);

    /* How far apart a thread's lines are, when each of its copies has COUNT elements. */
    template <int COUNT> static constexpr int APART = LOADERS * COUNT / WIDTH;
    static constexpr int LANES = WIDTH / CHUNK;
    static_assert(SIZE > 2 ||
                  (APART<CHUNK> % 8 == 0 && Panel::LINES % (WARP / lesser(LANES, WARP)) == 0));

    const gpu_operand &operand;
    int line, x;         /* of this thread's first copy */
    unsigned own, after; /* where it and the chunk after it lie in a panel */
    const T *next;       /* where it comes from */
    int outer_count, shift = 0;

    /* Counted from this thread's first copy. */
    struct extent {
        int lines, width;               /* that exist */
        int lines_needed, width_needed; /* with the zeros */
    };

    DEVICE int64_t line_bytes() const {
        return SIZE * (ALONG_K ? operand.outer_step : operand.k_step);
    }

    DEVICE extent extent_for(int k_left) const {
        const int depth = min(k_left, DEPTH), padded = (depth + STEP - 1) / STEP * STEP;
        return ALONG_K ? extent{outer_count - line, depth - x, outer_count - line, padded - x}
                       : extent{depth - line, outer_count - x, padded - line, outer_count - x};
    }

    /* Calls `copy` with the two addresses of each of this thread's lines, and whether it exists. */
    template <int COUNT, typename Copy>
    DEVICE void for_each_line(unsigned to, int lines, int lines_needed, Copy copy) const {
        constexpr int DOWN = APART<COUNT>, BATCH = greater(1, lesser(8, Panel::LINES / DOWN));
        const T *from = next;
#pragma unroll 1
        for (int top = 0; top < lesser(lines_needed, Panel::LINES); top += BATCH * DOWN,
                 lines -= BATCH * DOWN, to += SIZE * Panel::place(BATCH * DOWN, 0)) {
#pragma unroll
            for (int i = 0; i < BATCH; i++, walk(from, DOWN * line_bytes()))
                copy(Panel::moved(to, SIZE * Panel::place(i * DOWN, 0)), from, i * DOWN < lines);
            if (BATCH * DOWN >= Panel::LINES)
                break;
        }
    }

    template <int COUNT = CHUNK> DEVICE void copy_grains(unsigned panel, extent size) const {
        if constexpr (COUNT * SIZE > 4 && COUNT > 1)
            if (operand.grain < COUNT)
                return copy_grains<COUNT / 2>(panel, size);
        for_each_line<COUNT>(panel + own, size.width > 0 ? size.lines : 0,
                             size.width_needed > 0 ? size.lines_needed : 0,
                             [](unsigned to, const T *from, bool exists) {
                                 copy_async<COUNT * SIZE>(to, from, exists);
                             });
    }

    DEVICE bool passes_end(const T *chunk) const {
        return chunk + CHUNK > static_cast<const T *>(operand.data) + operand.size;
    }

    /* Nothing beyond the operand is read, not even the rest of its last chunk or word. */
    DEVICE void copy_with_care(unsigned to, const T *from, int valid) const {
        if (valid <= 0 || !passes_end(from))
            return copy_part_async(to, from, valid);
#pragma unroll 1
        for (int word = 0; word < 4; word++, to += 4, from += 2, valid -= 2) {
            if (valid == 1) {
                *shared_at<unsigned>(to) = *from;
                __threadfence_block();
            } else {
                copy_async<4>(to, from, valid > 0);
            }
        }
    }

    /* The narrowest asynchronous copy is 4 bytes. So a line of 16-bit elements that may start on an
     * odd one comes as the aligned chunks that cover it, and `settle` shifts it into place. They
     * overlap their neighbours', so they go through L1. */
    DEVICE void copy_covering(unsigned panel, extent size) const {
        constexpr int DOWN = APART<CHUNK>;
        const int valid = shift + size.width;
        if (valid > 0 && valid < CHUNK && passes_end(bytes_on(next, size.lines * line_bytes()))) {
#pragma unroll 1
            for (int i = 0; i < size.lines_needed; i += DOWN)
                copy_with_care(panel + own + SIZE * i * Panel::SEGMENT,
                               bytes_on(next, i * line_bytes()), i < size.lines ? valid : 0);
        } else {
            for_each_line<CHUNK>(panel + own, size.lines,
                                 ALONG_K || valid > 0 ? size.lines_needed : 0,
                                 [&](unsigned to, const T *from, bool exists) {
                                     if (!ALONG_K)
                                         copy_async<16, true>(to, from, exists);
                                     else if (exists)
                                         copy_part_async(to, from, valid);
                                 });
        }
        /* The warp that owns a line also brings its last chunk, a lane for each line. */
        const int down = unsigned(x) / CHUNK * DOWN;
        if (down < size.lines_needed)
            copy_with_care(panel + SIZE * (Panel::SPARE + (line + down) * CHUNK),
                           bytes_on(next, down * line_bytes()) + (WIDTH - x),
                           down < size.lines ? valid + x - WIDTH : 0);
    }

  public:
    DEVICE static bool needs_settling(const gpu_operand &of) {
        return SIZE == 2 && !of.mapped && of.grain == 1;
    }

    DEVICE explicit panel_loader(const gpu_operand &of) : operand(of) {
        const unsigned first = threadIdx.x % LOADERS * (needs_settling(of) ? CHUNK : of.grain);
        line = first / WIDTH;
        x = first % WIDTH;
        own = opaque(SIZE * Panel::place(line, x));
        if constexpr (SIZE == 2)
            after = opaque(SIZE * (x == WIDTH - CHUNK ? Panel::SPARE + line * CHUNK
                                                      : Panel::place(line, x + CHUNK)));
    }

    DEVICE void start(const tile_place &tile, int first, int count) {
        next = bytes_on(tile.start_in<T>(operand, first), line * line_bytes()) + x;
        outer_count = count;
        if (needs_settling(operand)) {
            shift = reinterpret_cast<uintptr_t>(next) / SIZE % CHUNK;
            next -= shift;
        }
    }

    DEVICE panel_note load(unsigned panel, int k_left, unsigned splits) {
        const extent size = extent_for(k_left);
        panel_note note = {};
        if (!needs_settling(operand)) {
            copy_grains(panel, size);
        } else if constexpr (SIZE == 2) {
            copy_covering(panel, size);
            note = {uint16_t(size.lines + line), uint16_t(shift)};
        }
        next += (ALONG_K ? 1 : operand.k_step) * DEPTH * splits;
        return note;
    }

    /* Once this thread's copies have arrived. A line belongs to one warp, which needs no barrier.
     */
    DEVICE void settle(unsigned panel, panel_note note) const {
        constexpr int DOWN = APART<CHUNK>, BATCH = lesser(4, (Panel::LINES + DOWN - 1) / DOWN);
        constexpr unsigned OWN_STEP = DOWN * Panel::SEGMENT * SIZE;
        const unsigned after_step = x == WIDTH - CHUNK ? DOWN * 16 : OWN_STEP;
        if (!note.lines || (DOWN > Panel::LINES && line >= Panel::LINES)) /* whole warps */
            return;
        __syncwarp();
        unsigned at = panel + own, beyond = panel + after;
#pragma unroll 1
        for (int top = 0; top < note.lines;
             top += BATCH * DOWN, at += BATCH * OWN_STEP, beyond += BATCH * after_step) {
            pack<unsigned, 4> results[BATCH];
#pragma unroll
            for (int round = 0; round < BATCH; round++)
                results[round] =
                    shifted_chunk(shared_at<T>(at + round * OWN_STEP),
                                  shared_at<T>(beyond + round * after_step), note.shift);
            __syncwarp();
#pragma unroll
            for (int round = 0; round < BATCH; round++)
                pack_at<4>(shared_at<unsigned>(at + round * OWN_STEP)) = results[round];
        }
    }
};
