/* The arithmetic of the tiled kernel. A core keeps a thread's sums, and adds one STEP of K at a
 * time from a pair of panels. When a tile needs fewer threads than the block has, the block forms
 * GROUPS that take alternate steps. */
#pragma once

#include "kernels/cuda/tile.cuh"

/* Ordinary multiply-adds, on OWN_ROWS x OWN_COLS sums for each thread. */
template <int OWN_ROWS, int OWN_COLS, int UNROLL = 4> struct fma_unit {
    static constexpr const char *NAME = "fma";
    static constexpr int OLDEST_ARCH = 75;

    template <typename T, int ROWS, int COLS, int THREADS> struct core {
        static constexpr int STEP = PER_16_BYTES<T>, DOWN = ROWS / OWN_ROWS,
                             ACROSS = COLS / OWN_COLS;
        static constexpr int GROUP_SIZE = DOWN * ACROSS, GROUPS = THREADS / GROUP_SIZE;
        static constexpr int SLICES = lesser(GROUPS, THREADS / WARP), STEPS_AT_ONCE = UNROLL;
        static constexpr int WARP_ACROSS = lesser(ACROSS, 8),
                             WARP_DOWN = lesser(DOWN, WARP / WARP_ACROSS);
        static_assert(OWN_ROWS % STEP == 0 && OWN_COLS % STEP == 0 && DOWN % 2 == 0 &&
                      THREADS % GROUP_SIZE == 0);

        /* A vector store ties the sums to registers in a row. In B's own order each would share a
         * register bank with its factor from B, and every multiply-add would stall. */
        template <typename B> static constexpr bool CROSSED = sizeof(T) == 4 && !B::ALONG_K;

        T sums[OWN_ROWS][OWN_COLS] = {};
        int group, y, x;

        /* Lanes 1 apart share their B, and lanes 2 apart their A, which halves the cost of a
         * 16-byte load from shared memory. */
        DEVICE core() : group(GROUPS == 1 ? 0 : threadIdx.x / GROUP_SIZE) {
            int member = threadIdx.x % GROUP_SIZE, lane = member % (WARP_DOWN * WARP_ACROSS),
                patch = member / (WARP_DOWN * WARP_ACROSS);
            y = patch / (ACROSS / WARP_ACROSS) * WARP_DOWN + lane / (2 * WARP_ACROSS) * 2 +
                lane % 2;
            x = patch % (ACROSS / WARP_ACROSS) * WARP_ACROSS + lane / 2 % WARP_ACROSS;
        }

        /* Where a thread's element `own` lies, so that a warp's loads meet no bank conflict. */
        template <typename Panel, int THREADS_ALONG> DEVICE static int spread(int thread, int own) {
            return Panel::ALONG_K ? own * THREADS_ALONG + thread
                                  : (own / STEP * THREADS_ALONG + thread) * STEP + own % STEP;
        }

        template <typename A> DEVICE unsigned a_offset() const {
            return A::offset(spread<A, DOWN>(y, 0), group * STEP);
        }
        template <typename B> DEVICE unsigned b_offset() const {
            return B::offset(spread<B, ACROSS>(x, 0), group * STEP);
        }

        /* Loads what position `p` of the step needs and `values` does not hold yet. */
        template <typename Panel, int THREADS_ALONG, int OWN>
        DEVICE static void fetch(T (&values)[OWN][STEP], unsigned address, int k, int p) {
#pragma unroll
            for (int own = 0; own < OWN; own++) {
                if (Panel::ALONG_K ? p != 0 : own % STEP != 0)
                    continue;
                pack<T, STEP> loaded = pack_at<STEP>(
                    Panel::beside(address, spread<Panel, THREADS_ALONG>(0, own), k + p));
#pragma unroll
                for (int i = 0; i < STEP; i++)
                    (Panel::ALONG_K ? values[own][i] : values[own + i][p]) = loaded.at[i];
            }
        }

        template <typename A, typename B>
        DEVICE void add_step(unsigned a_address, unsigned b_address, int k, bool) {
            T a[OWN_ROWS][STEP], b[OWN_COLS][STEP];
#pragma unroll
            for (int p = 0; p < STEP; p++) {
                fetch<A, DOWN>(a, a_address, k, p);
                fetch<B, ACROSS>(b, b_address, k, p);
                /* Back and forth, so that each multiply-add reuses an operand of the one before. */
#pragma unroll
                for (int i = 0; i < OWN_ROWS; i++) {
#pragma unroll
                    for (int turn = 0; turn < OWN_COLS; turn++) {
                        int j = i % 2 ? OWN_COLS - 1 - turn : turn;
                        sums[i][j] += a[i][p] * b[j][p];
                    }
                }
            }
        }

        template <typename A, typename B, typename Sums> DEVICE void put(const Sums &all) {
            constexpr int COUNT = B::ALONG_K ? 1 : STEP;
            all.fill_from(
                group / (GROUPS / SLICES), spread<A, DOWN>(y, 0), spread<B, ACROSS>(x, 0),
                [&](auto to) {
#pragma unroll
                    for (int i = 0; i < OWN_ROWS; i++) {
#pragma unroll
                        for (int j = 0; j < OWN_COLS; j += COUNT) {
                            pack<T, COUNT> values;
#pragma unroll
                            for (int n = 0; n < COUNT; n++) {
                                values.at[n] = sums[i][j + n];
#pragma unroll
                                for (int distance = GROUP_SIZE; distance < WARP; distance *= 2)
                                    values.at[n] +=
                                        __shfl_xor_sync(WHOLE_WARP, values.at[n], distance);
                            }
                            if (threadIdx.x % WARP < GROUP_SIZE)
                                to.put(spread<A, DOWN>(0, i), spread<B, ACROSS>(0, j), values);
                        }
                    }
                });
        }
    };
};

/* Tensor cores through mma.sync, on WARP_ROWS x WARP_COLS sums for each warp. */
template <int WARP_ROWS, int WARP_COLS> struct mma_unit {
    static constexpr const char *NAME = "mma";
    static constexpr int OLDEST_ARCH = 80;

    template <typename T, int ROWS, int COLS, int THREADS> struct core {
        static constexpr int STEP = 16, DOWN = WARP_ROWS / 16, ACROSS = WARP_COLS / 8;
        static constexpr int GROUP_WARPS = ROWS / WARP_ROWS * (COLS / WARP_COLS);
        static constexpr int GROUPS = THREADS / WARP / GROUP_WARPS, SLICES = GROUPS,
                             STEPS_AT_ONCE = 4;
        template <typename B> static constexpr bool CROSSED = false;
        using Sum = sum_of<T>;
        using word = std::conditional_t<sizeof(T) == 2, unsigned, T>;

        Sum sums[DOWN][ACROSS][4] = {};
        int group, top, left, lane;

        DEVICE core()
            : group(GROUPS == 1 ? 0 : threadIdx.x / WARP / GROUP_WARPS), lane(threadIdx.x % WARP) {
            int warp = threadIdx.x / WARP % GROUP_WARPS;
            top = warp / (COLS / WARP_COLS) * WARP_ROWS;
            left = warp % (COLS / WARP_COLS) * WARP_COLS;
        }

        /* A fragment of four words has 16 rows and one of two has 8; the second half of its words
         * is the second half of its K. f64 takes a step in two products, and deals K to the lanes
         * in an order that meets no bank conflict in either kind of panel. */
        template <typename Panel, int WORDS> DEVICE unsigned lane_offset(int outer) const {
            const int k = group * STEP, part = lane / 8 % WORDS, row = lane % 8;
            if constexpr (sizeof(T) == 2)
                return Panel::offset(outer + part % (WORDS / 2) * 8 + (Panel::ALONG_K ? row : 0),
                                     k + part / (WORDS / 2) * 8 + (Panel::ALONG_K ? 0 : row));
            else
                return Panel::offset(outer + lane / 4, k + (lane & 1) * 3 + (lane & 2) * 6);
        }

        template <typename A> DEVICE unsigned a_offset() const { return lane_offset<A, 4>(top); }
        template <typename B> DEVICE unsigned b_offset() const { return lane_offset<B, 2>(left); }

        template <typename Panel, int WORDS>
        DEVICE static void fetch(word (&to)[WORDS], unsigned address, int outer, int k,
                                 int product) {
            if constexpr (sizeof(T) == 2) {
                load_matrices<!Panel::ALONG_K>(to, Panel::beside(address, outer, k));
            } else {
#pragma unroll
                for (int part = 0; part < WORDS; part++)
                    to[part] =
                        *Panel::beside(address ^ Panel::offset(0, part / (WORDS / 2) + 4 * product),
                                       outer + part % (WORDS / 2) * 8, k);
            }
        }

        template <bool BF16>
        DEVICE void multiply(const word (&a)[DOWN][4], const word (&b)[ACROSS][2]) {
#pragma unroll
            for (int i = 0; i < DOWN; i++)
#pragma unroll
                for (int j = 0; j < ACROSS; j++)
                    mma<BF16>(sums[i][j], a[i], b[j]);
        }

        template <typename A, typename B>
        DEVICE void add_step(unsigned a_address, unsigned b_address, int k, bool bf16) {

#pragma unroll
            for (int product = 0; product < (sizeof(T) == 2 ? 1 : 2); product++) {
                word a[DOWN][4], b[ACROSS][2];
#pragma unroll
                for (int j = 0; j < ACROSS; j++)
                    fetch<B>(b[j], b_address, 8 * j, k, product);
#pragma unroll
                for (int i = 0; i < DOWN; i++)
                    fetch<A>(a[i], a_address, 16 * i, k, product);
                if (sizeof(T) == 2 && bf16)
                    multiply<true>(a, b);
                else
                    multiply<false>(a, b);
            }
        }

        template <typename A, typename B, typename Sums> DEVICE void put(const Sums &all) {
            all.fill_from(group, top + lane / 4, left + lane % 4 * 2, [&](auto to) {
#pragma unroll
                for (int i = 0; i < 2 * DOWN; i++)
#pragma unroll
                    for (int j = 0; j < ACROSS; j++)
                        to.put(
                            8 * i, 8 * j,
                            pack<Sum, 2>{sums[i / 2][j][i % 2 * 2], sums[i / 2][j][i % 2 * 2 + 1]});
            });
        }
    };
};
