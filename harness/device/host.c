/* The host as a device. Operands lie in memory that all CPU workers share. */
#include "harness/device/device.h"
#include "harness/device/host_limits.h"
#include "harness/device/host_passes.h"
#include "harness/device/machine.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* Leaves room for page tables, a library's own buffers and the rest of the machine. */
static constexpr double USABLE_SHARE = 0.9;

int operand_files[OPERAND_COUNT];

static const char *open_host(int index, device_info *info) {
    cpu_model(info->name, sizeof info->name);
    info->memory_bytes = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    info->cache_bytes =
        (double)max64(sysconf(_SC_LEVEL3_CACHE_SIZE), sysconf(_SC_LEVEL2_CACHE_SIZE));
    info->units = usable_cpus();
    return nullptr;
}

static double free_bytes(void) { return USABLE_SHARE * available_memory(); }

static double operand_room(void) {
    double held = 0;
    struct stat file;
    for (int which = 0; which < OPERAND_COUNT; which++)
        if (fstat(operand_files[which], &file) == 0)
            held += 512.0 * (double)file.st_blocks;
    return USABLE_SHARE * (available_memory() + held);
}

/* Pages stay from one case to the next, which saves their faults. Those of a mapping appear only
 * when it is filled, so by then all three files have shrunk to this case's sizes. */
static void *map_operand(int which, size_t bytes) {
    if (ftruncate(operand_files[which], (off_t)bytes) != 0)
        return nullptr;
    void *data = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, operand_files[which], 0);
    return data == MAP_FAILED ? nullptr : data;
}

static void unmap_operand(void *data, size_t bytes) { munmap(data, bytes); }

static void clear(void *data, size_t bytes) { memset(data, 0, bytes); }

static void *allocate(size_t bytes) {
    void *data;
    if (posix_memalign(&data, 256, bytes) != 0)
        return nullptr;
    clear(data, bytes);
    return data;
}

static void copy(void *to, const void *from, size_t bytes) { memcpy(to, from, bytes); }

static void *no_stream(void) { return nullptr; }

static double time_batch(work batch, void *recording, bool cold) {
    double start = monotonic_seconds();
    batch.start(batch.context);
    return monotonic_seconds() - start;
}

const device_methods host_device = {
    .open = open_host,
    .free_bytes = free_bytes,
    .operand_room = operand_room,
    .map_operand = map_operand,
    .unmap_operand = unmap_operand,
    .allocate = allocate,
    .release = free,
    .clear = clear,
    .copy = copy,
    .parts = host_parts,
    .run_pass = run_host_pass,
    .shortest_line = 32,
    .cheap_terms = 0x1p19,
    .stream = no_stream,
    .finish = rest_host_threads,
    .time = time_batch,
    .evict = evict_from_caches,
    .peak_flops = host_peak_flops,
    .read_seconds = host_read_seconds,
};
