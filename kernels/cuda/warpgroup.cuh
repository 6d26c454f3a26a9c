/* The warpgroup family, for Hopper: f16, bf16, tf32, and f32 that has been split into f16 halves.
 *
 * The copy engine fills a ring of stages, and one or two warpgroups multiply straight from it with
 * wgmma, 64 rows each. Blocks stay for tile after tile. Two blocks of a cluster share their panels
 * of B, which halves those loads: the large tiles would otherwise ask more of L2 than it gives. */
#pragma once

#include "kernels/cuda/ring.cuh"
#include "kernels/cuda/warpgroup_output.cuh"

constexpr int GROUP_ROWS = 64, GROUP_THREADS = 4 * WARP, PANEL_STEPS = 4;

template <typename Tiling, bool A_ALONG_K, bool B_ALONG_K> struct warpgroup {
    using T = typename Tiling::T;
    using A = panel<T, Tiling::ROWS, Tiling::DEPTH, A_ALONG_K, false>;
    using B = panel<T, Tiling::COLS, Tiling::DEPTH, B_ALONG_K, false>;
    using BShare = panel<T, Tiling::COLS / Tiling::CLUSTER, Tiling::DEPTH, B_ALONG_K, false>;
    static constexpr int COUNT = Tiling::COLS / 2, STAGE_BYTES = (A::SIZE + B::SIZE) * sizeof(T);
    static_assert(BShare::SIZE * Tiling::CLUSTER == B::SIZE && BShare::SEGMENT == B::SEGMENT);

    stage_ring<Tiling> &ring;
    unsigned a_home, b_home, lane;
    ring_position<Tiling::STAGES> current;

    DEVICE int take_stage() {
        const int stage = current.stage;
        ring.filled[stage].wait(current.lap);
        current.advance();
        return stage;
    }

    DEVICE void start_products(float (&sums)[COUNT], int a_stage, int b_stage, bool keep) const {
        const unsigned a = a_home + a_stage * (STAGE_BYTES / 16),
                       b = b_home + b_stage * (STAGE_BYTES / 16);
#pragma unroll
        for (int step = 0; step < PANEL_STEPS; step++)
            wgmma<T, A_ALONG_K, B_ALONG_K>(sums, panel_descriptor<A, T>(a, step),
                                           panel_descriptor<B, T>(b, step), keep || step);
    }

    /* A stage is released once the products of the next are under way. */
    DEVICE void multiply(float (&sums)[COUNT], int k_count) {
        int before = -1;
#pragma unroll 1
        for (; k_count > 0; k_count -= Tiling::DEPTH) {
            const int stage = take_stage();
            begin_products();
            start_products(sums, stage, stage, before >= 0);
            commit_products();
            wait_for_products<1>();
            if (before >= 0)
                ring.release(before, lane);
            before = stage;
        }
        wait_for_products<0>();
        pin(sums);
        ring.release(before, lane);
    }

    /* Stages hold low and high halves in turn. The tensor cores truncate as they add, so the small
     * products go first, and each pair of stages is then added to `sums` with proper rounding. */
    DEVICE void multiply_halves(float (&sums)[COUNT], int k_count) {
        float part[COUNT];
#pragma unroll
        for (float &sum : sums)
            sum = 0;
#pragma unroll 1
        for (; k_count > 0; k_count -= 2 * Tiling::DEPTH) {
            const int low = take_stage(), high = take_stage();
            pin(part);
            begin_products();
            start_products(part, low, high, false);
            start_products(part, high, low, true);
            commit_products();
            start_products(part, high, high, true);
            commit_products();
            wait_for_products<1>();
            ring.release(low, lane);
            wait_for_products<0>();
            pin(part);
            ring.release(high, lane);
#pragma unroll
            for (int i = 0; i < COUNT; i++)
                sums[i] += part[i];
        }
    }
};

/* Split-K passes whole tiles through shared memory, which only the smaller ones fit. */
template <typename Tiling, bool HALVES>
constexpr bool SPLITS_K =
    !HALVES && Tiling::CLUSTER == 1 && Tiling::ROWS * Tiling::COLS <= 128 * 128;

template <typename Tiling, int COUNT>
DEVICE void exchange_tile(const gemm_args &args, const tile_place &tile, int warp,
                          const float (&sums)[COUNT]) {
    const tile_sums<float, Tiling::ROWS, Tiling::COLS, 1> shared(args);
    const int lane = threadIdx.x % WARP;
    sync_first<Tiling::THREADS>();
    shared.fill_from(0, warp * STRIP_ROWS + lane / 4, lane % 4 * 2, [&](auto to) {
#pragma unroll
        for (int i = 0; i < COUNT; i += 2)
            to.put(i % 4 * 4, i / 4 * 8, pack<float, 2>{sums[i], sums[i + 1]});
    });
    sync_first<Tiling::THREADS>();
    exchange_sums<typename Tiling::T, Tiling::THREADS>(args, tile, shared,
                                                       c_window(args, tile, false));
}

template <typename Tiling, typename Group, bool HALVES>
DEVICE void multiply_tiles(const gemm_args &args, const tensor_maps &maps, stage_ring<Tiling> &ring,
                           int warp) {
    using T = typename Tiling::T;
    const unsigned stages = descriptor_address(shared_address(shared_memory));
    Group group = {ring, stages + Group::A::offset(warp / 4 * GROUP_ROWS, 0) / 16,
                   stages + Group::A::SIZE * unsigned(sizeof(T)) / 16, threadIdx.x % WARP};
    const unsigned buffer = opaque(shared_address(shared_memory) +
                                   Tiling::STAGES * Group::STAGE_BYTES + warp * STRIP_BYTES);
    int turn = 0;
    if (args.c_mapped && threadIdx.x == 0)
        prefetch_map(&maps.c);
    wait_for_earlier_kernels();
    for (unsigned item = Tiling::first_item(); item < args.items; item += Tiling::item_step()) {
        const tile_place tile = Tiling::place(args, item);
        float sums[Group::COUNT];
        if constexpr (HALVES)
            group.multiply_halves(sums, tile.k_count);
        else
            group.multiply(sums, tile.k_count);

        const strip_place at = {buffer,
                                int(tile.batch),
                                tile.a_first + warp * STRIP_ROWS,
                                tile.b_first,
                                tile.a_count - warp * STRIP_ROWS,
                                tile.b_count};
        if constexpr (HALVES) {
            store_by_rows<true>(args, static_cast<float *>(args.c), at, sums);
        } else if (SPLITS_K<Tiling, HALVES> && args.splits.by > 1) {
            if constexpr (SPLITS_K<Tiling, HALVES>)
                exchange_tile<Tiling>(args, tile, warp, sums);
        } else if (sizeof(T) == 2 && args.c_narrowed) {
            if constexpr (sizeof(T) == 2)
                args.c_mapped ? store_by_engine<T>(&maps.c, at, sums, float(args.alpha), turn)
                              : store_by_sectors<T>(args, at, sums);

        } else {
            with_output<T>(args, [&](auto *c) { store_by_rows<false>(args, c, at, sums); });
        }
    }
    wait_for_stores<0>();
    if constexpr (Tiling::CLUSTER > 1)
        sync_cluster(); /* the other block may still be releasing stages here */
}

template <typename Tiling, bool HALVES, bool A_ALONG_K, bool B_ALONG_K>
__global__ void __launch_bounds__(Tiling::ALL_THREADS, Tiling::RESIDENT)
    by_warpgroups(const __grid_constant__ gemm_args args,
                  const __grid_constant__ tensor_maps maps) {
    if constexpr (ARCH == HOPPER) {
        using Group = warpgroup<Tiling, A_ALONG_K, B_ALONG_K>;
        constexpr bool NEEDS_REGISTERS = Tiling::THREADS > GROUP_THREADS;
        __shared__ stage_ring<Tiling> ring;
        if (is_gated_off(args.gate))
            return;
        ring.open(2);
        const int warp = warp_index(), loader = warp - Tiling::THREADS / WARP;
        if (loader < 0) {
            if constexpr (NEEDS_REGISTERS)
                take_registers<Tiling::REGISTERS>();
            prefetch_openings(args);
            multiply_tiles<Tiling, Group, HALVES>(args, maps, ring, warp);
        } else {
            if constexpr (NEEDS_REGISTERS)
                give_registers<Tiling::LOADER_REGISTERS>();
            request_operands<Tiling, typename Group::A, typename Group::BShare>(args, maps, loader,
                                                                                ring);
        }
    }
}

template <typename T, int ROWS, int COLS, int STAGES, int CLUSTER, int RESIDENT = 1,
          bool HALVES = false>
gpu_kernel warpgroup_kernel() {
    using Tiling = tiling<T, ROWS, COLS, 128 / sizeof(T), STAGES, ROWS / GROUP_ROWS * GROUP_THREADS,
                          RESIDENT, CLUSTER>;
    constexpr bool ONLY_ALONG_K = HALVES || sizeof(T) == 4;
    gpu_kernel kernel = Tiling::describe(FAMILY_WARPGROUP,
                                         HALVES           ? "split-f16"
                                         : sizeof(T) == 4 ? "tf32"
                                                          : "16-bit",
                                         HOPPER, ONLY_ALONG_K ? NEEDS_ALONG_K : NEEDS_ALIGNED);
    kernel.sum_bytes = Tiling::THREADS / WARP * STRIP_BYTES;
    kernel.splits_k = SPLITS_K<Tiling, HALVES>;
    for_each_layout([&]<bool A, bool B>() {
        if constexpr (!ONLY_ALONG_K || (A && B)) {
            using Group = warpgroup<Tiling, A, B>;
            static_assert(!SPLITS_K<Tiling, HALVES> ||
                          tile_sums<float, ROWS, COLS, 1>::BYTES <= STAGES * Group::STAGE_BYTES);
            kernel.boxes[0][A] = Group::A::box();
            kernel.boxes[1][B] = Group::BShare::box();
            kernel.stage_bytes[2 * A + B] = Group::STAGE_BYTES;
            kernel.entries[2 * A + B] =
                reinterpret_cast<const void *>(by_warpgroups<Tiling, HALVES, A, B>);
        }
    });
    return kernel;
}

#define KERNELS_OF_16_BITS(T)                                                            \
    {                                                                                    \
        warpgroup_kernel<T, 128, 256, 4, 2>(), warpgroup_kernel<T, 128, 256, 4, 1>(),    \
            warpgroup_kernel<T, 128, 128, 6, 1>(), warpgroup_kernel<T, 128, 64, 8, 1>(), \
            warpgroup_kernel<T, 64, 128, 8, 1>(), warpgroup_kernel<T, 64, 64, 12, 1>(),  \
            warpgroup_kernel<T, 64, 64, 5, 1, 2>(), {}                                   \
    }
