#include "harness/report/output.h"

#include "harness/support.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

[[noreturn]] static void refuse(const output *file) {
    int error = errno;
    if (file->draft)
        unlink(file->draft);
    die("cannot write %s: %s", file->is_stdout ? "to stdout" : file->name, strerror(error));
}

/* A link stays a link, even one whose target is still to be made. */
static char *follow_links(const char *name) {
    char *path = new_text("%s", name), target[PATH_MAX];
    for (ssize_t length; (length = readlink(path, target, sizeof target)) > 0;) {
        const char *slash = strrchr(path, '/');
        int kept = *target == '/' || !slash ? 0 : (int)(slash + 1 - path);
        char *next = new_text("%.*s%.*s", kept, path, (int)length, target);
        free(path);
        path = next;
    }
    return path;
}

static bool is_our_stdout(const struct stat *file) {
    struct stat out;
    return fstat(STDOUT_FILENO, &out) == 0 && out.st_dev == file->st_dev &&
           out.st_ino == file->st_ino;
}

void open_output(output *file, const char *name) {
    *file = (output){.name = name};
    struct stat old;
    bool exists = stat(name, &old) == 0;
    if (strcmp(name, "-") == 0 || (exists && is_our_stdout(&old))) {
        *file = (output){.name = name, .stream = stdout, .is_stdout = true};
        return;
    }
    if (exists ? access(name, W_OK) != 0 : errno != ENOENT)
        refuse(file);
    if (exists && !S_ISREG(old.st_mode)) {
        if (!(file->stream = fopen(name, "we")))
            refuse(file);
        return;
    }
    mode_t mask = umask(0);
    umask(mask);
    file->mode = exists ? old.st_mode & 0777 : 0666 & ~mask;
    file->existed = exists && old.st_size;
    file->path = follow_links(name);
    if (exists)
        file->last_seen = old;
    fclose(begin_writing(file));
    unlink(file->draft);
}

void close_output(output *file) {
    if (file->stream && !file->is_stdout)
        fclose(file->stream);
    free(file->path);
    free(file->draft);
}

bool is_same_output(const output *file, const output *other) {
    return (file->is_stdout && other->is_stdout) ||
           (file->path && other->path &&
            (strcmp(file->path, other->path) == 0 || is_same_file(file->path, other->path)));
}

FILE *begin_writing(output *file) {
    if (file->stream)
        return file->stream;
    const char *slash = strrchr(file->path, '/');
    free(file->draft);
    file->draft =
        new_text("%.*s.mmbench-XXXXXX", slash ? (int)(slash + 1 - file->path) : 0, file->path);
    int descriptor = mkstemp(file->draft);
    if (descriptor < 0)
        refuse(file);
    fchmod(descriptor, file->mode);
    return must(fdopen(descriptor, "w"));
}

/* Two runs that were given one name both keep their results. */
static void avoid_other_writer(output *file) {
    struct stat now;
    const struct stat *last = &file->last_seen;
    if (stat(file->path, &now) != 0 || !now.st_size ||
        (now.st_ino == last->st_ino && now.st_size == last->st_size))
        return;
    char *beside = new_text("%s.%s", file->path, strrchr(file->draft, '-') + 1);
    note("warning: another program has written %s, so these results go to %s", file->name, beside);
    free(file->path);
    file->path = beside;
}

void finish_writing(output *file, FILE *draft) {
    struct stat written;
    if (fflush(draft) != 0 || ferror(draft))
        refuse(file);
    if (file->stream)
        return;
    if (fsync(fileno(draft)) != 0 || fstat(fileno(draft), &written) != 0 || fclose(draft) != 0)
        refuse(file);
    avoid_other_writer(file);
    if (rename(file->draft, file->path) != 0)
        refuse(file);
    file->last_seen = written;
}
