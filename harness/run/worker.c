#include "harness/run/worker.h"

#include "harness/check/dump.h"
#include "harness/run/steps.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

static int supervisor = -1; /* stays so under --profile, where there is no worker process */
static request asked;

static void send_reply(const reply *answer) {
    fflush(stdout);
    if (send(supervisor, answer, sizeof *answer, MSG_NOSIGNAL) < 0)
        _exit(EXIT_FAILURE);
}

void device_fault(const char *format, ...) {
    reply answer = {.verdict.status = STATUS_CRASHED, .worker_ends = true};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(answer.verdict.reason, sizeof answer.verdict.reason, format, arguments);
    va_end(arguments);
    if (supervisor < 0)
        note("crashed: %s", answer.verdict.reason);
    else
        send_reply(&answer);
    _exit(EXIT_CASE_FAILED);
}

void announce_recording(bool recording) {
    if (supervisor >= 0)
        send_reply(&(reply){.recording_news = true, .recording = recording});
}

/* The verdict then stands even if the diagnosis crashes or runs out of time. */
static void report_wrong(const trial *t, const verdict *result) {
    send_reply(
        &(reply){.verdict = *result, .provisional = true, .seconds = *asked.path ? INFINITY : 0});
    if (!*asked.path)
        return;
    if (dump_matrices(t, asked.path))
        note("saved %s-*.npy", asked.path);
    else
        note("cannot save %s-*.npy: %s", asked.path, strerror(errno));
    send_reply(&(reply){.verdict = *result, .provisional = true});
}

int worker_main(char **descriptors) {
    int *files[] = {&supervisor, &operand_files[0], &operand_files[1], &operand_files[2]};
    for (size_t i = 0; i < COUNT(files); i++) {
        if (!descriptors[i] ||
            fcntl(*files[i] = (int)strtol(descriptors[i], nullptr, 10), F_SETFD, FD_CLOEXEC) != 0)
            die("%s is not for use by hand", WORKER_COMMAND);
    }
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    prctl(PR_SET_NAME, "mmbench-worker");
    /* A crash is an ordinary result here, and its core would hold all the operands. */
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    /* A scheduler signals every process of a job. The supervisor ends this one, with no blame. */
    signal(SIGINT, SIG_IGN);
    signal(SIGTERM, SIG_IGN);
    signal(SIGHUP, SIG_IGN);
    signal(SIGTTOU, SIG_IGN); /* a background process group may still print */

    setvbuf(stdout, nullptr, _IOLBF, 0); /* or a crash would lose what a backend printed */

    static workbench bench = {.witness = report_wrong};
    while (recv(supervisor, &asked, sizeof asked, 0) == sizeof asked) {
        reply answer;
        run_step(&bench, &asked, &answer);
        answer.worker_ends = answer.verdict.trespassed;
        send_reply(&answer);
    }
    return EXIT_SUCCESS;
}
