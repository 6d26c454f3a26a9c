#include "harness/report/progress.h"

#include "harness/dtype.h"
#include "harness/report/text.h"
#include "harness/support.h"

#include <sys/ioctl.h>
#include <unistd.h>

progress new_progress(size_t total) {
    return (progress){is_terminal(stderr), total, monotonic_seconds()};
}

void show_progress(const progress *bar, size_t done, const bench_case *next) {
    enum { CELLS = 24 };
    if (!bar->shown)
        return;
    char line[PAGE_WIDTH] = "[";
    for (size_t cell = 0; cell < CELLS; cell++)
        line[1 + cell] = cell < CELLS * done / bar->total ? '#' : '.';
    APPEND(line, "] %zu/%zu  %.0f s  %s %s", done, bar->total, monotonic_seconds() - bar->started,
           shape_name(next).text, dtypes[next->dtype].name);
    /* A line that wraps could not be erased. */
    struct winsize window;
    if (ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col &&
        window.ws_col <= sizeof line)
        line[window.ws_col - 1] = '\0';
    show_status_line(line);
}
