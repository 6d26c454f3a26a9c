/* Hopper's warpgroup instructions: 64 x COLS sums in the registers of four warps, with both
 * operands read from shared memory while the warps go on. */
#pragma once

#include "kernels/cuda/elements.cuh"

/* Inline assembly has no loops, so its lists of registers are spelled out. */
/* clang-format off */
#define NAMES_32 \
    "%3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17, %18, %19, %20, %21, " \
    "%22, %23, %24, %25, %26, %27, %28, %29, %30, %31, %32, %33, %34"
#define NAMES_64 NAMES_32 \
    ", %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47, %48, %49, %50, %51, " \
    "%52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63, %64, %65, %66"
#define NAMES_96 NAMES_64 \
    ", %67, %68, %69, %70, %71, %72, %73, %74, %75, %76, %77, %78, %79, %80, %81, %82, %83, " \
    "%84, %85, %86, %87, %88, %89, %90, %91, %92, %93, %94, %95, %96, %97, %98"
#define NAMES_128 NAMES_96 \
    ", %99, %100, %101, %102, %103, %104, %105, %106, %107, %108, %109, %110, %111, %112, %113," \
    " %114, %115, %116, %117, %118, %119, %120, %121, %122, %123, %124, %125, %126, %127, %128," \
    " %129, %130"
#define SUMS_4(i) "+f"(c[i]), "+f"(c[(i) + 1]), "+f"(c[(i) + 2]), "+f"(c[(i) + 3])
#define SUMS_16(i) SUMS_4(i), SUMS_4((i) + 4), SUMS_4((i) + 8), SUMS_4((i) + 12)
#define SUMS_32 SUMS_16(0), SUMS_16(16)
#define SUMS_64 SUMS_32, SUMS_16(32), SUMS_16(48)
#define SUMS_96 SUMS_64, SUMS_16(64), SUMS_16(80)
#define SUMS_128 SUMS_96, SUMS_16(96), SUMS_16(112)

#define WGMMA(count, shape, types, transposes) \
    asm volatile("{ .reg .pred keep; setp.ne.b32 keep, %2, 0; " \
                 "wgmma.mma_async.sync.aligned." shape ".f32." types \
                 " {" NAMES_##count "}, %0, %1, keep, 1, 1" transposes "; }" \
                 : "+l"(a), "+l"(b), "+r"(keep), SUMS_##count \
                 : "n"(int(!A_ALONG_K)), "n"(int(!B_ALONG_K)) : "memory")

/* The two constants are the operands that follow the sums. */
#define WGMMA_OF_WIDTH(cols, count, transposes) \
    if constexpr (COUNT == count && std::is_same_v<T, float>) \
        WGMMA(count, "m64n" #cols "k8", "tf32.tf32", ""); \
    else if constexpr (COUNT == count && std::is_same_v<T, __half>) \
        WGMMA(count, "m64n" #cols "k16", "f16.f16", transposes); \
    else if constexpr (COUNT == count) \
        WGMMA(count, "m64n" #cols "k16", "bf16.bf16", transposes)
/* clang-format on */

/* Starts c = (keep ? c : 0) + a b, over 32 bytes of K. f32 is taken as tf32, and must run along K.
 */
template <typename T, bool A_ALONG_K, bool B_ALONG_K, int COUNT>
DEVICE void wgmma(float (&c)[COUNT], uint64_t a, uint64_t b, int keep) {
    static_assert(COUNT % 32 == 0 && COUNT <= 128 && (sizeof(T) == 2 || (A_ALONG_K && B_ALONG_K)));
    WGMMA_OF_WIDTH(64, 32, ", %35, %36");
    WGMMA_OF_WIDTH(128, 64, ", %67, %68");
    WGMMA_OF_WIDTH(192, 96, ", %99, %100");
    WGMMA_OF_WIDTH(256, 128, ", %131, %132");
}

/* wgmma counts shared memory in 16 bytes. This also drops the block's place in its cluster. */
DEVICE unsigned descriptor_address(unsigned address) { return (address & 0x3ffff) / 16; }

/* Names a panel with the 128-byte swizzle, from a step of 32 bytes along K. */
template <typename Panel, typename T> DEVICE uint64_t panel_descriptor(unsigned start, int step) {
    constexpr uint64_t SWIZZLE_128 = 1, EIGHT_LINES = 1024;
    constexpr unsigned NEXT_SEGMENT = Panel::ALONG_K ? 16 : Panel::SEGMENT_BYTES;
    static_assert(Panel::SEGMENT * sizeof(T) == 128);
    return SWIZZLE_128 << 62 | EIGHT_LINES / 16 << 32 |
           (start + (NEXT_SEGMENT / 16 << 16) + Panel::offset(0, step * 32 / sizeof(T)) / 16);
}

DEVICE void begin_products() { ON_HOPPER("wgmma.fence.sync.aligned;" :: : "memory"); }
DEVICE void commit_products() { ON_HOPPER("wgmma.commit_group.sync.aligned;" :: : "memory"); }

template <int PENDING> DEVICE void wait_for_products() {
    ON_HOPPER("wgmma.wait_group.sync.aligned %0;" ::"n"(PENDING) : "memory");
}

/* Keeps the compiler from moving a use of the sums across a wait. */
template <int COUNT> DEVICE void pin(float (&sums)[COUNT]) {
#pragma unroll
    for (int i = 0; i < COUNT; i++)
        asm volatile("" : "+f"(sums[i])::"memory");
}

/* Four 8 x 8 matrices of 16-bit elements, each row of which is named by one lane. */
DEVICE void store_matrices(unsigned row, const unsigned (&words)[4]) {
    ON_HOPPER("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1, %2, %3, %4};" ::"r"(row),
              "r"(words[0]), "r"(words[1]), "r"(words[2]), "r"(words[3]) : "memory");
}

/* The copy engine leaves out what lies beyond the matrix. C leaves L2 before the operands do. */
DEVICE void store_tile(const void *map, unsigned from, int x, int line, int batch) {
    ON_HOPPER("{ .reg .b64 policy; createpolicy.fractional.L2::evict_first.b64 policy, 1.0; "
              "cp.async.bulk.tensor.3d.global.shared::cta.bulk_group.L2::cache_hint [%0, {%2, %3, "
              "%4}], [%1], policy; } "
              "cp.async.bulk.commit_group;" ::"l"(map),
              "r"(from), "r"(x), "r"(line), "r"(batch) : "memory");
}

/* Until all but PENDING of this thread's stores have read their shared memory. */
template <int PENDING> DEVICE void wait_for_stores() {
    ON_HOPPER("cp.async.bulk.wait_group.read %0;" ::"n"(PENDING) : "memory");
}
