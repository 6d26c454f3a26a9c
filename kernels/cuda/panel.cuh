/* One stage of one operand in shared memory: OUTER x DEPTH elements, in the order that they have in
 * global memory, so that every transpose is copied at full width. */
#pragma once

#include "kernels/cuda/elements.cuh"

template <typename T, int OUTER, int DEPTH, bool K_IS_INNER> struct panel {
    static constexpr bool ALONG_K = K_IS_INNER;
    static constexpr int CHUNK = PER_16_BYTES<T>;
    static constexpr int LINES = ALONG_K ? OUTER : DEPTH, WIDTH = ALONG_K ? DEPTH : OUTER;
    /* The padding puts neighbouring lines in different banks. */
    static constexpr int PITCH = WIDTH + (sizeof(T) == 2 ? 8 : 4);
    static constexpr int SIZE = LINES * PITCH;
    static_assert(WIDTH % CHUNK == 0, "lines are copied in chunks of 16 bytes");

    DEVICE static int index(int outer, int k) {
        return ALONG_K ? outer * PITCH + k : k * PITCH + outer;
    }
};

/* Brings a tile's panels in, one after the other. K is padded with zeros to a multiple of STEP.
 * What lies beyond the tile's own rows is left as it is, since it only meets sums nobody stores. */
template <typename T, typename Panel, int THREADS, int STEP> class panel_loader {
    static constexpr int CHUNK = Panel::CHUNK, LINES = Panel::LINES, WIDTH = Panel::WIDTH,
                         PITCH = Panel::PITCH;
    static constexpr int DEPTH = Panel::ALONG_K ? WIDTH : LINES,
                         OUTER = Panel::ALONG_K ? LINES : WIDTH;
    static constexpr int LANES = WIDTH / CHUNK, LINES_AT_ONCE = THREADS / LANES;
    static_assert(THREADS % LANES == 0 && (sizeof(T) > 2 || LANES <= WARP));

    const T *next;
    int64_t line_step;
    int outer_count;
    bool aligned;

    struct extent {
        int lines, width;               /* that exist */
        int lines_needed, width_needed; /* with the zeros */
    };

    DEVICE extent extent_for(int k_left) const {
        int depth = min(k_left, DEPTH), padded = (depth + STEP - 1) / STEP * STEP;
        return Panel::ALONG_K ? extent{outer_count, depth, outer_count, padded}
                              : extent{depth, outer_count, padded, outer_count};
    }

    DEVICE void copy_whole(T *to) const {
        int x = threadIdx.x % LANES * CHUNK, y = threadIdx.x / LANES;
        const T *from = next + y * line_step + x;
#pragma unroll
        for (int line = 0; line < LINES; line += LINES_AT_ONCE, from += LINES_AT_ONCE * line_step)
            if (LINES % LINES_AT_ONCE == 0 || line + y < LINES)
                copy_async<16>(to + (line + y) * PITCH + x, from);
    }

    template <int COUNT> DEVICE void copy_part(T *to, extent size) const {
        constexpr int ACROSS = lesser(WIDTH / COUNT, THREADS), DOWN = THREADS / ACROSS;
#pragma unroll 1
        for (int x = threadIdx.x % ACROSS * COUNT; x < size.width_needed; x += ACROSS * COUNT) {
            int bytes = max(0, min(size.width - x, COUNT)) * int(sizeof(T)),
                line = threadIdx.x / ACROSS;
            const T *from = next + line * line_step + x;
#pragma unroll 4
            for (; line < size.lines; line += DOWN, from += DOWN * line_step)
                copy_async<COUNT * sizeof(T)>(to + line * PITCH + x, from, bytes);
#pragma unroll 1
            for (; !Panel::ALONG_K && line < size.lines_needed; line += DOWN)
                pack_at<COUNT>(to + line * PITCH + x) = {};
        }
    }

    /* Panels start on a multiple of CHUNK along K, so this is the same in all of them. */
    DEVICE int misalignment(int line) const {
        return (unsigned(reinterpret_cast<uintptr_t>(next)) / sizeof(T) +
                line * unsigned(line_step)) %
               CHUNK;
    }

    /* The narrowest asynchronous copy is 4 bytes. So a line of 16-bit elements comes as the aligned
     * chunks that cover it, the last of them in the padding, and `settle` shifts it into place. */
    DEVICE void copy_covering(T *to, extent size) const {
        int x = threadIdx.x % LANES * CHUNK;
#pragma unroll 2
        for (int line = threadIdx.x / LANES; line < size.lines_needed; line += LINES_AT_ONCE) {
            int shift = misalignment(line), left = line < size.lines ? shift + size.width - x : 0;
            const T *from = next + line * line_step + x - shift;
            copy_async<16>(to + line * PITCH + x, from, max(0, min(left, CHUNK)) * int(sizeof(T)));
            if (x == WIDTH - CHUNK)
                copy_async<16>(to + line * PITCH + WIDTH, from + CHUNK,
                               max(0, left - CHUNK) * int(sizeof(T)));
        }
    }

  public:
    DEVICE panel_loader(const gpu_operand &operand, const T *start, int count)
        : next(start), line_step(Panel::ALONG_K ? operand.outer_step : operand.k_step),
          outer_count(count), aligned(operand.aligned) {}

    DEVICE void load(T *to, int k_left) {
        if (aligned && outer_count == OUTER && k_left >= DEPTH)
            copy_whole(to);
        else if (aligned)
            copy_part<CHUNK>(to, extent_for(k_left));
        else if constexpr (sizeof(T) > 2)
            copy_part<1>(to, extent_for(k_left));
        else
            copy_covering(to, extent_for(k_left));
        next += Panel::ALONG_K ? DEPTH : DEPTH * line_step;
    }

    /* Once this thread's copies have arrived. A line belongs to one warp, which needs no barrier.
     */
    DEVICE void settle(T *arrived, int k_left) const {
        if (sizeof(T) > 2 || aligned)
            return;
        const int lines = extent_for(k_left).lines;
        __syncwarp();
#pragma unroll 2
        for (int top = 0; top < lines; top += LINES_AT_ONCE) {
            int line = top + threadIdx.x / LANES, shift = misalignment(line);
            auto *chunks =
                reinterpret_cast<pack<unsigned, 4> *>(arrived + line * PITCH) + threadIdx.x % LANES;
            pack<unsigned, 4> low = {}, high = {}, result;
            if (line < lines)
                low = chunks[0], high = chunks[1];
            unsigned words[8];
#pragma unroll
            for (int i = 0; i < 8; i++)
                words[i] = i < 4 ? low.at[i % 4] : high.at[i % 4];
#pragma unroll
            for (int i = 0; i < 6; i++)
                words[i] = shift & 4 ? words[i + 2] : words[i];
#pragma unroll
            for (int i = 0; i < 5; i++)
                words[i] = shift & 2 ? words[i + 1] : words[i];
#pragma unroll
            for (int i = 0; i < 4; i++)
                result.at[i] = __funnelshift_r(words[i], words[i + 1], shift % 2 * 16);
            __syncwarp();
            if (line < lines)
                chunks[0] = result;
        }
    }
};

/* Loads an operand that runs along K into a panel that does not, an element at a time. A warp takes
 * 32 bytes from each of four rows, and the panel's padding spreads those over all the banks. */
template <typename T, typename Panel, int THREADS, int STEP> class turning_loader {
    static constexpr int DEPTH = Panel::LINES, OUTER = Panel::WIDTH, RUN = 32 / sizeof(T),
                         ROWS_AT_ONCE = THREADS / RUN;
    static_assert(!Panel::ALONG_K && DEPTH % RUN == 0 && OUTER % ROWS_AT_ONCE == 0);

    const T *next;
    int64_t jump;
    int outer_count;

  public:
    DEVICE turning_loader(const gpu_operand &operand, const T *start, int count)
        : next(start + threadIdx.x / RUN * operand.outer_step + threadIdx.x % RUN),
          jump(ROWS_AT_ONCE * operand.outer_step), outer_count(count) {}

    DEVICE void load(T *to, int k_left) {
        const int row = threadIdx.x / RUN, k = threadIdx.x % RUN;
        const T *from = next;
        to += Panel::index(row, k);
        if (outer_count == OUTER && k_left >= DEPTH) {
#pragma unroll
            for (int i = 0; i < OUTER; i += ROWS_AT_ONCE, from += jump)
#pragma unroll
                for (int p = 0; p < DEPTH; p += RUN)
                    copy_async<sizeof(T)>(to + Panel::index(i, p), from + p);
        } else {
#pragma unroll 1
            for (int i = 0; row + i < outer_count; i += ROWS_AT_ONCE, from += jump)
#pragma unroll
                for (int p = 0; p < DEPTH; p += RUN)
                    copy_async<sizeof(T)>(to + Panel::index(i, p), from + p,
                                          k + p < k_left ? sizeof(T) : 0);
        }
        next += DEPTH;
    }

    DEVICE void settle(T *, int) const {}
};

template <typename T, typename Panel, bool ALONG_K, int THREADS, int STEP>
using loader_for =
    std::conditional_t<ALONG_K == Panel::ALONG_K, panel_loader<T, Panel, THREADS, STEP>,
                       turning_loader<T, Panel, THREADS, STEP>>;
