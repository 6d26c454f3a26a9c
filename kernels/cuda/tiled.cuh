/* The tiled family, for every type, transpose and alignment.
 *
 * A block owns ROWS x COLS of C. Four of its warps only load: they keep a ring of STAGES panels of
 * A and B full, each DEPTH along K. The others only multiply, in a loop with no address arithmetic
 * and no block-wide barrier. Large tiles reach the arithmetic peak, tall ones stream a long
 * operand, and small ones with a deep panel spread a long K over the block and, by split-K, over
 * the card. */
#pragma once

#include "kernels/cuda/cores.cuh"
#include "kernels/cuda/loader.cuh"
#include "kernels/cuda/ring.cuh"

template <typename Sizes, typename UnitType, operand_demand DEMAND> struct core_tiling : Sizes {
    using Unit = UnitType;
    using Core =
        typename Unit::template core<typename Sizes::T, Sizes::ROWS, Sizes::COLS, Sizes::THREADS>;
    static constexpr int STRIDE = Core::STEP * Core::GROUPS;
    static constexpr bool HOPPER_ONLY = DEMAND != TAKES_ANY;
    static_assert(Sizes::DEPTH % STRIDE == 0, "every group takes the same number of steps");
};

/* For operands of which one at least is beyond the copy engine. */
template <typename Tiling, typename A, typename B>
DEVICE void copy_panels(const gemm_args &args, const tensor_maps &maps, stage_ring<Tiling> &ring,
                        typename Tiling::T *stages) {
    using T = typename Tiling::T;
    panel_loader<T, A, Tiling::Core::STEP> a(args.a);
    panel_loader<T, B, Tiling::Core::STEP> b(args.b);
    constexpr int STAGE = A::SIZE + B::SIZE, LAG = Tiling::STAGES - 2;
    const bool settles = a.needs_settling(args.a) || b.needs_settling(args.b);
    const bool requests = (args.a.mapped || args.b.mapped) && warp_index() % LOADER_WARPS == 0;
    const unsigned a_home = opaque(shared_address(stages)), b_home = a_home + A::SIZE * sizeof(T);
    ring_position<Tiling::STAGES> next, arriving;

    /* 16-bit panels are settled LAG stages after they were asked for, across tiles too. */
    struct alignas(4) stage_note {
        panel_note a, b;
    } notes[LAG + 1] = {};
    auto settle_oldest = [&](stage_note newest) {
        if constexpr (sizeof(T) == 2) {
#pragma unroll
            for (int i = 0; i <= LAG; i++)
                notes[i] = i < LAG ? notes[i + 1] : newest;
            commit_copies();
            if (!notes[0].a.lines && !notes[0].b.lines)
                return;
            wait_for_copies<LAG>();
            a.settle(a_home + arriving.stage * STAGE * sizeof(T), notes[0].a);
            b.settle(b_home + arriving.stage * STAGE * sizeof(T), notes[0].b);
            ring.filled[arriving.stage].arrive();
            arriving.advance();
        }
    };

    for (unsigned item = blockIdx.x; item < args.items; item += gridDim.x) {
        const tile_place tile = Tiling::place(args, item);
        a.start(tile, tile.a_first, tile.a_count);
        b.start(tile, tile.b_first, tile.b_count);
        if (item == blockIdx.x)
            wait_for_earlier_kernels();
#pragma unroll 1
        for (int left = tile.k_count; left > 0; left -= Tiling::DEPTH, next.advance()) {
            barrier *filled = &ring.filled[next.stage];
            if (next.has_lapped)
                ring.emptied[next.stage].wait(next.lap ^ 1);
            if (requests && is_elected()) {
                T *to = stages + next.stage * STAGE;
                const int k = tile.k_first + (tile.k_count - left) * args.splits.by;
                if (args.a.mapped)
                    request_panel<A>(to, {&maps.a, args.a.read_once}, filled, tile.a_first, k,
                                     tile.batch);
                else
                    request_panel<B>(to + A::SIZE, {&maps.b, args.b.read_once}, filled,
                                     tile.b_first, k, tile.batch);
            }
            stage_note note = {};
            if (!args.a.mapped)
                note.a = a.load(a_home + next.stage * STAGE * sizeof(T), left, args.splits.by);
            if (!args.b.mapped)
                note.b = b.load(b_home + next.stage * STAGE * sizeof(T), left, args.splits.by);
            if (settles)
                settle_oldest(note);
            else
                filled->arrive_after_copies();
        }
    }
    let_next_kernel_start();
#pragma unroll 1
    for (int i = 0; settles && i < LAG; i++)
        settle_oldest({});
    commit_copies();
    wait_for_copies<0>();
}

template <typename Tiling, typename A, typename B>
DEVICE void multiply_panels(const gemm_args &args, stage_ring<Tiling> &barriers,
                            typename Tiling::T *stages, bool all_mapped) {
    using T = typename Tiling::T;
    using Core = typename Tiling::Core;
    constexpr unsigned STAGE_BYTES = (A::SIZE + B::SIZE) * sizeof(T);
    const unsigned a_home = opaque(shared_address(stages) + Core().template a_offset<A>());
    const unsigned b_home =
        opaque(shared_address(stages + A::SIZE) + Core().template b_offset<B>());
    const bool bf16 = args.dtype == MMB_BF16;
    /* Where threads refill a stage, every lane releases it as lane 0 does. racecheck cannot follow
     * one lane's arrival for its whole warp. */
    const unsigned lane = opaque(all_mapped ? threadIdx.x % WARP : 0);
    auto &ring = *shared_at<stage_ring<Tiling>>(opaque(shared_address(&barriers)));
    ring_position<Tiling::STAGES> current;
    for (unsigned item = blockIdx.x; item < args.items; item += gridDim.x) {
        const tile_place tile = place_tile<Tiling::ROWS, Tiling::COLS>(args, item);

        Core core;
        if (item == blockIdx.x)
            wait_for_earlier_kernels();
        const bool is_last = item + gridDim.x >= args.items;
        int left = tile.k_count;
        auto add_panel = [&](auto add_steps) {
            ring.filled[current.stage].wait(current.lap);
            add_steps(a_home + current.stage * STAGE_BYTES, b_home + current.stage * STAGE_BYTES);
            /* A release can overtake the reads before it, and the copy engine then overwrites them.
             */
            if (!is_last || left > Tiling::STAGES * Tiling::DEPTH)
                fence_shared();
            __syncwarp();
            ring.release(current.stage, lane);
            current.advance();
        };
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
__global__ void __launch_bounds__(Tiling::ALL_THREADS, Tiling::RESIDENT)
    tiled(const __grid_constant__ gemm_args args, const __grid_constant__ tensor_maps maps) {
    if constexpr (ARCH >= Tiling::Unit::OLDEST_ARCH && (ARCH == HOPPER || !Tiling::HOPPER_ONLY)) {
        using T = typename Tiling::T;
        using A = panel<T, Tiling::ROWS, Tiling::DEPTH, A_ALONG_K>;
        using B = panel<T, Tiling::COLS, Tiling::DEPTH, B_ALONG_K>;
        T *const stages = reinterpret_cast<T *>(shared_memory);
        const bool all_mapped =
            ARCH >= HOPPER && (Tiling::HOPPER_ONLY || (args.a.mapped && args.b.mapped));
        __shared__ stage_ring<Tiling> ring;
        if (is_gated_off(args.gate))
            return;
        ring.open(args.a.mapped + args.b.mapped + (all_mapped ? 0 : LOADERS),
                  all_mapped ? 1 : WARP);
        const int loader = warp_index() - Tiling::THREADS / WARP;
        if (loader < 0) {
            if constexpr (Tiling::HOPPER_ONLY)
                take_registers<Tiling::REGISTERS>();
            prefetch_openings(args);
            multiply_panels<Tiling, A, B>(args, ring, stages, all_mapped);
        } else if (all_mapped) {
            if constexpr (Tiling::HOPPER_ONLY)
                give_registers<Tiling::LOADER_REGISTERS>();
            request_operands<Tiling, A, B>(args, maps, loader, ring);
        } else if constexpr (!Tiling::HOPPER_ONLY) {
            copy_panels<Tiling, A, B>(args, maps, ring, stages);
        }
    }
}

template <typename T, typename Unit, int ROWS, int COLS, int DEPTH, int STAGES, int THREADS,
          int RESIDENT, operand_demand DEMAND = TAKES_ANY>
gpu_kernel tiled_kernel() {
    using Tiling =
        core_tiling<tiling<T, ROWS, COLS, DEPTH, STAGES, THREADS, RESIDENT>, Unit, DEMAND>;
    gpu_kernel kernel = Tiling::describe(FAMILY_TILED, Unit::NAME, Unit::OLDEST_ARCH, DEMAND);
    kernel.splits_k = true;
    kernel.chains = Tiling::Core::GROUPS;
    kernel.sum_bytes = tile_sums<sum_of<T>, ROWS, COLS, Tiling::Core::SLICES>::BYTES;
    for_each_layout([&]<bool A, bool B>() {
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
