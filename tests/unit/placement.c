/* Two threads of a pool that share a CPU are parted, although their caller has one to itself. */
#include "harness/device/placement.h"

#include <pthread.h>
#include <sched.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdint.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cmocka.h>

/* The caller seems to run on a third CPU, so that two are enough for the test. */
int sched_getcpu(void) { return CPU_SETSIZE - 1; }

static atomic_bool has_ended;

static void *spin(void *unused) {
    while (!has_ended) {
    }
    return nullptr;
}

static long own_preemptions(void) {
    struct rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_nivcsw;
}

static void confine(const pthread_t pool[2], const cpu_set_t *cpus) {
    for (int i = 0; i < 2; i++)
        assert_int_equal(pthread_setaffinity_np(pool[i], sizeof *cpus, cpus), 0);
}

static void pool_threads_that_share_a_cpu_are_parted(void **state) {
    enum { ROUNDS = 300, SEVERAL_TICKS_MICROSECONDS = 20000 };
    cpu_set_t allowed, crowded = {}, others, afterwards;
    sched_getaffinity(0, sizeof allowed, &allowed);
    if (CPU_COUNT(&allowed) < 2)
        skip();
    for (int cpu = 0; !CPU_COUNT(&crowded); cpu++)
        if (CPU_ISSET(cpu, &allowed))
            CPU_SET(cpu, &crowded);
    CPU_XOR(&others, &allowed, &crowded);
    sched_setaffinity(0, sizeof others, &others);
    pthread_t pool[2];
    for (int i = 0; i < 2; i++)
        pthread_create(&pool[i], nullptr, spin, nullptr);

    /* A round says nothing if Linux parts them first, or if the caller loses its own CPU. */
    bool parted = false;
    for (int round = 0; round < ROUNDS && !parted; round++) {
        confine(pool, &crowded);
        long before = own_preemptions();
        assert_false(spread_threads()); /* they may go nowhere else */
        usleep(SEVERAL_TICKS_MICROSECONDS);
        confine(pool, &allowed);
        parted = own_preemptions() == before && spread_threads();
    }
    for (int i = 0; i < 2; i++) {
        pthread_getaffinity_np(pool[i], sizeof afterwards, &afterwards);
        assert_true(CPU_EQUAL(&afterwards, &allowed));
    }
    has_ended = true;
    for (int i = 0; i < 2; i++)
        pthread_join(pool[i], nullptr);
    assert_true(parted);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(pool_threads_that_share_a_cpu_are_parted)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
