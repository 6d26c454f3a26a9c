/* mmbench: benchmarks matrix multiplication, and checks every result. */
#include "harness/device/machine.h"
#include "harness/plan/help.h"
#include "harness/report/compare.h"
#include "harness/report/show.h"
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

    if (argc > 1 && strcmp(argv[1], WORKER_COMMAND) == 0)
        return worker_main(argv + 2);

    static int (*const commands[COMMAND_COUNT])(const options *) = {run_sweep, list_backends,
                                                                    show_files, compare_files};
    options given = parse_options(argv);
    int outcome = EXIT_SUCCESS;
    if (given.help)
        print_help();
    else if (given.manual)
        print_manual();
    else if (given.version)
        puts("mmbench " MMBENCH_RELEASE);
    else
        outcome = commands[given.kind](&given);
    free_options(&given);
    if (fflush(stdout) != 0 || ferror(stdout))
        die("cannot write to stdout");
    return outcome;
}
