#include "harness/device/machine.h"

#include "harness/support.h"

#include <limits.h>
#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Room for 8192 CPUs, the most that Linux is built for. */
static cpu_set_t first_affinity[8192 / CPU_SETSIZE];

static void save_affinity(void) { sched_getaffinity(0, sizeof first_affinity, first_affinity); }

/* Entries of .preinit_array run before the constructors of shared libraries. */
__attribute__((section(".preinit_array"), used)) static void (*const early)(void) = save_affinity;

void restore_affinity(void) { sched_setaffinity(0, sizeof first_affinity, first_affinity); }

/* What follows `key` on the first line of the file that starts with it. */
static bool read_field(const char *path, const char *key, char *text, size_t size) {
    FILE *file = fopen(path, "re");
    char line[PATH_MAX];
    bool found = false;
    while (file && !found && fgets(line, sizeof line, file))
        found = strncmp(line, key, strlen(key)) == 0;
    if (found) {
        char *value = line + strlen(key);
        value += strspn(value, " \t:");
        snprintf(text, size, "%.*s", (int)strcspn(value, "\n"), value);
    }
    if (file)
        fclose(file);
    return found;
}

/* NaN where there is no such number, as for a limit of "max". fmin then passes over it. */
static double read_number(const char *folder, const char *name, const char *key, int position) {
    char path[PATH_MAX], text[256], *at = text;
    SET_TEXT(path, "%s/%s", folder, name);
    double value = NAN;
    if (!read_field(path, key, text, sizeof text))
        return value;
    for (char *end; position-- >= 0; at = end) {
        value = strtod(at, &end);
        if (end == at || value < 0)
            return NAN;
    }
    return value;
}

static double cpu_quota(const char *group) {
    return fmin(read_number(group, "cpu.max", "", 0) / read_number(group, "cpu.max", "", 1),
                read_number(group, "cpu.cfs_quota_us", "", 0) /
                    read_number(group, "cpu.cfs_period_us", "", 0));
}

static double memory_left(const char *group) {
    static const struct {
        const char *limit, *used, *droppable;
    } versions[] = {
        {"memory.max", "memory.current", "inactive_file "},
        {"memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file "},
    };
    double left = NAN;
    for (size_t i = 0; i < COUNT(versions); i++) {
        double limit = read_number(group, versions[i].limit, "", 0);
        if (limit < 0x1p62) /* version 1 writes "no limit" as nearly 2^63 */
            left = limit - read_number(group, versions[i].used, "", 0) +
                   fmax(0, read_number(group, "memory.stat", versions[i].droppable, 0));
    }
    return left;
}

/* The tightest limit over this process's cgroups, of both versions, and their ancestors. */
static double tightest_limit(const char *controller, double (*limit_of)(const char *group)) {
    static const char root[] = "/sys/fs/cgroup";
    FILE *file = fopen("/proc/self/cgroup", "re");
    double tightest = INFINITY;
    for (char line[PATH_MAX]; file && fgets(line, sizeof line, file);) {
        char *rest = line, group[PATH_MAX];
        next_item(&rest, ":");
        const char *controllers = next_item(&rest, ":"), *path = next_item(&rest, "\n");
        if (!path || (*controllers && !strstr(controllers, controller)))
            continue;
        SET_TEXT(group, "%s/%s%s", root, controllers, path);
        for (; strlen(group) >= strlen(root); *strrchr(group, '/') = '\0')
            tightest = fmin(tightest, limit_of(group));
    }
    if (file)
        fclose(file);
    return tightest;
}

int usable_cpus(void) {
    static int cpus;
    if (!cpus)
        cpus = (int)fmax(1, fmin(CPU_COUNT_S(sizeof first_affinity, first_affinity),
                                 tightest_limit("cpu", cpu_quota)));
    return cpus;
}

double available_memory(void) {
    return fmin(1024 * read_number("/proc", "meminfo", "MemAvailable", 0),
                tightest_limit("memory", memory_left));
}

void cpu_model(char *text, size_t size) {
    if (!read_field("/proc/cpuinfo", "model name", text, size))
        snprintf(text, size, "unknown");
}
