#include "harness/run/transfer.h"

#include <stdlib.h>

const char *const part_names[PART_COUNT] = {"upload", "kernel", "download"};

enum { RESULT = OPERAND_COUNT };

static int inputs_of(const operands *data) {
    return case_problem(&data->item).beta == 0 ? OPERAND_C : OPERAND_COUNT;
}

static stretch on_device(const operands *data, int which) {
    return stretch_of(data, which == RESULT ? OPERAND_C : which, 1);
}

static size_t bytes_wanted(const operands *data, int which) {
    return which == RESULT || which < inputs_of(data) ? on_device(data, which).bytes : 0;
}

static double all_bytes(const operands *data) {
    double bytes = 0;
    for (int which = 0; which <= RESULT; which++)
        bytes += (double)bytes_wanted(data, which);
    return bytes;
}

/* At the rate of pageable memory, since pinning it costs what its copies save. */
double predict_copying(const operands *data) {
    enum { PROBE_BYTES = 32 << 20, COPIES_IN_A_CASE = 8 };
    if (all_bytes(data) < 8 * PROBE_BYTES)
        return 0;
    int large = 0;
    while (on_device(data, large).bytes < PROBE_BYTES)
        large++;
    void *probe = must(host_device.allocate(PROBE_BYTES));
    double start = monotonic_seconds();
    data->device->copy(probe, on_device(data, large).data, PROBE_BYTES);
    double seconds = monotonic_seconds() - start;
    host_device.release(probe);
    return COPIES_IN_A_CASE * seconds * all_bytes(data) / PROBE_BYTES;
}

bool open_host_copies(host_copies *copies, const operands *data, transfer_kind kind,
                      verdict *result) {
    *copies = (host_copies){kind == TRANSFER_NONE ? nullptr : data, kind};
    if (!copies->data)
        return true;
    double needed = all_bytes(data);
    bool fits = needed <= host_device.free_bytes();
    for (int which = 0; fits && which <= RESULT; which++) {
        size_t bytes = bytes_wanted(data, which);
        if (bytes)
            fits =
                (copies->of[which] = kind == TRANSFER_PINNED ? data->device->allocate_pinned(bytes)
                                                             : host_device.allocate(bytes));
    }
    return fits || reject(result, STATUS_SKIPPED, "needs %.0f bytes (%s) of %s host memory", needed,
                          as_bytes(needed).text, transfer_names[kind]);
}

void close_host_copies(host_copies *copies) {
    for (int which = 0; which <= RESULT; which++)
        if (copies->of[which])
            (copies->kind == TRANSFER_PINNED ? copies->data->device->release_pinned
                                             : host_device.release)(copies->of[which]);
    *copies = (host_copies){};
}

void keep_inputs(const host_copies *copies) {
    for (int which = 0; which < inputs_of(copies->data); which++) {
        stretch from = on_device(copies->data, which);
        copies->data->device->copy(copies->of[which], from.data, from.bytes);
    }
}

static void upload(void *context) {
    const host_copies *copies = context;
    for (int which = 0; which < inputs_of(copies->data); which++)
        copies->data->device->start_copy(copies->data->of[which].view.data, copies->of[which],
                                         on_device(copies->data, which).bytes);
}

static void download(void *context) {
    const host_copies *copies = context;
    stretch from = on_device(copies->data, RESULT);
    copies->data->device->start_copy(copies->of[RESULT], from.data, from.bytes);
}

void time_round_trip(const host_copies *copies, work call, double seconds[PART_COUNT]) {
    const work parts[] = {{upload, (void *)copies}, call, {download, (void *)copies}};
    copies->data->device->time_stages(parts, PART_COUNT, seconds);
}
