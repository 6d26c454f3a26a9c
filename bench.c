/* mmbench: benchmarks matrix multiplication, and checks every result. */
#include "harness/device/machine.h"
#include "harness/report/compare.h"
#include "harness/run/sweep.h"
#include "harness/run/worker.h"
#include "harness/support.h"

#include <locale.h>
#include <signal.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    restore_affinity();
    setlocale(LC_CTYPE, "C.UTF-8");
    /* A failed write is then an error that can be explained, after results are saved. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);

    const char *command = argc > 1 ? argv[1] : "";
    if (strcmp(command, WORKER_COMMAND) == 0)
        return worker_main(argv + 2);

    bool lists = strcmp(command, "list") == 0, compares = strcmp(command, "compare") == 0;
    options given = parse_options(argv, 1 + (lists || compares), compares);
    int outcome = EXIT_SUCCESS;
    if (given.help)
        print_help(stdout);
    else if (given.version)
        puts("mmbench " MMBENCH_RELEASE);
    else if (compares)
        outcome = compare_files(&given);
    else
        outcome = lists ? list_backends(&given) : run_sweep(&given);
    free_options(&given);
    if (fflush(stdout) != 0 || ferror(stdout))
        die("cannot write to stdout");
    return outcome;
}
