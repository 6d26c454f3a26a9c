/* Small named wrappers around PTX, with a plain form for GPUs that lack the instruction. */
#pragma once

#include <cstdint>
#include <type_traits>

#define DEVICE __device__ __forceinline__

/* For long code outside the loops. One copy for many kernels shortens the build, and Hopper's
 * overlapped launches are quick enough to feel the call. */
#if __CUDA_ARCH__ >= 900
#define DEVICE_OUTLINED DEVICE
#else
#define DEVICE_OUTLINED __device__ __noinline__
#endif

/* Older GPUs do without these instructions, or never reach them. */
#if __CUDA_ARCH__ >= 900
#define ON_HOPPER(...) asm volatile(__VA_ARGS__)
#else
#define ON_HOPPER(...) (void)0
#endif

#ifdef __CUDA_ARCH__
constexpr int ARCH = __CUDA_ARCH__ / 10;
#else
constexpr int ARCH = 0;
#endif

constexpr int WARP = 32;
constexpr unsigned WHOLE_WARP = ~0U;

constexpr __host__ __device__ int lesser(int a, int b) { return a < b ? a : b; }
constexpr __host__ __device__ int greater(int a, int b) { return a > b ? a : b; }

DEVICE unsigned shared_address(const void *pointer) {
    return unsigned(__cvta_generic_to_shared(pointer));
}

template <typename T> DEVICE T *shared_at(unsigned address) {
    return static_cast<T *>(__cvta_shared_to_generic(address));
}

template <typename T> DEVICE T *bytes_on(T *pointer, int64_t bytes) {
    return (T *)((const char *)pointer + bytes);
}

/* A step through global memory in two instructions. Left to itself, the compiler multiplies again
 * for each access that is conditional. */
template <typename T> DEVICE void walk(T *&pointer, int64_t bytes) {
    asm volatile("add.s64 %0, %0, %1;" : "+l"(pointer) : "l"(bytes));
    __builtin_assume(__isGlobal(pointer));
}

/* On Hopper a kernel may start while the one before it ends, which hides most of the launch. It
 * must load and store no global memory before this returns. */
DEVICE void wait_for_earlier_kernels() { ON_HOPPER("griddepcontrol.wait;" :: : "memory"); }
DEVICE void let_next_kernel_start() { ON_HOPPER("griddepcontrol.launch_dependents;"); }

/* A hint, which brings nothing nearer than L2 and so can never yield stale data. */
DEVICE void prefetch_to_l2(const void *from, unsigned bytes) {
    ON_HOPPER("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(from), "r"(bytes));
}

#define COPY_ASYNC(cache)                                                      \
    asm volatile("{ .reg .pred none; setp.eq.u32 none, %3, 0; cp.async." cache \
                 ".shared.global.L2::128B [%0], [%1], %2, none; }" ::"r"(to),  \
                 "l"(from), "n"(BYTES), "r"(unsigned(exists)))

/* Copies BYTES to shared memory, or zeros if they do not exist. */
template <int BYTES, bool THROUGH_L1 = false>
DEVICE void copy_async(unsigned to, const void *from, bool exists) {
#if __CUDA_ARCH__ >= 800
    if constexpr (BYTES == 16 && !THROUGH_L1)
        COPY_ASYNC("cg");
    else
        COPY_ASYNC("ca");
#else
    using chunk =
        std::conditional_t<BYTES == 16, uint4, std::conditional_t<BYTES == 8, uint2, unsigned>>;
    *shared_at<chunk>(to) = exists ? *static_cast<const chunk *>(from) : chunk{};
#endif
}

/* Copies up to `valid` elements through L1, and zeros for the rest of 16 bytes. Unless there are
 * none, it reads all 16. */
template <typename T> DEVICE void copy_part_async(unsigned to, const T *from, int valid) {
    asm volatile("cp.async.ca.shared.global.L2::128B [%0], [%1], 16, %2;" ::"r"(to), "l"(from),
                 "r"(int(sizeof(T)) * max(0, min(valid, int(16 / sizeof(T))))));
}

DEVICE void commit_copies() {
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.commit_group;");
#endif
}

template <int PENDING> DEVICE void wait_for_copies() {
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.wait_group %0;" ::"n"(PENDING) : "memory");
#endif
}

/* 16 bytes that other blocks may be writing or reading. Each half is read or written whole. */
DEVICE uint4 load_coherent(const uint4 *from) {
    uint64_t low, high;
    asm volatile("ld.relaxed.gpu.global.v2.u64 {%0, %1}, [%2];"
                 : "=l"(low), "=l"(high)
                 : "l"(from)
                 : "memory");
    return {unsigned(low), unsigned(low >> 32), unsigned(high), unsigned(high >> 32)};
}

DEVICE void store_coherent(uint4 *to, uint4 v) {
    asm volatile("st.relaxed.gpu.global.v2.u64 [%0], {%1, %2};" ::"l"(to),
                 "l"(uint64_t(v.y) << 32 | v.x), "l"(uint64_t(v.w) << 32 | v.z)
                 : "memory");
}

/* 8 x 8 matrices of 16-bit elements, each row of which is named by one lane. */
template <bool TRANSPOSE> DEVICE void load_matrices(unsigned (&to)[4], const void *row) {
    if constexpr (TRANSPOSE)
        asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                     : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3])
                     : "r"(shared_address(row))
                     : "memory");
    else
        asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                     : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3])
                     : "r"(shared_address(row))
                     : "memory");
}

template <bool TRANSPOSE> DEVICE void load_matrices(unsigned (&to)[2], const void *row) {
    if constexpr (TRANSPOSE)
        asm volatile("ldmatrix.sync.aligned.m8n8.x2.trans.shared.b16 {%0, %1}, [%2];"
                     : "=r"(to[0]), "=r"(to[1])
                     : "r"(shared_address(row))
                     : "memory");
    else
        asm volatile("ldmatrix.sync.aligned.m8n8.x2.shared.b16 {%0, %1}, [%2];"
                     : "=r"(to[0]), "=r"(to[1])
                     : "r"(shared_address(row))
                     : "memory");
}

#define MMA_16X8X16(type)                                                 \
    asm("mma.sync.aligned.m16n8k16.row.col.f32." type "." type ".f32 "    \
        "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};" \
        : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])                  \
        : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]))

/* A warp's 16 x 8 sums, plus a product over 16 of K. */
template <bool BF16>
DEVICE void mma(float (&c)[4], const unsigned (&a)[4], const unsigned (&b)[2]) {
    if constexpr (BF16)
        MMA_16X8X16("bf16");
    else
        MMA_16X8X16("f16");
}

/* The same in f64, over 8 of K. Ampere's m8n8k4 runs at half rate on Hopper. */
template <bool> DEVICE void mma(double (&c)[4], const double (&a)[4], const double (&b)[2]) {
#if __CUDA_ARCH__ >= 900
    asm("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 "
        "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
        : "+d"(c[0]), "+d"(c[1]), "+d"(c[2]), "+d"(c[3])
        : "d"(a[0]), "d"(a[1]), "d"(a[2]), "d"(a[3]), "d"(b[0]), "d"(b[1]));
#else
#pragma unroll
    for (int i = 0; i < 4; i++)
        asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
            : "+d"(c[i % 2 * 2]), "+d"(c[i % 2 * 2 + 1])
            : "d"(a[i]), "d"(b[i / 2]));
#endif
}

/* A barrier in shared memory, which counts arrivals and the bytes of copies. Turing has none, and
 * gets a counter. */
struct alignas(8) barrier {
    unsigned arrivals, expected;

    DEVICE void expect_arrivals(int count) {
        if constexpr (ARCH >= 80)
            asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::"r"(shared_address(this)),
                         "r"(count)
                         : "memory");
        else
            *this = {0, unsigned(count)};
    }

    DEVICE void arrive() {
        if constexpr (ARCH >= 80) {
            asm volatile("{ .reg .b64 state; mbarrier.arrive.shared.b64 state, [%0]; }" ::"r"(
                             shared_address(this))
                         : "memory");
        } else {
            __threadfence_block();
            atomicInc(&arrivals, 2 * expected - 1);
        }
    }

    /* Once this thread's asynchronous copies have landed. It does not wait for them. */
    DEVICE void arrive_after_copies() {
        if constexpr (ARCH >= 80)
            asm volatile(
                "cp.async.mbarrier.arrive.noinc.shared.b64 [%0];" ::"r"(shared_address(this))
                : "memory");
        else
            arrive();
    }

    /* On the barrier at the same place in another block of the cluster. */
    DEVICE void arrive_in_block(unsigned rank) {
        ON_HOPPER("{ .reg .b32 there; mapa.shared::cluster.u32 there, %0, %1; "
                  "mbarrier.arrive.shared::cluster.b64 _, [there]; }" ::"r"(shared_address(this)),
                  "r"(rank) : "memory");
    }

    DEVICE void arrive_expecting(int bytes) {
        ON_HOPPER("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(shared_address(this)),
                  "r"(bytes) : "memory");
    }

#define WAIT_BY(instruction)                                        \
    asm volatile("{ .reg .pred done; again: mbarrier." instruction  \
                 ".parity.shared.b64 done, [%0], %1; "              \
                 "@!done bra again; }" ::"r"(shared_address(this)), \
                 "r"(parity)                                        \
                 : "memory")

    /* Until the phase with this parity is over. A new barrier has just ended phase 1. */
    DEVICE void wait(int parity) {
        if constexpr (ARCH >= 90) {
            WAIT_BY("try_wait");
        } else if constexpr (ARCH >= 80) {
            WAIT_BY("test_wait");
        } else {
            while ((*static_cast<volatile unsigned *>(&arrivals) >= expected) == bool(parity))
                __nanosleep(20);
            __threadfence_block();
        }
    }
};

/* A barrier for the block's first THREADS threads. */
template <int THREADS> DEVICE void sync_first() {
    asm volatile("bar.sync 1, %0;" ::"n"(THREADS) : "memory");
}

DEVICE void sync_cluster() {
    ON_HOPPER("barrier.cluster.arrive; barrier.cluster.wait;" :: : "memory");
}

/* All four warps of a group must call these together. */
template <int COUNT> DEVICE void take_registers() {
    asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(COUNT));
}
template <int COUNT> DEVICE void give_registers() {
    asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(COUNT));
}

/* Puts this thread's loads and stores of shared memory before those of the copy engine and the
 * tensor cores. */
DEVICE void fence_shared() { ON_HOPPER("fence.proxy.async.shared::cta;" :: : "memory"); }

DEVICE void prefetch_map(const void *map) {
    ON_HOPPER("prefetch.tensormap [%0];" ::"l"(map) : "memory");
}

struct tile_source {
    const void *map;
    bool read_once;
};

#define COPY_TILE(setup, modifiers, operands)                                                   \
    ON_HOPPER(                                                                                  \
        "{" setup                                                                               \
        "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes" modifiers \
        " [%0], [%1, {%3, %4, %5}], [%2]" operands "; }" ::"r"(shared_address(to)),             \
        "l"(from.map), "r"(shared_address(arrival)), "r"(x), "r"(line), "r"(batch),             \
        "h"(uint16_t((1 << BLOCKS) - 1)) : "memory")

/* To the same place in each of a cluster's BLOCKS. Data that other blocks read too gets no cache
 * hint at all, as even a neutral one slows it. */
template <int BLOCKS>
DEVICE void copy_tile(void *to, tile_source from, barrier *arrival, int x, int line, int batch) {
    if constexpr (BLOCKS > 1)
        COPY_TILE("", ".multicast::cluster", ", %6");
    else if (from.read_once)
        COPY_TILE(".reg .b64 policy; createpolicy.fractional.L2::evict_first.b64 policy, 1.0;",
                  ".L2::cache_hint", ", policy");
    else
        COPY_TILE("", "", "");
}

/* True in one lane of a warp that is all here, in a way that the compiler knows to be one lane. */
DEVICE bool is_elected() {
    unsigned elected = 0;
    ON_HOPPER("{ .reg .pred one; elect.sync _|one, 0xffffffff; selp.u32 %0, 1, 0, one; }" : "=r"(
        elected));
    return elected;
}

/* The warp's number, in a way that the compiler knows to be the same in all its lanes. */
DEVICE int warp_index() { return __shfl_sync(WHOLE_WARP, threadIdx.x / WARP, 0); }

/* The same value, which the compiler must now keep. It would rather derive a thread's address again
 * at the start of each stage, where the delay costs most. */
DEVICE unsigned opaque(unsigned value) { return __shfl_sync(WHOLE_WARP, value, threadIdx.x); }

/* A place in a ring of stages, and the parity of the lap. */
template <int STAGES> struct ring_position {
    int stage = 0, lap = 0;
    bool has_lapped = false;

    DEVICE void advance() {
        if (++stage == STAGES)
            stage = 0, lap ^= 1, has_lapped = true;
    }
};
