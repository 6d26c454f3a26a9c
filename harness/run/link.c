#include "harness/run/link.h"

#include "harness/process.h"
#include "harness/run/worker.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static struct pollfd signals = {.fd = -1, .events = POLLIN};
static worker_link *awake; /* the one CPU worker that is not stopped */

static struct {
    void (*run)(void *);
    void *context;
} chore;

void set_chore(void (*run)(void *), void *context) {
    chore.run = run;
    chore.context = context;
}

static void do_chore(void) {
    if (chore.run)
        chore.run(chore.context);
}

/* A worker gets standard streams of its own, which would replace any file with their numbers. */
static void occupy_standard_streams(void) {
    int descriptor;
    do
        descriptor = open("/dev/null", O_RDONLY);
    while (descriptor >= 0 && descriptor <= STDERR_FILENO);
    close(descriptor);
}

void prepare_links(bool profile) {
    occupy_standard_streams();
    for (int which = 0; which < OPERAND_COUNT; which++)
        if ((operand_files[which] = memfd_create("mmbench-operand", 0)) < 0)
            die("cannot make shared memory: %s", strerror(errno));
    signal(SIGCHLD, SIG_DFL); /* an inherited SIG_IGN would hide how a worker ended */
    if (profile)
        return;
    static const int stopping[] = {SIGINT, SIGTERM, SIGHUP};
    sigset_t watched;
    sigemptyset(&watched);
    for (size_t i = 0; i < COUNT(stopping); i++) {
        struct sigaction current;
        if (sigaction(stopping[i], nullptr, &current) == 0 &&
            (stopping[i] != SIGHUP || current.sa_handler != SIG_IGN))
            sigaddset(&watched, stopping[i]);
    }
    sigprocmask(SIG_BLOCK, &watched, nullptr);
    signals.fd = signalfd(-1, &watched, SFD_CLOEXEC);
}

bool interrupted(void) { return poll(&signals, 1, 0) > 0; }

static void spawn_worker(worker_link *link) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends) != 0)
        die("cannot start a worker: %s", strerror(errno));
    fcntl(ends[0], F_SETFD, FD_CLOEXEC);
    char numbers[1 + OPERAND_COUNT][16], *argv[4 + OPERAND_COUNT] = {"mmbench", WORKER_COMMAND};
    for (int i = 0; i <= OPERAND_COUNT; i++) {
        SET_TEXT(numbers[i], "%d", i ? operand_files[i - 1] : ends[1]);
        argv[2 + i] = numbers[i];
    }
    int error = spawn("/proc/self/exe", argv, true, &link->pid);
    if (error)
        die("cannot start a worker: %s", strerror(error));
    close(ends[1]);
    link->socket = ends[0];
}

bool start_worker(worker_link *link, const run_settings *settings, verdict *result) {
    const double patience = 120; /* a GPU that was asleep can take many seconds */
    if (settings->profile) {
        link->within = new_array(1, sizeof *link->within);
        link->pid = getpid();
    } else {
        spawn_worker(link);
    }
    memset(link->is_open, 0, sizeof link->is_open);
    reply answer = ask_worker(
        link, &(request){STEP_DEVICE, .settings = *settings, .device = link->device}, patience);
    link->info = answer.info;
    *result = answer.verdict;
    if (result->status != STATUS_OK)
        end_worker(link);
    return result->status == STATUS_OK;
}

static int reap(worker_link *link) {
    int how = 0;
    kill(-link->pid, SIGKILL);
    waitpid(link->pid, &how, 0);
    close(link->socket);
    link->pid = 0;
    if (awake == link)
        awake = nullptr;
    return how;
}

/* An idle worker leaves by itself, so that profilers and sanitizers can write their reports. */
void end_worker(worker_link *link) {
    enum { GRACE_MILLISECONDS = 5000 };
    if (link->within) {
        free(link->within);
        *link = (worker_link){.device = link->device};
    } else if (is_running(link)) {
        shutdown(link->socket, SHUT_WR);
        kill(-link->pid, SIGCONT);
        poll(&(struct pollfd){.fd = link->socket, .events = POLLIN}, 1, GRACE_MILLISECONDS);
        reap(link);
    }
}

void quiet_cpus(void) {
    if (awake)
        kill(-awake->pid, SIGSTOP);
    awake = nullptr;
}

static void explain_death(int how, verdict *result) {
    if (WIFEXITED(how))
        reject(result, STATUS_CRASHED, "it called exit(%d)", WEXITSTATUS(how));
    else
        reject(result, STATUS_CRASHED, "%s (signal %d)%s", strsignal(WTERMSIG(how)), WTERMSIG(how),
               WTERMSIG(how) == SIGKILL ? ", perhaps for lack of memory" : "");
}

static reply await_reply(worker_link *link, const request *asked, double deadline_seconds) {
    struct pollfd watched[] = {{.fd = link->socket, .events = POLLIN}, signals};
    int ready = 0;
    for (double left = deadline_seconds; !ready && left > 0;) {
        double pause = link->watch ? look_at_gpu(link->watch, monotonic_seconds()) : 1;
        ready = poll(watched, COUNT(watched), (int)ceil(1000 * fmin(left, pause)));
        left -= pause;
        if (!ready && asked->step != STEP_TURN)
            do_chore();
    }
    reply answer = {};
    if (ready <= 0 || watched[1].revents) {
        reap(link);
        reject(&answer.verdict, STATUS_TIMEOUT,
               "no answer within --timeout (%g s): a hang, or slower than predicted",
               asked->settings.timeout);
    } else if (recv(link->socket, &answer, sizeof answer, 0) != sizeof answer) {
        answer = (reply){};
        explain_death(reap(link), &answer.verdict);
    } else if (answer.worker_ends) {
        reap(link);
    }
    return answer;
}

reply ask_worker(worker_link *link, const request *asked, double deadline_seconds) {
    reply answer;
    assert(is_running(link)); /* kill(-0) would hit our own process group */
    if (link->within) {
        run_step(link->within, asked, &answer);
        return answer;
    }
    do_chore();
    if (link->device == MMB_CPU && awake != link) {
        quiet_cpus();
        kill(-link->pid, SIGCONT);
        awake = link;
    }
    send(link->socket, asked, sizeof *asked, MSG_NOSIGNAL);
    verdict so_far = {};
    bool recording = false;
    for (;;) {
        answer = await_reply(link, asked, deadline_seconds);
        if (answer.recording_news) {
            recording = answer.recording;
        } else if (answer.provisional) {
            so_far = answer.verdict;
            deadline_seconds = answer.seconds + asked->settings.timeout;
        } else {
            break;
        }
    }
    answer.recording = recording;
    if (so_far.status == STATUS_WRONG && answer.verdict.status != STATUS_WRONG)
        answer.verdict = so_far;
    return answer;
}
