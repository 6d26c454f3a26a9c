/* The ring of stages between a block's loading warps and its multiplying ones, and the loop that
 * fills it through the copy engine. */
#pragma once

#include "kernels/cuda/panel.cuh"
#include "kernels/cuda/tile.cuh"

/* A block has ROWS x COLS of C, and THREADS that multiply. RESIDENT blocks must fit on a
 * multiprocessor, which bounds a thread's registers. The CLUSTER blocks of a cluster lie one above
 * the other, and each loads its share of B for all of them. */
template <typename Element, int TILE_ROWS, int TILE_COLS, int PANEL_DEPTH, int RING,
          int MULTIPLIERS, int BLOCKS, int CLUSTER_BLOCKS = 1>
struct tiling {
    using T = Element;
    static constexpr int ROWS = TILE_ROWS, COLS = TILE_COLS, DEPTH = PANEL_DEPTH, STAGES = RING;
    static constexpr int THREADS = MULTIPLIERS, RESIDENT = BLOCKS, CLUSTER = CLUSTER_BLOCKS;

    /* Loaders that only drive the copy engine can give their registers to the other warps. */
    static constexpr int LOADER_REGISTERS = 40, ALL_THREADS = THREADS + LOADERS;
    static constexpr int REGISTERS =
        (65536 / RESIDENT / ALL_THREADS / 8 * 8 * ALL_THREADS - LOADERS * LOADER_REGISTERS) /
        THREADS / 8 * 8;

    DEVICE static unsigned first_item() { return blockIdx.x / CLUSTER; }
    DEVICE static unsigned item_step() { return gridDim.x / CLUSTER; }
    DEVICE static int rank() { return blockIdx.x % CLUSTER; }

    /* The last block of a cluster may have no rows. */
    DEVICE static tile_place place(const gemm_args &args, unsigned item) {
        tile_place tile = place_tile<CLUSTER * ROWS, COLS>(args, item);
        tile.a_first += rank() * ROWS;
        tile.a_count = min(ROWS, tile.a_count - rank() * ROWS);
        return tile;
    }

    static gpu_kernel describe(kernel_family family, const char *unit, int oldest_arch,
                               operand_demand demand) {
        return {.family = family,
                .unit = unit,
                .oldest_arch = oldest_arch,
                .rows = CLUSTER * ROWS,
                .cols = COLS,
                .depth = DEPTH,
                .stages = STAGES,
                .threads = THREADS,
                .resident = RESIDENT,
                .cluster = CLUSTER,
                .loaders = LOADERS,
                .demand = demand};
    }
};

template <typename Tiling> struct stage_ring {
    barrier filled[Tiling::STAGES], emptied[Tiling::STAGES];

    DEVICE void open(int fillers, int releasers_in_warp = 1) {
        if (threadIdx.x < Tiling::STAGES) {
            filled[threadIdx.x].expect_arrivals(fillers);
            emptied[threadIdx.x].expect_arrivals(Tiling::CLUSTER * Tiling::THREADS / WARP *
                                                 releasers_in_warp);
            fence_shared();
        }
        if constexpr (Tiling::CLUSTER > 1)
            sync_cluster();
        else
            __syncthreads();
    }

    /* Each multiplying warp calls this when it has read a stage. */
    DEVICE void release(int stage, unsigned lane) {
        if (Tiling::CLUSTER == 1 && lane == 0)
            emptied[stage].arrive();
        if (Tiling::CLUSTER > 1 && lane < Tiling::CLUSTER)
            emptied[stage].arrive_in_block(lane);
    }
};

/* `Share` is this block's part of a panel that SHARERS blocks get. */
template <typename Tiling, typename Share, int SHARERS, bool OF_B>
DEVICE void request_panels(const gemm_args &args, const CUtensorMap *map, int turn,
                           stage_ring<Tiling> &ring, int stage_size, typename Tiling::T *first) {
    const int part = SHARERS > 1 ? Tiling::rank() : 0;
    ring_position<Tiling::STAGES> next;
    const tile_source source = {map, OF_B ? args.b.read_once : args.a.read_once};
    prefetch_map(map);
    unsigned item = Tiling::first_item();
    tile_place tile = Tiling::place(args, item);

    wait_for_earlier_kernels();
    for (;;) {
#pragma unroll 1
        for (unsigned k = tile.k_first; k < unsigned(args.k);
             k += Tiling::DEPTH * args.splits.by, next.advance(), turn ^= 1) {
            if (turn)
                continue;
            if (next.has_lapped)
                ring.emptied[next.stage].wait(next.lap ^ 1);
            request_panel<Share, SHARERS>(
                first + next.stage * stage_size + part * Share::SIZE, source,
                &ring.filled[next.stage],
                (OF_B ? tile.b_first : tile.a_first) + part * Share::OUTER, k, tile.batch);
        }
        if ((item += Tiling::item_step()) >= args.items)
            break;
        tile = Tiling::place(args, item);
    }
    /* Any sooner, the next kernel would crowd onto idle multiprocessors and compete for memory. */
    let_next_kernel_start();
}

/* Two warps for each operand take turns, since one request takes longer than a small stage lasts.
 */
template <typename Tiling, typename A, typename BShare>
DEVICE void request_operands(const gemm_args &args, const tensor_maps &maps, int loader,
                             stage_ring<Tiling> &ring) {
    constexpr int STAGE = A::SIZE + Tiling::CLUSTER * BShare::SIZE;
    auto *stages = reinterpret_cast<typename Tiling::T *>(shared_memory);
    if (!is_elected())
        return;
    if (loader < 2)
        request_panels<Tiling, A, 1, false>(args, &maps.a, loader, ring, STAGE, stages);
    else
        request_panels<Tiling, BShare, Tiling::CLUSTER, true>(args, &maps.b, loader - 2, ring,
                                                              STAGE, stages + A::SIZE);
}
