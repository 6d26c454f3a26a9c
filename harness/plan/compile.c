#include "harness/plan/compile.h"

#include "harness/process.h"

#include <errno.h>
#include <ftw.h>
#include <limits.h>

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>
#include <wordexp.h>

/* The executable carries the header, so plugins compile wherever it is copied to. */
static const char public_header[] = {
#embed "../../include/mmbench.h" suffix(, 0)
};

typedef struct {
    char **words;
    size_t count;
} command;

static char *scratch_folder;

static bool ends_with(const char *text, const char *end) {
    return strlen(text) >= strlen(end) && strcmp(text + strlen(text) - strlen(end), end) == 0;
}

plugin_kind kind_of_plugin(const char *path) {
    struct stat file;
    if (stat(path, &file) != 0 || access(path, R_OK) != 0)
        die("cannot read the plugin %s: %s", path, strerror(errno));
    if (S_ISREG(file.st_mode) && ends_with(path, ".c"))
        return PLUGIN_C;
    if (S_ISREG(file.st_mode) && ends_with(path, ".cu"))
        return PLUGIN_CUDA;
    if (S_ISREG(file.st_mode) && (ends_with(path, ".so") || strstr(path, ".so.")))
        return PLUGIN_BUILT;
    die("--plugin takes a .c, .cu or .so file, not %s", path);
}

static int remove_entry(const char *path, const struct stat *file, int type, struct FTW *place) {
    return remove(path);
}

static void remove_scratch(void) {
    nftw(scratch_folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
    free(scratch_folder);
}

static const char *setting(const char *name, const char *otherwise) {
    const char *value = getenv(name);
    return value && *value ? value : otherwise;
}

static void make_scratch(void) {
    scratch_folder = new_text("%s/mmbench-XXXXXX", setting("TMPDIR", "/tmp"));
    if (!mkdtemp(scratch_folder))
        die("cannot make %s: %s; set TMPDIR", scratch_folder, strerror(errno));
    atexit(remove_scratch);
    char *path = new_text("%s/mmbench.h", scratch_folder);
    FILE *header = fopen(path, "we");
    if (!header || fputs(public_header, header) < 0 || fclose(header) != 0)
        die("cannot write %s: %s", path, strerror(errno));
    free(path);
}

static void add_word(command *line, char *word) {
    line->words = grow(line->words, line->count, sizeof *line->words);
    line->words[line->count++] = word;
}

/* Splits as a shell would, quotes included, but runs nothing. */
static void add_words(command *line, const char *text) {
    wordexp_t split;
    if (wordexp(text, &split, WRDE_NOCMD) != 0)
        die("cannot split '%s' into words: no shell runs, so quote any special character", text);
    for (size_t i = 0; i < split.we_wordc; i++)
        add_word(line, new_text("%s", split.we_wordv[i]));
    wordfree(&split);
}

const char *const *build_variables(plugin_kind kind) {
    static const char *const names[][6] = {
        [PLUGIN_C] = {"CC", "CFLAGS", "CPPFLAGS", "LDFLAGS", "LDLIBS"},
        [PLUGIN_CUDA] = {"NVCC", "NVCCFLAGS", "CPPFLAGS", "LDLIBS"},
        [PLUGIN_BUILT] = {nullptr},
    };
    return names[kind];
}

static void add_compiler(command *line, plugin_kind kind, const device_info *gpu) {
    if (kind == PLUGIN_C) {
        add_words(line, setting("CC", "cc"));
        add_words(line, "-O3 -g -march=native -fopenmp -fPIC -Werror=return-type "
                        "-Werror=implicit-function-declaration");
        add_words(line, setting("CFLAGS", ""));
        return;
    }
    add_words(line, setting("NVCC", BUILD_NVCC));
    /* The shared runtime lets the harness see a failed launch, and the per-thread default stream
     * lets it record one. */
    add_words(line, "-O3 -lineinfo -Xcompiler -fPIC,-Werror=return-type -cudart shared "
                    "--default-stream per-thread");
    const char *flags = setting("NVCCFLAGS", ""), *specific = gpu->major >= 9 ? "a" : "";
    if (!strstr(flags, "-arch") && !strstr(flags, "-gencode") && !strstr(flags, "--generate-code"))
        add_word(line, new_text("-gencode=arch=compute_%d%d%s,code=sm_%d%d%s", gpu->major,
                                gpu->minor, specific, gpu->major, gpu->minor, specific));
    add_words(line, flags);
}

static bool run_compiler(char **argv) {
    pid_t compiler;
    int how = 0, error = spawn(argv[0], argv, false, &compiler);
    if (error)
        die("cannot run the compiler %s: %s; set CC or NVCC", argv[0], strerror(error));
    return waitpid(compiler, &how, 0) == compiler && how == 0;
}

/* The next word of a rule that a compiler wrote for make, without its escapes. */
static bool read_rule_word(FILE *rule, char *word, size_t size) {
    size_t length = 0;
    for (int c; (c = getc(rule)) != EOF && length + 1 < size;) {
        const bool escaped = c == '\\' || c == '$';
        c = escaped ? getc(rule) : c;
        if (c != '\n' && (escaped || c != ' '))
            word[length++] = (char)c;
        else if (length)
            break;
    }
    word[length] = '\0';
    return length;
}

static uint64_t hash_headers(const char *rule_path, const char *source) {
    uint64_t hash = 0;
    char path[PATH_MAX];
    FILE *rule = open_input(rule_path);
    while (read_rule_word(rule, path, sizeof path))
        if (!is_same_file(path, source) &&
            strncmp(path, scratch_folder, strlen(scratch_folder)) != 0)
            hash_file(path, &hash);
    fclose(rule);
    return hash;
}

char *build_plugin(const char *path, const device_info *gpu, uint64_t *headers_hash) {
    static int built;
    plugin_kind kind = kind_of_plugin(path);
    /* dlopen would search for a bare name, and a compiler would take -x.c for an option. */
    char *source = new_text("%s%s", *path == '/' ? "" : "./", path);
    if (kind == PLUGIN_BUILT)
        return source;
    if (!scratch_folder)
        make_scratch();
    char *output = new_text("%s/plugin-%d.so", scratch_folder, built++),
         *rule = new_text("%s.d", output);
    command line = {};
    add_compiler(&line, kind, gpu);
    add_word(&line, new_text("-I%s", scratch_folder));
    add_words(&line, setting("CPPFLAGS", ""));
    add_words(&line, "-MMD -MF");
    add_word(&line, rule);
    add_words(&line, "-shared -o");
    add_word(&line, new_text("%s", output));
    add_word(&line, source);
    add_words(&line, kind == PLUGIN_C ? setting("LDFLAGS", "") : "");
    add_words(&line, setting("LDLIBS", ""));
    add_words(&line, "-lm");
    add_word(&line, nullptr);
    if (run_compiler(line.words)) {
        *headers_hash = hash_headers(rule, source);
    } else {

        free(output);
        output = nullptr;
    }
    while (line.count)
        free(line.words[--line.count]);
    free(line.words);
    return output;
}
