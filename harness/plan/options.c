#include "harness/device/machine.h"
#include "harness/plan/option_table.h"
#include "harness/support.h"

#include <stdlib.h>

static const option *find_option(const char *argument) {
    if (strcmp(argument, "-h") == 0)
        argument = "--help";
    if (argument[0] != '-')
        die("unexpected '%s': lists take commas without spaces, and the commands are in --help",
            argument);
    const char *name = argument + strspn(argument, "-"), *near = nullptr;
    size_t length = strcspn(name, "=");
    for (const option *row = option_table; row->help; row++) {
        if (!row->name || !length ||
            strncmp(name, row->name, min64((int64_t)length, (int64_t)strlen(row->name))) != 0)
            continue;
        if (strlen(row->name) == length && name == argument + 2)
            return row;
        near = near ? near : row->name;
    }
    if (near)
        die("unknown option '%s'; did you mean --%s?", argument, near);
    die("unknown option '%s'; see --help", argument);
}

static void apply(const option *row, const char *value, options *given) {
    void *field = (char *)given + row->field;
    if (!row->list) {
        row->parse(row, value, field);
        return;
    }
    char *items = new_text("%s", value), *rest = items;
    bool empty = true;
    for (const char *item; (item = next_item(&rest, ","));) {
        if (*item) /* lists that scripts build often end in a comma */
            row->parse(row, item, field);
        empty &= !*item;
    }
    free(items);
    if (empty)
        die("--%s needs a value: %s", row->name, row->value);
}

static void fill_defaults(options *given) {
    if (!given->shapes.count && !given->shapes_files.count)
        apply(find_option("--shapes"), "128..2048", given);
    if (!given->threads.count)
        apply(find_option("--threads"), as_number(usable_cpus()).text, given);
    if (!given->transfers.count)
        apply(find_option("--transfer"), "none", given);
    given->run.device = (int)given->device;
    given->run.sets_cache = given->cache >= 0;
    given->run.cache = given->cache == CACHE_WARM ? CACHE_WARM : CACHE_COLD;
    given->run.check = given->run.profile ? CHECK_NONE : (check_level)given->check;
}

static command_kind command_named(const char *word) {
    for (command_kind kind = COMMAND_LIST; word && kind < COMMAND_COUNT; kind++)
        if (strcmp(word, command_forms[kind].name) == 0)
            return kind;
    return COMMAND_SWEEP;
}

static void require_command(const option *row, command_kind kind) {
    unsigned commands = row->commands ? row->commands : 1 << COMMAND_SWEEP | 1 << COMMAND_LIST;
    if (commands >> kind & 1)
        return;
    if (commands == 1 << COMMAND_COMPARE)
        die("--%s is only for 'mmbench compare'", row->name);
    die("--%s is not for 'mmbench %s'", row->name, command_forms[kind].name);
}

static void refuse_conflicts(const options *given) {
    if (given->run.profile && (given->json || given->csv))
        die("--profile checks and times nothing, so there is nothing for --json or --csv to save");
    if (given->run.profile && given->transfers.count)
        die("--profile makes one call on operands that are in place, so it takes no --transfer");
    if (given->run.runs && given->run.seconds)
        die("--runs and --time both say when sampling ends; give one of them");
    if (given->label && given->futhark_program)
        die("--futhark-program is the whole program key, which leaves no place for --label");
    if (given->resume && given->overwrite)
        die("--resume continues a sweep and --overwrite replaces it; give one of them");
    if (given->resume && (!given->json || strcmp(given->json, "-") == 0))
        die("--resume needs the file to continue: --json FILE");
}

options parse_options(char **argv) {
    options given = {
        .kind = command_named(argv[1]),
        .beta = NAN,
        .pads = {-1},
        .out_dtype = -1,
        .cache = -1,
        .alpha = 1,
        .threshold = 5,
        .run = {.seed = 1, .rtol = NAN, .atol = NAN, .timeout = 60},
        .command = argv,
    };
    for (char **next = argv + 1 + (given.kind != COMMAND_SWEEP); *next; next++) {
        if (given.kind >= COMMAND_SHOW && (**next != '-' || strcmp(*next, "-") == 0)) {
            given.json_precedes_files |= given.json && !given.files.count;
            add_to_list(&given.files, *next);
            continue;
        }
        const option *row = find_option(*next);
        require_command(row, given.kind);
        const char *equals = strchr(*next, '='), *value = equals ? equals + 1 : nullptr;
        if (!row->value && value)
            die("--%s takes no value", row->name);
        if (row->value && !value && next[1] && strncmp(next[1], "--", 2) != 0)
            value = *++next;
        if (row->value && (!value || !*value))
            die("--%s needs a value: %s", row->name, row->value);
        apply(row, value, &given);
    }
    refuse_conflicts(&given);
    fill_defaults(&given);
    return given;
}

static void free_texts(text_list *list) {
    while (list->count)
        free(list->items[--list->count]);
    free(list->items);
}

void free_options(options *given) {
    free_texts(&given->files);
    free_texts(&given->shapes);
    free_texts(&given->shapes_files);
    free_texts(&given->backends);
    free_texts(&given->plugins);
    free(given->dtypes.items);
    free(given->transposes.items);
    free(given->batches.items);
    free(given->threads.items);
    free(given->transfers.items);
}
