/* One stage of one operand in shared memory: OUTER x DEPTH elements, in lines that run as they do
 * in global memory, so that every transpose is copied at full width.
 *
 * The layout is the copy engine's. Lines are cut into segments of up to 128 bytes, and each segment
 * holds its part of every line. Its 16-byte chunks are swizzled, so that the same chunk of eight
 * neighbouring lines lies in eight different banks. */
#pragma once

#include "kernels/cuda/elements.cuh"

constexpr int LOADER_WARPS = 4, LOADERS = LOADER_WARPS * WARP;

template <typename T, int OUTER_SIZE, int DEPTH_SIZE, bool K_IS_INNER,
          bool ANY_ADDRESS = sizeof(T) == 2>
struct panel {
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
        (SPARE + (ANY_ADDRESS ? LINES * CHUNK : 0) + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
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
    DEVICE static unsigned moved(unsigned address, unsigned move) {
        const unsigned swizzled = SWIZZLED ? move % 128 : 0;
        return (address ^ swizzled) + (move - swizzled);
    }

    DEVICE static const T *beside(unsigned address, unsigned outer, unsigned k) {
        return shared_at<T>(moved(address, offset(outer, k)));
    }
};

/* Has the copy engine bring a panel. It fills what lies outside the operand with zeros. */
template <typename Panel, int SHARERS = 1, typename T>
DEVICE void request_panel(T *to, tile_source from, barrier *arrival, int outer, int k, int batch) {
    arrival->arrive_expecting(SHARERS * Panel::LINES * Panel::WIDTH * sizeof(T));
#pragma unroll
    for (int x = 0; x < Panel::WIDTH; x += Panel::SEGMENT)
        copy_tile<SHARERS>(to + x * Panel::LINES, from, arrival, (Panel::ALONG_K ? k : outer) + x,
                           Panel::ALONG_K ? outer : k, batch);
}
