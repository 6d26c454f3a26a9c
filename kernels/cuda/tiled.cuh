/* The tiled family, for every type, transpose and alignment.
 *
 * A block owns ROWS x COLS of C. Panels of A and B, DEPTH along K, arrive by asynchronous copies
 * STAGES - 1 panels ahead of the arithmetic, so there is one barrier for each panel and no wait for
 * memory. Large tiles reach the arithmetic peak, tall ones stream a long operand, and small ones
 * with a deep panel spread a long K over the block's threads and, by split-K, over the card. */
#pragma once

#include "kernels/cuda/cores.cuh"
#include "kernels/cuda/panel.cuh"

/* RESIDENT blocks must fit on a multiprocessor, which bounds a thread's registers. */
template <typename T, typename Unit, int ROWS, int COLS, int DEPTH, int STAGES, int THREADS,
          int RESIDENT, bool A_ALONG_K, bool B_ALONG_K>
__global__ void __launch_bounds__(THREADS, RESIDENT) tiled(const __grid_constant__ gemm_args args) {
#ifdef __CUDA_ARCH__
    if constexpr (__CUDA_ARCH__ >= 10 * Unit::OLDEST_ARCH) {
        using A = panel<T, ROWS, DEPTH, A_ALONG_K && !Unit::TURNS>;
        using B = panel<T, COLS, DEPTH, B_ALONG_K && !Unit::TURNS>;
        using Core = typename Unit::template core<T, ROWS, COLS, THREADS>;
        constexpr int STAGE = A::SIZE + B::SIZE, STRIDE = Core::STEP * Core::GROUPS;
        static_assert(DEPTH % STRIDE == 0, "every group takes the same number of steps");

        const tile_place tile = place_tile<ROWS, COLS>(args, blockIdx.x);
        loader_for<T, A, A_ALONG_K, THREADS, Core::STEP> a(
            args.a, tile.start_in<T>(args.a, tile.a_first), tile.a_count);
        loader_for<T, B, B_ALONG_K, THREADS, Core::STEP> b(
            args.b, tile.start_in<T>(args.b, tile.b_first), tile.b_count);
        Core core;
        /* Through a shuffle, or the compiler derives the address again after each barrier. */
        T *const stages = static_cast<T *>(
            __cvta_shared_to_generic(__shfl_sync(WHOLE_WARP, shared_address(shared_memory), 0)));
        const bool bf16 = args.dtype == MMB_BF16;
        wait_for_earlier_kernels();

        /* The first turns of the loop only load. */
        int to_load = tile.k_count, to_use = tile.k_count, lead = STAGES - 1, filling = 0,
            current = 0;
        while (to_use > 0) {
            T *a_panel = stages + current * STAGE, *b_panel = a_panel + A::SIZE;
            if (!lead) {
                wait_for_copies<STAGES - 2>();
                a.settle(a_panel, to_use);
                b.settle(b_panel, to_use);
                __syncthreads();
            }
            if (to_load > 0) {
                a.load(stages + filling * STAGE, to_load);
                b.load(stages + filling * STAGE + A::SIZE, to_load);
                to_load -= DEPTH;
                filling = filling == STAGES - 1 ? 0 : filling + 1;
            }
            commit_copies();
            if (lead) {
                lead--;
                continue;
            }
            if (to_use >= DEPTH) {
#pragma unroll
                for (int k = 0; k < DEPTH; k += STRIDE)
                    core.template add_step<A, B>(a_panel, b_panel, k + core.group * Core::STEP,
                                                 bf16);
            } else {
#pragma unroll 1
                for (int k = core.group * Core::STEP; k < to_use; k += STRIDE)
                    core.template add_step<A, B>(a_panel, b_panel, k, bf16);
            }
            to_use -= DEPTH;
            current = current == STAGES - 1 ? 0 : current + 1;
        }
        let_next_kernel_start();

        const tile_sums<sum_of<T>, ROWS, COLS, Core::SLICES, Core::template CROSSED<B>> sums(args);
        __syncthreads(); /* the sums take the panels' place */
        core.template put<A, B>(sums);
        finish_tile<T, THREADS>(args, tile, sums);
    }
#endif
}

template <typename T, typename Unit, int ROWS, int COLS, int DEPTH, int STAGES, int THREADS,
          int RESIDENT>
gpu_kernel tiled_kernel() {
    using Core = typename Unit::template core<T, ROWS, COLS, THREADS>;
    gpu_kernel kernel = {FAMILY_TILED, Unit::NAME, Unit::OLDEST_ARCH, ROWS,    COLS,
                         DEPTH,        STAGES,     THREADS,           RESIDENT};
    kernel.sum_bytes = tile_sums<sum_of<T>, ROWS, COLS, Core::SLICES>::BYTES;
    auto add = [&](auto a_along_k, auto b_along_k) {
        constexpr bool A = decltype(a_along_k)::value, B = decltype(b_along_k)::value;
        kernel.stage_bytes[2 * A + B] =
            sizeof(T) * (panel < T, ROWS, DEPTH, A && !Unit::TURNS > ::SIZE + panel < T, COLS,
                         DEPTH, B && !Unit::TURNS > ::SIZE);
        kernel.entries[2 * A + B] = reinterpret_cast<const void *>(
            tiled<T, Unit, ROWS, COLS, DEPTH, STAGES, THREADS, RESIDENT, A, B>);
    };
    add(std::false_type(), std::false_type());
    add(std::false_type(), std::true_type());
    add(std::true_type(), std::false_type());
    add(std::true_type(), std::true_type());
    return kernel;
}
