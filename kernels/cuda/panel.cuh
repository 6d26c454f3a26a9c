/* One stage of one operand in shared memory: OUTER x DEPTH elements, in lines that run as they do
 * in global memory, so that every transpose is copied at full width.
 *
 * The layout is the copy engine's. Lines are cut into segments of up to 128 bytes, and each segment
 * holds its part of every line. Its 16-byte chunks are swizzled, so that the same chunk of eight
 * neighbouring lines lies in eight different banks. */
#pragma once

#include "kernels/cuda/elements.cuh"

constexpr int LOADER_WARPS = 4, LOADERS = LOADER_WARPS * WARP;

template <typename T, int OUTER_SIZE, int DEPTH_SIZE, bool K_IS_INNER> struct panel {
    static constexpr bool ALONG_K = K_IS_INNER;
    static constexpr int OUTER = OUTER_SIZE, DEPTH = DEPTH_SIZE, CHUNK = PER_16_BYTES<T>;
    static constexpr int LINES = ALONG_K ? OUTER : DEPTH, WIDTH = ALONG_K ? DEPTH : OUTER;
    /* A warp reads f32 from one line at a time unless lines run along K. */
    static constexpr bool SWIZZLED = ALONG_K || sizeof(T) != 4;
    static constexpr unsigned SEGMENT = SWIZZLED ? lesser(WIDTH, 8 * CHUNK) : WIDTH;
    static constexpr int SEGMENT_BYTES = LINES * SEGMENT * sizeof(T);
    /* 16-bit lines have one more chunk each, for loading them from any address. */
    static constexpr int SPARE = LINES * WIDTH, ALIGNMENT = 1024 / sizeof(T);
    static constexpr int SIZE =
        (SPARE + (sizeof(T) == 2 ? LINES * CHUNK : 0) + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    static_assert(WIDTH % CHUNK == 0 && LINES % 8 == 0 && LINES <= 256 && SEGMENT <= 256,
                  "what one copy can bring");

    static constexpr copy_box box() { return {int(SEGMENT), LINES, SWIZZLED}; }

    DEVICE static unsigned place(unsigned line, unsigned x) {
        if constexpr (!SWIZZLED)
            return line * WIDTH + x;
        constexpr unsigned CHUNKS = SEGMENT / CHUNK;
        return x / SEGMENT * (LINES * SEGMENT) + line * SEGMENT +
               (x % SEGMENT ^ line % 8 * CHUNKS / 8 * CHUNK);
    }

    DEVICE static unsigned index(unsigned outer, unsigned k) {
        return ALONG_K ? place(outer, k) : place(k, outer);
    }

    DEVICE static unsigned offset(unsigned outer, unsigned k) {
        return index(outer, k) * unsigned(sizeof(T));
    }

    /* Moves on from a thread's own address by a constant whose bits are apart from the thread's.
     * The swizzle is linear, so that is one XOR, shared by many loads, and an immediate offset. */
    DEVICE static const T *beside(unsigned address, unsigned outer, unsigned k) {
        const unsigned move = offset(outer, k), swizzled = SWIZZLED ? move % 128 : 0;
        return static_cast<const T *>(
            __cvta_shared_to_generic((address ^ swizzled) + (move - swizzled)));
    }
};

/* Has the copy engine bring a panel. It fills what lies outside the operand with zeros. */
template <typename Panel, typename T>
DEVICE void request_panel(T *to, const CUtensorMap *map, barrier *arrival, int outer, int k,
                          int batch) {
    arrival->arrive_expecting(Panel::LINES * Panel::WIDTH * sizeof(T));
#pragma unroll
    for (int x = 0; x < Panel::WIDTH; x += Panel::SEGMENT)
        copy_tile(to + x * Panel::LINES, map, arrival, (Panel::ALONG_K ? k : outer) + x,
                  Panel::ALONG_K ? outer : k, batch);
}

/* Has the loading warps bring a tile's panels, where the copy engine cannot. K is padded with
 * zeros to a multiple of STEP. What lies beyond the tile's own rows is left as it is, since it only
 * meets sums that nobody stores. */
template <typename T, typename Panel, int STEP> class panel_loader {
    static constexpr int CHUNK = Panel::CHUNK, WIDTH = Panel::WIDTH, DEPTH = Panel::DEPTH;
    static constexpr int LANES = WIDTH / CHUNK, LINES_AT_ONCE = LOADERS / LANES;
    static_assert(sizeof(T) > 2 || LANES <= LOADERS / 8,
                  "a thread's lines are a multiple of 8 apart");

    const T *next;
    int64_t line_step, panel_step;
    int outer_count;
    bool aligned;

    DEVICE static unsigned thread() { return threadIdx.x % LOADERS; }

    struct extent {
        int lines, width;               /* that exist */
        int lines_needed, width_needed; /* with the zeros */
    };

    DEVICE extent extent_for(int k_left) const {
        int depth = min(k_left, DEPTH), padded = (depth + STEP - 1) / STEP * STEP;
        return Panel::ALONG_K ? extent{outer_count, depth, outer_count, padded}
                              : extent{depth, outer_count, padded, outer_count};
    }

    /* A thread's lines are a multiple of 8 apart, so it swizzles its address only once. */
    template <int COUNT> DEVICE void copy(T *to, extent size) const {
        constexpr int ACROSS = lesser(WIDTH / COUNT, LOADERS / 8), DOWN = LOADERS / ACROSS;
        const int top = thread() / ACROSS, pitch = Panel::place(8, 0) / 8;
#pragma unroll 1
        for (int x = thread() % ACROSS * COUNT; x < size.width_needed; x += ACROSS * COUNT) {
            const int bytes = max(0, min(size.width - x, COUNT)) * int(sizeof(T));
            const T *from = next + top * line_step + x;
            T *column = to + Panel::place(top, x);
#pragma unroll
            for (int line = 0; line < Panel::LINES; line += DOWN, from += DOWN * line_step)
                if (top + line < size.lines_needed)
                    copy_async<COUNT * sizeof(T)>(column + line * pitch, from,
                                                  Panel::ALONG_K || top + line < size.lines ? bytes
                                                                                            : 0);
        }
    }

    /* Panels start on a multiple of CHUNK along K, and a thread's lines are such a multiple apart.
     */
    DEVICE int misalignment() const {

        return (unsigned(reinterpret_cast<uintptr_t>(next)) / sizeof(T) +
                thread() / LANES * unsigned(line_step)) %
               CHUNK;
    }

    /* The narrowest asynchronous copy is 4 bytes. So a line of 16-bit elements comes as the aligned
     * chunks that cover it, and `settle` shifts it into place. */
    DEVICE void copy_covering(T *to, extent size) const {
        const int x = thread() % LANES * CHUNK, top = thread() / LANES,
                  left = misalignment() + size.width - x;
        const int bytes = max(0, min(left, CHUNK)) * int(sizeof(T)),
                  more = max(0, left - CHUNK) * int(sizeof(T));
        const T *from = next + top * line_step + x - misalignment();
        T *column = to + Panel::place(top, x);
#pragma unroll
        for (int line = 0; line < Panel::LINES;
             line += LINES_AT_ONCE, from += LINES_AT_ONCE * line_step) {
            const bool exists = Panel::ALONG_K || top + line < size.lines,
                       needed = top + line < size.lines_needed;
            if (needed)
                copy_async<16>(column + line * Panel::SEGMENT, from, exists ? bytes : 0);
            if (needed && x == WIDTH - CHUNK)
                copy_async<16>(to + Panel::SPARE + (top + line) * CHUNK, from + CHUNK,
                               exists ? more : 0);
        }
    }

  public:
    DEVICE panel_loader(const gpu_operand &operand, const T *start, int count, unsigned splits)
        : next(start), line_step(Panel::ALONG_K ? operand.outer_step : operand.k_step),
          panel_step(operand.k_step * DEPTH * splits), outer_count(count),
          aligned(operand.aligned) {}

    DEVICE void load(T *to, int k_left) {
        if (aligned)
            copy<CHUNK>(to, extent_for(k_left));
        else if constexpr (sizeof(T) > 2)
            copy<1>(to, extent_for(k_left));
        else
            copy_covering(to, extent_for(k_left));
        next += panel_step;
    }

    /* Once this thread's copies have arrived. A line belongs to one warp, which needs no barrier.
     */
    DEVICE void settle(T *arrived, int k_left) const {
        if (aligned)
            return;
        constexpr int ROUNDS = (Panel::LINES + LINES_AT_ONCE - 1) / LINES_AT_ONCE;
        const int x = thread() % LANES * CHUNK, top = thread() / LANES, shift = misalignment();
        const int lines = extent_for(k_left).lines;
        const bool last = x == WIDTH - CHUNK;
        T *own = arrived + Panel::place(top, x);
        const T *after =
            arrived + (last ? Panel::SPARE + top * CHUNK : Panel::place(top, x + CHUNK));
        pack<unsigned, 4> results[ROUNDS];
        __syncwarp();
#pragma unroll
        for (int round = 0, line = 0; round < ROUNDS; round++, line += LINES_AT_ONCE) {
            if (top + line >= lines)
                continue;
            pack<pack<unsigned, 4>, 2> pair = {
                pack_at<4>(reinterpret_cast<const unsigned *>(own + line * Panel::SEGMENT)),
                pack_at<4>(reinterpret_cast<const unsigned *>(
                    after + line * (last ? CHUNK : Panel::SEGMENT)))};
            unsigned words[8];
            memcpy(words, &pair, sizeof words);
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
        for (int round = 0, line = 0; round < ROUNDS; round++, line += LINES_AT_ONCE)
            if (top + line < lines)
                pack_at<4>(reinterpret_cast<unsigned *>(own + line * Panel::SEGMENT)) =
                    results[round];
    }
};
