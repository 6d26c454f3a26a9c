/* The tiled family, for every type, transpose and alignment.
 *
 * A block owns ROWS x COLS of C. Four of its warps only load: they keep a ring of STAGES panels of
 * A and B full, each DEPTH along K. The others only multiply, in a loop with no address arithmetic
 * and no block-wide barrier. Large tiles reach the arithmetic peak, tall ones stream a long
 * operand, and small ones with a deep panel spread a long K over the block and, by split-K, over
 * the card. */
#pragma once

#include "kernels/cuda/cores.cuh"
#include "kernels/cuda/panel.cuh"

/* RESIDENT blocks must fit on a multiprocessor, which bounds a thread's registers. */
template <typename Element, typename UnitType, int TILE_ROWS, int TILE_COLS, int PANEL_DEPTH,
          int RING, int MULTIPLIERS, int BLOCKS, operand_demand DEMANDS = TAKES_ANY>
struct tiling {
    using T = Element;
    using Unit = UnitType;
    using Core = typename Unit::template core<T, TILE_ROWS, TILE_COLS, MULTIPLIERS>;
    static constexpr int ROWS = TILE_ROWS, COLS = TILE_COLS, DEPTH = PANEL_DEPTH, STAGES = RING;
    static constexpr int THREADS = MULTIPLIERS, RESIDENT = BLOCKS,
                         STRIDE = Core::STEP * Core::GROUPS;
    static constexpr operand_demand DEMAND = DEMANDS;
    static_assert(DEPTH % STRIDE == 0, "every group takes the same number of steps");

    /* Loaders that only drive the copy engine give their registers to the other warps. */
    static constexpr bool HOPPER_ONLY = DEMAND != TAKES_ANY;
    static constexpr int LOADER_REGISTERS = 40;
    static constexpr int REGISTERS =
        (65536 / RESIDENT / (THREADS + LOADERS) / 8 * 8 * (THREADS + LOADERS) -
         LOADERS * LOADER_REGISTERS) /
        THREADS / 8 * 8;
};

template <int STAGES> struct stage_ring { barrier filled[STAGES], emptied[STAGES]; };

/* Two warps for each operand take turns, since one request takes longer than a small stage lasts.
 */
template <typename Tiling, typename Panel>
DEVICE void request_panels(const gemm_args &args, const CUtensorMap *map, bool of_b, int turn,
                           stage_ring<Tiling::STAGES> &ring, int stage_size,
                           typename Tiling::T *first) {
    ring_position<Tiling::STAGES> next;
    prefetch_map(map);
    for (unsigned item = blockIdx.x; item < args.items; item += gridDim.x) {
        const tile_place tile = place_tile<Tiling::ROWS, Tiling::COLS>(args, item);
        let_next_kernel_start(); /* for the loaders' part; the other warps decide */
        const int outer = of_b ? tile.b_first : tile.a_first;
        wait_for_earlier_kernels();
#pragma unroll 1
        for (unsigned k = tile.k_first; k < unsigned(args.k);
             k += Tiling::DEPTH * args.splits.by, next.advance(), turn ^= 1) {
            if (turn)
                continue;
            if (next.has_lapped)
                ring.emptied[next.stage].wait(next.lap ^ 1);
            request_panel<Panel>(first + next.stage * stage_size, map, &ring.filled[next.stage],
                                 outer, k, tile.batch);
        }
    }
}

/* For operands of which one at least is beyond the copy engine. */
template <typename Tiling, typename A, typename B>
DEVICE void copy_panels(const gemm_args &args, const tensor_maps &maps,
                        stage_ring<Tiling::STAGES> &ring, typename Tiling::T *stages) {
    using T = typename Tiling::T;
    constexpr int STAGE = A::SIZE + B::SIZE, LAG = Tiling::STAGES - 2;
    const bool settles = sizeof(T) == 2 && !(args.a.aligned && args.b.aligned);
    const bool requests = (args.a.mapped || args.b.mapped) && warp_index() % LOADER_WARPS == 0;
    ring_position<Tiling::STAGES> next, arriving;
    for (unsigned item = blockIdx.x; item < args.items; item += gridDim.x) {
        const tile_place tile = place_tile<Tiling::ROWS, Tiling::COLS>(args, item);
        panel_loader<T, A, Tiling::Core::STEP> a(args.a, tile.start_in<T>(args.a, tile.a_first),
                                                 tile.a_count, args.splits.by);
        panel_loader<T, B, Tiling::Core::STEP> b(args.b, tile.start_in<T>(args.b, tile.b_first),
                                                 tile.b_count, args.splits.by);
        wait_for_earlier_kernels();
        let_next_kernel_start();
        int to_load = tile.k_count, to_settle = settles ? to_load : 0;
#pragma unroll 1
        for (int lead = LAG; to_load > 0 || to_settle > 0; lead--) {
            if (to_load > 0) {
                T *to = stages + next.stage * STAGE;
                barrier *filled = &ring.filled[next.stage];
                const int k = tile.k_first + (tile.k_count - to_load) * args.splits.by;
                if (next.has_lapped)
                    ring.emptied[next.stage].wait(next.lap ^ 1);
                if (requests && is_elected()) {
                    if (args.a.mapped)
                        request_panel<A>(to, &maps.a, filled, tile.a_first, k, tile.batch);
                    else
                        request_panel<B>(to + A::SIZE, &maps.b, filled, tile.b_first, k,
                                         tile.batch);
                }
                if (!args.a.mapped)
                    a.load(to, to_load);
                if (!args.b.mapped)
                    b.load(to + A::SIZE, to_load);
                if (!settles)
                    filled->arrive_after_copies();
                to_load -= Tiling::DEPTH;
                next.advance();
            }
            commit_copies();
            if constexpr (sizeof(T) == 2) {
                if (to_settle <= 0 || lead > 0)
                    continue;
                wait_for_copies<LAG>();
                a.settle(stages + arriving.stage * STAGE, to_settle);
                b.settle(stages + arriving.stage * STAGE + A::SIZE, to_settle);
                ring.filled[arriving.stage].arrive();
                to_settle -= Tiling::DEPTH;
                arriving.advance();
            }
        }
    }
    wait_for_copies<0>();
}

template <typename Tiling, typename A, typename B>
DEVICE void multiply_panels(const gemm_args &args, stage_ring<Tiling::STAGES> &ring,
                            typename Tiling::T *stages) {
    using T = typename Tiling::T;
    using Core = typename Tiling::Core;
    constexpr unsigned STAGE_BYTES = (A::SIZE + B::SIZE) * sizeof(T);
    const unsigned a_home = opaque(shared_address(stages) + Core().template a_offset<A>());
    const unsigned b_home =
        opaque(shared_address(stages + A::SIZE) + Core().template b_offset<B>());
    const bool bf16 = args.dtype == MMB_BF16, reports = opaque(threadIdx.x % WARP) == 0;
    ring_position<Tiling::STAGES> current;
    for (unsigned item = blockIdx.x; item < args.items; item += gridDim.x) {
        const tile_place tile = place_tile<Tiling::ROWS, Tiling::COLS>(args, item);
        const bool last_tile = item + gridDim.x >= args.items;
        Core core;
        wait_for_earlier_kernels();
        /* A long kernel waits with this, or the next one would crowd onto its idle multiprocessors.
         */
        if (last_tile && tile.k_count <= Tiling::STAGES * Tiling::DEPTH)
            let_next_kernel_start();
        auto add_panel = [&](auto add_steps) {
            ring.filled[current.stage].wait(current.lap);
            add_steps(a_home + current.stage * STAGE_BYTES, b_home + current.stage * STAGE_BYTES);
            __syncwarp();
            if (reports)
                ring.emptied[current.stage].arrive();
            current.advance();
        };
        int left = tile.k_count;
#pragma unroll 1
        for (; left >= Tiling::DEPTH; left -= Tiling::DEPTH) {
            add_panel([&](unsigned a, unsigned b) {
#pragma unroll Core::STEPS_AT_ONCE
                for (int k = 0; k < Tiling::DEPTH; k += Tiling::STRIDE)
                    core.template add_step<A, B>(a, b, k, bf16);
            });
        }
        if (left) {
            add_panel([&](unsigned a, unsigned b) {
#pragma unroll 1
                for (int k = 0; k + core.group * Core::STEP < left; k += Tiling::STRIDE)
                    core.template add_step<A, B>(a, b, k, bf16);
            });
        }
        if (last_tile)
            let_next_kernel_start();

        const tile_sums<sum_of<T>, Tiling::ROWS, Tiling::COLS, Core::SLICES,
                        Core::template CROSSED<B>>
            sums(args);
        sync_first<Tiling::THREADS>(); /* the sums take the place of the panels, or of the last sums
                                        */
        core.template put<A, B>(sums);
        finish_tile<T, Tiling::THREADS>(args, tile, sums);
    }
}

template <typename Tiling, bool A_ALONG_K, bool B_ALONG_K>
__global__ void __launch_bounds__(Tiling::THREADS + LOADERS, Tiling::RESIDENT)
    tiled(const __grid_constant__ gemm_args args, const __grid_constant__ tensor_maps maps) {
    if constexpr (ARCH >= Tiling::Unit::OLDEST_ARCH && (ARCH == HOPPER || !Tiling::HOPPER_ONLY)) {
        using T = typename Tiling::T;
        using A = panel<T, Tiling::ROWS, Tiling::DEPTH, A_ALONG_K>;
        using B = panel<T, Tiling::COLS, Tiling::DEPTH, B_ALONG_K>;
        T *const stages = reinterpret_cast<T *>(shared_memory);
        const bool all_mapped =
            ARCH >= HOPPER && (Tiling::HOPPER_ONLY || (args.a.mapped && args.b.mapped));
        __shared__ stage_ring<Tiling::STAGES> ring;
        if (threadIdx.x < Tiling::STAGES) {
            ring.filled[threadIdx.x].expect_arrivals(args.a.mapped + args.b.mapped +
                                                     (all_mapped ? 0 : LOADERS));
            ring.emptied[threadIdx.x].expect_arrivals(Tiling::THREADS / WARP);
            publish_shared();
        }
        __syncthreads();

        const int loader = warp_index() - Tiling::THREADS / WARP;
        if (loader < 0) {
            if constexpr (Tiling::HOPPER_ONLY)
                take_registers<Tiling::REGISTERS>();
            multiply_panels<Tiling, A, B>(args, ring, stages);
        } else if (all_mapped) {
            if constexpr (Tiling::HOPPER_ONLY)
                give_registers<Tiling::LOADER_REGISTERS>();
            if (!is_elected())
                return;
            if (loader < 2)
                request_panels<Tiling, A>(args, &maps.a, false, loader, ring, A::SIZE + B::SIZE,
                                          stages);
            else
                request_panels<Tiling, B>(args, &maps.b, true, loader - 2, ring, A::SIZE + B::SIZE,
                                          stages + A::SIZE);
        } else {
            copy_panels<Tiling, A, B>(args, maps, ring, stages);
        }
    }
}

template <typename T, typename Unit, int ROWS, int COLS, int DEPTH, int STAGES, int THREADS,
          int RESIDENT, operand_demand DEMAND = TAKES_ANY>
gpu_kernel tiled_kernel() {
    using Tiling = tiling<T, Unit, ROWS, COLS, DEPTH, STAGES, THREADS, RESIDENT, DEMAND>;
    gpu_kernel kernel = {FAMILY_TILED, Unit::NAME, Unit::OLDEST_ARCH, ROWS,    COLS,
                         DEPTH,        STAGES,     THREADS,           RESIDENT};
    kernel.loaders = LOADERS;
    kernel.demand = DEMAND;
    kernel.sum_bytes = tile_sums<sum_of<T>, ROWS, COLS, Tiling::Core::SLICES>::BYTES;
    for_each_layout([&](auto a_along_k, auto b_along_k) {
        constexpr bool A = decltype(a_along_k)::value, B = decltype(b_along_k)::value;
        using APanel = panel<T, ROWS, DEPTH, A>;
        using BPanel = panel<T, COLS, DEPTH, B>;
        kernel.boxes[0][A] = APanel::box();
        kernel.boxes[1][B] = BPanel::box();
        kernel.stage_bytes[2 * A + B] = sizeof(T) * (APanel::SIZE + BPanel::SIZE);
        if constexpr (DEMAND != NEEDS_ACROSS_K || !(A || B))
            kernel.entries[2 * A + B] = reinterpret_cast<const void *>(tiled<Tiling, A, B>);
    });
    return kernel;
}
