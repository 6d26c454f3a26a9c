/* The library comes with the driver, and its header is missing from some toolkits, so its few
 * functions are declared here. Each returns 0 on success. */
#include "harness/device/sensors.h"

#include <dlfcn.h>
#include <math.h>
#include <stddef.h>

enum { CLOCK_OF_MULTIPROCESSORS = 1, TEMPERATURE_OF_DIE = 0, BUFFER_TOO_SMALL = 7 };

static void *library, *card;

static void *function(const char *name) { return card ? dlsym(library, name) : nullptr; }

static double thousandths(const char *name) {
    int (*query)(void *, unsigned *) = function(name);
    unsigned value;
    return query && query(card, &value) == 0 ? value / 1e3 : NAN;
}

static double figure_of_kind(const char *name, int kind) {
    int (*query)(void *, int, unsigned *) = function(name);
    unsigned value;
    return query && query(card, kind, &value) == 0 ? (double)value : NAN;
}

static double wide_figure(const char *name) {
    int (*query)(void *, unsigned long long *) = function(name);
    unsigned long long value;
    return query && query(card, &value) == 0 ? (double)value : NAN;
}

double open_sensors(const char *uuid) {
    if (!(library = dlopen("libnvidia-ml.so.1", RTLD_NOW | RTLD_LOCAL)))
        return NAN;
    int (*start)(void) = dlsym(library, "nvmlInit_v2");
    int (*find)(const char *, void **) = dlsym(library, "nvmlDeviceGetHandleByUUID");
    if (!start || !find || start() != 0 || find(uuid, &card) != 0)
        card = nullptr;
    return thousandths("nvmlDeviceGetEnforcedPowerLimit");
}

gpu_state read_gpu_state(void) {
    return (gpu_state){
        {
            [SENSOR_CLOCK] = figure_of_kind("nvmlDeviceGetClockInfo", CLOCK_OF_MULTIPROCESSORS),
            [SENSOR_TEMPERATURE] = figure_of_kind("nvmlDeviceGetTemperature", TEMPERATURE_OF_DIE),
            [SENSOR_POWER] = thousandths("nvmlDeviceGetPowerUsage"),
        },
        (unsigned)fmax(0, wide_figure("nvmlDeviceGetCurrentClocksThrottleReasons")),
    };
}

double read_joules(void) { return wide_figure("nvmlDeviceGetTotalEnergyConsumption") / 1e3; }

int count_gpu_processes(void) {
    int (*query)(void *, unsigned *, void *) = function("nvmlDeviceGetComputeRunningProcesses_v3");
    unsigned count = 0;
    return query && query(card, &count, nullptr) == BUFFER_TOO_SMALL ? (int)count : 0;
}
