#include "harness/device/placement.h"

#include "harness/support.h"

#include <dirent.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

/* The CPU on which a thread runs or waits to run, or -1. proc(5) numbers the fields. */
static int busy_cpu(pid_t thread) {
    enum { STATE_FIELD = 3, CPU_FIELD = 39 };
    char text[1024];
    SET_TEXT(text, "/proc/self/task/%d/stat", thread);
    FILE *file = fopen(text, "re");
    if (!file)
        return -1;
    const char *field = fgets(text, sizeof text, file) ? strrchr(text, ')') : nullptr;
    fclose(file);
    if (!field || field[2] != 'R')
        return -1;
    for (int number = STATE_FIELD; field && number <= CPU_FIELD; number++)
        field = strchr(field + 1, ' ');
    return field ? (int)strtol(field, nullptr, 10) : -1;
}

static bool move_elsewhere(pid_t thread, const cpu_set_t *taken) {
    cpu_set_t allowed, vacant;
    if (sched_getaffinity(thread, sizeof allowed, &allowed) != 0)
        return false;
    CPU_AND(&vacant, &allowed, taken);
    CPU_XOR(&vacant, &vacant, &allowed);
    return sched_setaffinity(thread, sizeof vacant, &vacant) == 0 &&
           sched_setaffinity(thread, sizeof allowed, &allowed) == 0;
}

/* Any thread counts: two of a large pool can share a CPU while their caller has its own. */
static bool was_preempted(void) {
    static long preemptions;
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    long before = preemptions;
    preemptions = usage.ru_nivcsw;
    return preemptions != before;
}

bool spread_threads(void) {
    DIR *threads = was_preempted() ? opendir("/proc/self/task") : nullptr;
    if (!threads)
        return false;
    cpu_set_t taken = {};
    CPU_SET(sched_getcpu(), &taken);
    bool moved = false;
    for (const struct dirent *entry; (entry = readdir(threads));) {
        pid_t thread = (pid_t)strtol(entry->d_name, nullptr, 10);
        int cpu = thread && thread != gettid() ? busy_cpu(thread) : -1;
        if (cpu >= 0 && CPU_ISSET(cpu, &taken) && move_elsewhere(thread, &taken)) {
            moved = true;
            cpu = busy_cpu(thread);
        }
        if (cpu >= 0)
            CPU_SET(cpu, &taken);
    }
    closedir(threads);
    return moved;
}
