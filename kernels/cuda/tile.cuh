/* A block's tile of C: which one it is, and how its sums get from shared memory to C. */
#pragma once

#include "kernels/cuda/elements.cuh"

extern __shared__ __align__(1024) unsigned char shared_memory[];

struct tile_place {
    unsigned index, batch;
    int split;
    int a_first, b_first, k_first;
    int a_count, b_count, k_count;

    template <typename T> DEVICE const T *start_in(const gpu_operand &operand, int first) const {
        return static_cast<const T *>(operand.data) + batch * operand.batch_step +
               first * operand.outer_step + k_first * operand.k_step;
    }
};

struct quotient {
    unsigned whole, rest;
};

DEVICE quotient divide(unsigned n, divisor d) {
    unsigned whole = (n + __umulhi(n, d.multiplier)) >> d.shift;
    return {whole, n - whole * d.by};
}

/* While the kernel before this one ends, the blocks together have L2 fetch what they will read
 * first. */
DEVICE void prefetch_openings(const gemm_args &args) {
#pragma unroll
    for (int which = 0; which < 2 && threadIdx.x < WARP; which++) {
        const opening &part = args.openings[which];
        const char *data = static_cast<const char *>(which ? args.b.data : args.a.data);
#pragma unroll 1
        for (unsigned piece = threadIdx.x * gridDim.x + blockIdx.x; piece < part.pieces;
             piece += WARP * gridDim.x) {
            const auto [line, within] = divide(piece, part.pieces_in_line);
            const unsigned start = within * part.piece_bytes;
            prefetch_to_l2(data + (line * part.step & -16) + start,
                           min(part.piece_bytes, part.line_bytes - start));
        }
    }
}

/* The splits of a tile are neighbours, and so run at the same time. */
template <int ROWS, int COLS> DEVICE tile_place place_tile(const gemm_args &args, unsigned item) {
    const auto [index, split] = divide(item, args.splits);
    const auto [batch, within] = divide(index, args.tiles);
    const unsigned top = divide(within, args.tiles_b).whole / BAND * BAND,
                   in_band = within - top * args.tiles_b.by;
    const auto [col, row] = top + BAND <= args.tiles_a.by ? quotient{in_band / BAND, in_band % BAND}
                                                          : divide(in_band, args.last_band);
    const auto [later_chunks, after_last] = divide(args.k_chunks - 1 - split, args.splits);
    const int last_chunk = after_last ? args.k_chunk : args.k - (args.k_chunks - 1) * args.k_chunk;
    const int a_first = (top + row) * ROWS,
              b_first = (top / BAND % 2 ? args.tiles_b.by - 1 - col : col) * COLS;
    return {index,
            batch,
            int(split),
            a_first,
            b_first,
            int(split) * args.k_chunk,
            min(ROWS, args.a.outer - a_first),
            min(COLS, args.b.outer - b_first),
            int(later_chunks) * args.k_chunk + last_chunk};
}

/* A block's sums in shared memory, laid out as C is. Groups of threads that took different parts
 * of K each leave a slice, and the slices are added as they are read. When CROSSED, each pair
 * of neighbours along B lies exchanged. */
template <typename Sum, int ROWS, int COLS, int SLICES, bool CROSSED = false> struct tile_sums {
    static constexpr int PAD = 4, VECTOR = PER_16_BYTES<Sum>;
    static constexpr int padded(int width) { return (width + PAD - 1) / PAD * PAD + PAD; }
    static constexpr int ROW_PITCH = padded(COLS), COLUMN_PITCH = padded(ROWS);
    static constexpr bool MAY_SWAP = ROWS > COLS;
    static constexpr int SLICE = greater(ROWS * ROW_PITCH, MAY_SWAP ? COLS *COLUMN_PITCH : 0);
    static constexpr int BYTES = SLICES * SLICE * sizeof(Sum);
    Sum *first;
    bool swapped;

    DEVICE explicit tile_sums(const gemm_args &args)
        : first(shared_at<Sum>(opaque(shared_address(shared_memory)) + args.sums_offset)),
          swapped(MAY_SWAP && args.swapped) {}

    template <int COUNT> DEVICE static pack<Sum, COUNT> crossed(pack<Sum, COUNT> values) {
        pack<Sum, COUNT> result;
#pragma unroll
        for (int i = 0; i < COUNT; i++)
            result.at[i] = values.at[CROSSED && COUNT > 1 ? i ^ 1 : i];
        return result;
    }

    /* A thread's first place in a slice. Its others are a constant away, and need no arithmetic. */
    template <bool SWAPPED> struct cursor {
        Sum *home;

        DEVICE static int index(int a, int b) {
            return SWAPPED ? b * COLUMN_PITCH + a : a * ROW_PITCH + b;
        }

        /* COUNT neighbours along B's side of the tile. */
        template <int COUNT> DEVICE void put(int a, int b, pack<Sum, COUNT> values) const {
            if constexpr (SWAPPED) {
#pragma unroll
                for (int i = 0; i < COUNT; i++)
                    home[index(a, b + i)] = values.at[i];
            } else {
                pack_at<COUNT>(home + index(a, b)) = crossed(values);
            }
        }
    };

    template <typename Fill> DEVICE void fill_from(int slice, int a, int b, Fill fill) const {
        if constexpr (MAY_SWAP)
            if (swapped)
                return fill(cursor<true>{first + slice * SLICE + cursor<true>::index(a, b)});
        fill(cursor<false>{first + slice * SLICE + cursor<false>::index(a, b)});
    }

    DEVICE void put(int slice, int a, int b, Sum sum) const {
        fill_from(slice, a, b, [&](auto to) { to.put(0, 0, pack<Sum, 1>{sum}); });
    }

    DEVICE int pitch() const { return swapped ? COLUMN_PITCH : ROW_PITCH; }

    /* Of COUNT neighbours in a row of C. */
    template <int COUNT> DEVICE const Sum *place(int row, int col) const {
        return first + row * pitch() + (col ^ (CROSSED && COUNT == 1 && !swapped));
    }

    template <int COUNT> DEVICE pack<Sum, COUNT> get(const Sum *sums) const {
        pack<Sum, COUNT> total = pack_at<COUNT>(sums);
#pragma unroll
        for (int slice = 1; slice < SLICES; slice++) {
            pack<Sum, COUNT> part = pack_at<COUNT>(sums + slice * SLICE);
#pragma unroll
            for (int i = 0; i < COUNT; i++)
                total.at[i] += part.at[i];
        }
        return swapped ? total : crossed(total);
    }
};

/* The part of C that a tile covers. */
struct c_window {
    int64_t offset;
    int rows, cols;

    DEVICE c_window(const gemm_args &args, const tile_place &tile, bool swapped)
        : offset(tile.batch * args.stride_c + (swapped ? tile.b_first * args.ldc + tile.a_first
                                                       : tile.a_first * args.ldc + tile.b_first)),
          rows(swapped ? tile.b_count : tile.a_count), cols(swapped ? tile.a_count : tile.b_count) {
    }
};

DEVICE int log2_at_least(int value) { return 32 - __clz(value - 1); }

/* A thread takes COUNT neighbours in each of several rows, and has them all before it stores one.
 */
template <int THREADS, int COUNT, int ELEMENTS, typename Sums, typename Out, typename Sum>
DEVICE void write_rows(const Sums &sums, const c_window &window, Out *c, int64_t ldc,
                       scaling<Sum> scale) {
    constexpr int BATCH = greater(1, lesser(ELEMENTS / (THREADS * COUNT), COUNT == 1 ? 8 : 4));
    const int shift = min(log2_at_least(window.cols / COUNT), log2_at_least(THREADS)),
              apart = THREADS >> shift;
    const int top = threadIdx.x >> shift,
              own_rows = (window.rows - top + apart - 1) >> (log2_at_least(THREADS) - shift);
    pack<Sum, COUNT> values[BATCH] = {};
    const int from_step = apart * sums.pitch() * sizeof(Sum);
#pragma unroll 1
    for (int col = (threadIdx.x & ((1 << shift) - 1)) * COUNT; col < window.cols;
         col += THREADS * COUNT) {
        const Sum *from = sums.template place<COUNT>(top, col);
        Out *to = c + window.offset + top * ldc + col;
#pragma unroll 1
        for (int left = own_rows; left > 0; left -= BATCH) {
#pragma unroll
            for (int i = 0; i < BATCH; i++, from = bytes_on(from, from_step))
                if (i == 0 || i < left)
                    values[i] = sums.template get<COUNT>(from);
            to = scale.store_rows(to, apart * ldc, values, left);
        }
    }
}

/* Split-K in one launch, with no counters and no fences. Each of a tile's blocks owns a share of
 * its elements, sends the rest to their owners, and adds what arrives in the order of the senders.
 * Words travel inverted, so a zero word means "not yet", and the owner leaves zeros behind.
 * Owners wait, so the splits of one tile must all fit on the GPU at once. */
template <typename Sum> struct mail {
    static constexpr int COUNT = PER_16_BYTES<Sum>;
    using values = pack<Sum, COUNT>;

    /* All ones would arrive as zero. In the upper word of each half they are a NaN, so another
     * NaN goes instead. */
    DEVICE static uint4 seal(values sums) {
        uint4 words;
        memcpy(&words, &sums, sizeof words);
        return {~words.x, max(~words.y, 1U), ~words.z, max(~words.w, 1U)};
    }

    DEVICE static bool has_arrived(uint4 words) { return words.y && words.w; }

    DEVICE static values open(uint4 words) {
        words = {~words.x, ~words.y, ~words.z, ~words.w};
        values sums;
        memcpy(&sums, &words, sizeof words);
        return sums;
    }
};

template <typename T, int THREADS, typename Sums>
DEVICE void exchange_sums(const gemm_args &args, const tile_place &tile, const Sums &sums,
                          const c_window &window) {
    using Sum = sum_of<T>;
    using post = mail<Sum>;
    constexpr int COUNT = post::COUNT, BATCH = 5;
    const exchange_shape shape = args.exchange;
    const int splits = args.splits.by, share = 1 << shape.share_shift,
              group = 1 << shape.group_shift;
    uint4 *boxes = static_cast<uint4 *>(args.mailbox) + tile.index * splits * shape.packets;
    auto row_of = [&](int packet) { return packet >> shape.row_shift; };
    auto col_of = [&](int packet) { return (packet & ((1 << shape.row_shift) - 1)) * COUNT; };
    auto exists = [&](int packet) {
        return row_of(packet) < window.rows && col_of(packet) < window.cols;
    };
    auto slot_of = [&](int packet, int sender) {
        return boxes + (packet & -share) * splits + sender * share + (packet & (share - 1));
    };
#pragma unroll 2
    for (int packet = threadIdx.x; packet < shape.packets; packet += THREADS)
        if (exists(packet))
            store_coherent(slot_of(packet, tile.split),
                           post::seal(sums.template get<COUNT>(
                               sums.template place<COUNT>(row_of(packet), col_of(packet)))));

    /* A group of lanes takes each packet, and each lane some of its senders. */
    const int lane = threadIdx.x & (group - 1), apart = group * share;
#pragma unroll 1
    for (int first = threadIdx.x / WARP * WARP >> shape.group_shift; first < share;
         first += THREADS >> shape.group_shift) {
        const int own = first + (threadIdx.x % WARP >> shape.group_shift),
                  packet = tile.split * share + own;
        const bool wanted = own < share && exists(packet);
        typename post::values total = {};
#pragma unroll 1
        for (int sender = lane; sender < splits && wanted; sender += BATCH * group) {
            uint4 words[BATCH], *slot = slot_of(packet, sender);

#pragma unroll
            for (int i = 0; i < BATCH; i++)
                words[i] = sender + i * group < splits ? uint4{} : post::seal({});
            /* Only for what is missing: these loads compete with the blocks that are still at work.
             */
            for (bool all = false; !all;) {
                all = true;
#pragma unroll
                for (int i = 0; i < BATCH; i++)
                    if (!post::has_arrived(words[i]))
                        words[i] = load_coherent(slot + i * apart);
#pragma unroll
                for (int i = 0; i < BATCH; i++)
                    all &= post::has_arrived(words[i]);
            }
#pragma unroll
            for (int i = 0; i < BATCH; i++) {
                if (sender + i * group < splits)
                    slot[i * apart] = uint4{};
#pragma unroll
                for (int j = 0; j < COUNT; j++)
                    total.at[j] += post::open(words[i]).at[j];
            }
        }
#pragma unroll
        for (int distance = WARP / 2; distance; distance /= 2) {
#pragma unroll
            for (int j = 0; j < COUNT; j++) {
                Sum other = __shfl_xor_sync(WHOLE_WARP, total.at[j], distance);
                total.at[j] += distance < group ? other : 0;
            }
        }
        with_output<T>(args, [&](auto *c) {
            c += window.offset + row_of(packet) * args.ldc + col_of(packet);
#pragma unroll
            for (int j = 0; j < COUNT; j++)
                if (wanted && lane == 0 && col_of(packet) + j < window.cols)
                    scaling<Sum>(args).store(c + j, total.at[j]);
        });
    }
}

/* Call it once all threads have put their sums. */
template <typename T, int THREADS, typename Sum, int ROWS, int COLS, int SLICES, bool CROSSED>
DEVICE_OUTLINED void finish_tile(const gemm_args &args, const tile_place &tile,
                                 const tile_sums<Sum, ROWS, COLS, SLICES, CROSSED> &sums) {
    constexpr int COUNT = PER_16_BYTES<Sum>;
    const c_window window(args, tile, sums.swapped);
    sync_first<THREADS>();
    if (args.splits.by > 1) {
        exchange_sums<T, THREADS>(args, tile, sums, window);
        return;
    }
    with_output<T>(args, [&](auto *c) {
        if (COLS % COUNT == 0 && args.c_aligned && window.cols % COUNT == 0)
            write_rows<THREADS, COUNT, ROWS * COLS>(sums, window, c, args.ldc, scaling<Sum>(args));
        else
            write_rows<THREADS, 1, ROWS * COLS>(sums, window, c, args.ldc, scaling<Sum>(args));
    });
}

/* The two template arguments of `use` say whether A and B run along K. */
void for_each_layout(auto use) {
    use.template operator()<false, false>();
    use.template operator()<false, true>();
    use.template operator()<true, false>();
    use.template operator()<true, true>();
}
