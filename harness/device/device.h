/* What the checks and the clock need of a device: the host, or one GPU. */
#ifndef HARNESS_DEVICE_DEVICE_H
#define HARNESS_DEVICE_DEVICE_H

#include "harness/check/pass.h"
#include "harness/support.h"

enum { OPERAND_A, OPERAND_B, OPERAND_C, OPERAND_COUNT };
enum { MOST_STAGES = 3 };

typedef struct {
    char name[256];
    double memory_bytes, cache_bytes;
    int units, major, minor; /* a GPU's multiprocessors and compute capability */
    int driver, runtime;     /* CUDA versions, as 13000 */
    char uuid[48];           /* as NVML knows the GPU; never published */
} device_info;

/* Starts a batch of calls, without waiting for them. */
typedef struct {
    void (*start)(void *context);
    void *context;
} work;

/* The bytes of one matrix, in each of its copies. */
typedef struct {
    const char *data;
    size_t bytes, stride;
    int64_t copies;
} stretch;

typedef struct {
    /* Returns why the device is unavailable, or nullptr. */
    const char *(*open)(int index, device_info *info);

    /* Bytes that `allocate` can still give, and that operands can take in all. */
    double (*free_bytes)(void);
    double (*operand_room)(void);
    void *(*map_operand)(int which, size_t bytes); /* nullptr when it does not fit */
    void (*unmap_operand)(void *data, size_t bytes);
    void *(*allocate)(size_t bytes); /* zeroed; nullptr when it does not fit */
    void (*release)(void *data);
    void (*clear)(void *data, size_t bytes);
    void (*copy)(void *to, const void *from, size_t bytes); /* either side may be host memory */

    int64_t (*parts)(int64_t lines, int64_t length); /* how many spans a line is cut into */
    void (*run_pass)(const pass *);
    int64_t shortest_line; /* shorter rows are better walked down their columns */
    double cheap_terms;    /* products that a reference computes in no time worth counting */

    void *(*stream)(void);
    void (*finish)(void); /* waits for the whole device */
    /* Seconds for `batch`, or for its recording if there is one. */
    double (*time)(work batch, void *recording, bool cold);
    /* GPUs only. A recording replays without the cost of launching; nullptr if none can be made. */
    void *(*record)(work batch);
    void (*discard)(void *recording);
    /* Seconds that the device stays busy after the stream has run `batch`. */
    double (*overhang)(work batch);
    void *(*allocate_pinned)(size_t bytes); /* host memory; nullptr when it does not fit */
    void (*release_pinned)(void *data);
    void (*start_copy)(void *to, const void *from, size_t bytes);
    /* Runs up to MOST_STAGES in order, and adds the seconds of each to `seconds`. */
    void (*time_stages)(const work *stages, int count, double *seconds);
    /* Seconds for a kernel that does nothing: in a recording, or launched and perhaps awaited. */
    double (*launch_seconds)(bool recorded, bool awaited);
    /* nullptr where `time` empties the whole cache. */
    void (*evict)(stretch);

    /* The roofline; NaN where it is not known. `patience` is the time worth spending. */
    double (*peak_flops)(mmb_dtype dtype, int threads, double patience);
    double (*read_seconds)(const stretch matrices[OPERAND_COUNT], int threads, bool cold);
} device_methods;

extern const device_methods host_device, gpu_device;

/* The memory files that hold the host's operands. The supervisor makes them, and every CPU worker
 * inherits them. */
extern int operand_files[OPERAND_COUNT];

/* Many kernels end the process on any CUDA error, and waiting is one while they are recorded. This
 * lets the supervisor tell that from a crash. */
void announce_recording(bool recording);

/* Ends the worker after an error that the process cannot recover from. */
[[noreturn]] void device_fault(const char *format, ...) PRINTF_LIKE(1);

#endif
