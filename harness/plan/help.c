#include "harness/plan/help.h"

#include "harness/plan/option_table.h"
#include "harness/report/text.h"
#include "harness/support.h"

static const char PURPOSE[] =
    "Benchmarks matrix multiplication on CPUs and NVIDIA GPUs, and checks every result.";
static const char LISTS[] = "A LIST is comma-separated, and every combination is run.";
static const char STATUSES[] =
    "0 all is well; 1 a case was wrong, crashed or timed out, or is slower or lost in a "
    "comparison; 2 bad usage, an unreadable or unwritable file, an unavailable backend, or nothing "
    "could be run or compared; 130 interrupted.";

void print_help(void) {
    enum { HELP_COLUMN = 26, USAGE_COLUMN = 32 };
    printf("%s\n\n", PURPOSE);
    for (const command_form *form = command_forms; form < command_forms + COMMAND_COUNT; form++) {
        int used = printf("%-6s mmbench %s%s%s", form == command_forms ? "Usage:" : "", form->name,
                          *form->name ? " " : "", form->arguments);
        printf("%*s%s\n", USAGE_COLUMN - used, "", form->help);
    }
    printf("\n%s\n", LISTS);
    for (const option *row = option_table; row->help; row++) {
        if (!row->name) {
            printf("\n%s\n", row->help);
            continue;
        }
        int used = printf("  --%s %s", row->name, row->value ? row->value : "");
        printf("%*s", HELP_COLUMN - used, "");
        print_wrapped(stdout, row->help, HELP_COLUMN);
    }
    putchar('\n');
    print_wrapped(stdout, STATUSES, printf("Exit status: "));
}

/* roff would turn a plain hyphen into one that cannot be pasted into a shell. */
static void print_roff(const char *before, const char *text, const char *after) {
    fputs(before, stdout);
    for (; *text; text++)
        printf(*text == '-' ? "\\%c" : "%c", *text);
    fputs(after, stdout);
}

void print_manual(void) {
    print_roff(".TH MMBENCH 1 \"\" \"mmbench " MMBENCH_RELEASE
               "\"\n.nh\n.ad l\n.SH NAME\nmmbench \\- ",
               PURPOSE, "\n.SH SYNOPSIS\n");
    for (const command_form *form = command_forms; form < command_forms + COMMAND_COUNT; form++) {
        printf(".TP\n\\fBmmbench%s%s\\fR %s\n", *form->name ? " " : "", form->name,
               form->arguments);
        print_roff("", form->help, "\n");
    }
    print_roff(".SH OPTIONS\n", LISTS, "\n");
    for (const option *row = option_table; row->help; row++) {
        if (row->name) {
            print_roff(".TP\n\\fB\\-\\-", row->name, "\\fR");
            print_roff(" \\fI", row->value ? row->value : "", "\\fR\n");
        }
        print_roff(row->name ? "" : ".SS ", row->help, "\n");
    }
    print_roff(".SH EXIT STATUS\n", STATUSES, "\n");
    print_roff(".SH SEE ALSO\n", "mmbench-plot --help, and the pages in share/doc/mmbench.", "\n");
}
