/* Three families that load straight into registers, through any steps and at any alignment. They
 * serve shapes so thin that a tile in shared memory would be mostly padding. */
#include "kernels/cuda/tile.cuh"

namespace {

/* `count` rows of an operand that one thread reads along K. */
template <typename T, int ROWS> struct strands {
    const T *first;
    int64_t row_step, k_step;
    int count;

    /* Rows beyond `count` keep what they hold. */
    DEVICE void load(T (&to)[ROWS], int ahead, bool exists) const {
#pragma unroll
        for (int i = 0; i < ROWS; i++)
            if (i == 0 || i < count)
                to[i] = exists ? first[i * row_step + ahead * k_step] : T();
    }
};

/* Adds `steps` positions of K. All loads of a batch are in flight before the first is used. */
template <int BATCH, typename T, int ROWS, int COLS>
DEVICE void add_products(sum_of<T> (&sums)[ROWS * COLS], strands<T, ROWS> a, strands<T, COLS> b,
                         int steps) {
    T a_values[BATCH][ROWS] = {}, b_values[BATCH][COLS] = {};
    auto add_batch = [&](int count) {
#pragma unroll
        for (int p = 0; p < BATCH; p++) {
            a.load(a_values[p], p, p < count);
            b.load(b_values[p], p, p < count);
        }
#pragma unroll
        for (int p = 0; p < BATCH; p++)
#pragma unroll
            for (int i = 0; i < ROWS * COLS; i++)
                sums[i] += sum_of<T>(a_values[p][i / COLS]) * sum_of<T>(b_values[p][i % COLS]);
    };
#pragma unroll 1
    for (; steps >= BATCH; steps -= BATCH, a.first += BATCH * a.k_step, b.first += BATCH * b.k_step)
        add_batch(BATCH);
    if (steps > 0)
        add_batch(steps);
}

/* With the step that is 1 as a constant, most loads need no arithmetic for their address. */
template <typename T, int ROWS, int THREADS, bool ALONG_K>
DEVICE strands<T, ROWS> interleaved(const gpu_operand &operand, const T *start, int count) {
    const int64_t k_step = ALONG_K ? 1 : operand.k_step;
    return {start + threadIdx.x * k_step, ALONG_K ? operand.outer_step : 1, THREADS * k_step,
            count};
}

/* Adds each of COUNT sums over the warp. At each step a lane keeps half of its sums and hands over
 * the rest, so it takes about COUNT shuffles and not five for each. Returns which one sums[0] is.
 */
template <int COUNT, int DISTANCE = WARP / 2, typename Sum, int ALL>
DEVICE int add_over_warp(Sum (&sums)[ALL]) {
    if constexpr (DISTANCE == 0) {
        return 0;
    } else if constexpr (COUNT == 1) {
        sums[0] += __shfl_xor_sync(WHOLE_WARP, sums[0], DISTANCE);
        return add_over_warp<1, DISTANCE / 2>(sums);
    } else {
        const bool upper = threadIdx.x & DISTANCE;
#pragma unroll
        for (int i = 0; i < COUNT / 2; i++) {
            Sum low = sums[i], high = sums[i + COUNT / 2];
            sums[i] =
                (upper ? high : low) + __shfl_xor_sync(WHOLE_WARP, upper ? low : high, DISTANCE);
        }
        return (upper ? COUNT / 2 : 0) + add_over_warp<COUNT / 2, DISTANCE / 2>(sums);
    }
}

/* Calls `put` with each sum's index and its total over the warp, in one lane. */
template <typename Sum, int COUNT, typename Put>
DEVICE void put_warp_totals(Sum (&sums)[COUNT], Put put) {
    const int first = add_over_warp<COUNT>(sums);
    if (threadIdx.x % greater(1, WARP / COUNT) == 0) {
#pragma unroll
        for (int i = 0; i < greater(1, COUNT / WARP); i++)
            put(first + i, sums[i]);
    }
}

/* Few outputs and a long K: neighbouring threads take neighbouring positions of K. */
template <typename T, int ROWS, int COLS, int BATCH, int THREADS, bool A_ALONG_K, bool B_ALONG_K>
__global__ void __launch_bounds__(THREADS, 1) long_k(const __grid_constant__ gemm_args args) {
    using Sum = sum_of<T>;
    constexpr int COUNT = ROWS * COLS;
    const tile_place tile = place_tile<ROWS, COLS>(args, blockIdx.x);
    auto a = interleaved<T, ROWS, THREADS, A_ALONG_K>(
        args.a, tile.start_in<T>(args.a, tile.a_first), tile.a_count);
    auto b = interleaved<T, COLS, THREADS, B_ALONG_K>(
        args.b, tile.start_in<T>(args.b, tile.b_first), tile.b_count);
    Sum sums[COUNT] = {};
    if (is_gated_off(args.gate))
        return;
    prefetch_openings(args);
    wait_for_earlier_kernels();
    add_products<BATCH>(sums, a, b, (unsigned(tile.k_count) + THREADS - 1 - threadIdx.x) / THREADS);
    let_next_kernel_start();

    const tile_sums<Sum, ROWS, COLS, THREADS / WARP> shared(args);
    put_warp_totals(sums, [&](int index, Sum sum) {
        shared.put(threadIdx.x / WARP, index / COLS, index % COLS, sum);
    });
    finish_tile<T, THREADS>(args, tile, shared);
}

/* A matrix times a vector. Neighbouring lanes always read neighbouring elements of the matrix:
 * along K they share the rows of their warp, and across it the warps share K. */
template <typename T, int ROWS, int DEPTH, int THREADS, int RESIDENT, bool ALONG_K>
__global__ void __launch_bounds__(THREADS, RESIDENT)
    by_vector(const __grid_constant__ gemm_args args) {
    using Sum = sum_of<T>;
    constexpr int SHARERS = ALONG_K ? WARP : THREADS / WARP, APART = THREADS / SHARERS,
                  OWN = ROWS / APART;
    const tile_place tile = place_tile<ROWS, 1>(args, blockIdx.x);
    const unsigned lane = threadIdx.x % WARP, warp = threadIdx.x / WARP;
    const int row = ALONG_K ? warp : lane, sharer = ALONG_K ? lane : warp;
    const int64_t row_step = ALONG_K ? args.a.outer_step : 1, k_step = ALONG_K ? 1 : args.a.k_step;
    const strands<T, OWN> a = {
        tile.start_in<T>(args.a, tile.a_first) + row * row_step + sharer * k_step, APART * row_step,
        SHARERS * k_step, (tile.a_count - row + APART - 1) / APART};
    const strands<T, 1> b = {tile.start_in<T>(args.b, tile.b_first) + sharer * args.b.k_step, 0,
                             SHARERS * args.b.k_step, 1};
    Sum sums[OWN] = {};
    if (is_gated_off(args.gate))
        return;
    prefetch_openings(args);
    wait_for_earlier_kernels();
    add_products<DEPTH / SHARERS>(
        sums, a, b, a.count ? (unsigned(tile.k_count) + SHARERS - 1 - sharer) / SHARERS : 0);
    let_next_kernel_start();

    const tile_sums<Sum, ROWS, 1, ALONG_K ? 1 : SHARERS> shared(args);
    auto put = [&](int own, Sum sum) { shared.put(ALONG_K ? 0 : warp, row + own * APART, 0, sum); };
    if constexpr (ALONG_K) {
        put_warp_totals(sums, put);
    } else {
#pragma unroll
        for (int own = 0; own < OWN; own++)
            put(own, sums[own]);
    }
    finish_tile<T, THREADS>(args, tile, shared);
}

/* A short K: a thread's rows and columns lie far apart, so that neighbouring threads store
 * neighbouring elements of C, however narrow it is and across the batches. */
template <typename T, int ROWS, int COLS, int BATCH, int THREADS>
__global__ void __launch_bounds__(THREADS) short_k(const __grid_constant__ gemm_args args) {
    using Sum = sum_of<T>;
    const quotient across = divide(blockIdx.x * THREADS + threadIdx.x, args.tiles_b),
                   down = divide(across.whole, args.tiles_a);
    const unsigned batch = down.whole, row = down.rest, col = across.rest;
    auto strands_of = [&](const gpu_operand &operand, unsigned first, divisor apart, auto &to) {
        to = {static_cast<const T *>(operand.data) + batch * operand.batch_step +
                  first * operand.outer_step,
              apart.by * operand.outer_step, operand.k_step,
              int(divide(operand.outer - 1 - first, apart).whole) + 1};
    };
    strands<T, ROWS> a;
    strands<T, COLS> b;
    strands_of(args.a, row, args.tiles_a, a);
    strands_of(args.b, col, args.tiles_b, b);
    Sum sums[ROWS * COLS] = {};
    prefetch_openings(args);
    wait_for_earlier_kernels();
    let_next_kernel_start();
    if (batch >= unsigned(args.batch) || is_gated_off(args.gate))
        return;
    add_products<BATCH>(sums, a, b, args.k);
    with_output<T>(args, [&](auto *c) {
        const scaling<Sum> scale(args);
        c += batch * args.stride_c + row * args.ldc + col;
#pragma unroll
        for (int j = 0; j < COLS; j++) {
            pack<Sum, 1> column[ROWS];
#pragma unroll
            for (int i = 0; i < ROWS; i++)
                column[i].at[0] = sums[i * COLS + j];
            scale.store_rows(c + j * args.tiles_b.by, args.tiles_a.by * args.ldc, column,
                             j < b.count ? a.count : 0);
        }
    });
}

/* A batch takes the same registers in every type. */
template <typename T, int ROWS, int COLS, int WORDS, int THREADS> gpu_kernel long_k_kernel() {
    constexpr int BATCH = sizeof(T) == 8 ? WORDS / 2 : WORDS;
    gpu_kernel kernel = {.family = FAMILY_LONG_K,
                         .unit = "fma",
                         .oldest_arch = 75,
                         .rows = ROWS,
                         .cols = COLS,
                         .depth = BATCH * THREADS,
                         .threads = THREADS,
                         .resident = greater(1, 512 / THREADS),
                         .cluster = 1};
    kernel.splits_k = true;
    kernel.chains = THREADS;
    kernel.sum_bytes = tile_sums<sum_of<T>, ROWS, COLS, THREADS / WARP>::BYTES;
    for_each_layout([&]<bool A, bool B>() {
        kernel.entries[2 * A + B] =
            reinterpret_cast<const void *>(long_k<T, ROWS, COLS, BATCH, THREADS, A, B>);
    });
    return kernel;
}

template <typename T, int DEPTH, int THREADS> gpu_kernel vector_kernel() {
    constexpr int ROWS = 64, RESIDENT = greater(1, (sizeof(T) == 8 ? 768 : 1024) / THREADS);
    gpu_kernel kernel = {.family = FAMILY_VECTOR,
                         .unit = "fma",
                         .oldest_arch = 75,
                         .rows = ROWS,
                         .cols = 1,
                         .depth = DEPTH,
                         .threads = THREADS,
                         .resident = RESIDENT,
                         .cluster = 1};
    kernel.splits_k = true;
    kernel.chains = THREADS / WARP;
    kernel.sum_bytes = tile_sums<sum_of<T>, ROWS, 1, THREADS / WARP>::BYTES;
    for_each_layout([&]<bool A, bool B>() {
        kernel.entries[2 * A + B] =
            reinterpret_cast<const void *>(by_vector<T, ROWS, DEPTH, THREADS, RESIDENT, A>);
    });
    return kernel;
}

template <typename T, int ROWS, int COLS, int BATCH> gpu_kernel short_k_kernel() {
    constexpr int THREADS = 128;
    gpu_kernel kernel = {.family = FAMILY_SHORT_K,
                         .unit = "fma",
                         .oldest_arch = 75,
                         .rows = ROWS,
                         .cols = COLS,
                         .depth = BATCH,
                         .threads = THREADS,
                         .resident = 8,
                         .cluster = 1};
    for (const void *&entry : kernel.entries)
        entry = reinterpret_cast<const void *>(short_k<T, ROWS, COLS, BATCH, THREADS>);
    return kernel;
}

} // namespace

#define DIRECT_KERNELS(T)                                                                      \
    {                                                                                          \
        long_k_kernel<T, 1, 1, 16, 1024>(), long_k_kernel<T, 2, 2, 8, 1024>(),                 \
            long_k_kernel<T, 4, 4, 8, 512>(), long_k_kernel<T, 8, 4, 4, 512>(),                \
            long_k_kernel<T, 4, 1, 8, 256>(), long_k_kernel<T, 4, 4, 4, 128>(),                \
            vector_kernel<T, 64, 256>(), vector_kernel<T, sizeof(T) == 8 ? 128 : 256, 1024>(), \
            short_k_kernel<T, 4, 4, 2>(), short_k_kernel<T, 4, 1, 4>(),                        \
            short_k_kernel<T, 1, 1, 16>(), {}                                                  \
    }

const gpu_kernel direct_f64[] = DIRECT_KERNELS(double);
const gpu_kernel direct_f32[] = DIRECT_KERNELS(float);
const gpu_kernel direct_f16[] = DIRECT_KERNELS(__half);
const gpu_kernel direct_bf16[] = DIRECT_KERNELS(__nv_bfloat16);
