#include "harness/support.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

static bool status_line_shown;

void show_status_line(const char *line) {
    fprintf(stderr, "%s\033[K\r", line);
    status_line_shown = true;
}

void erase_status_line(void) {
    if (status_line_shown)
        fputs("\033[K", stderr);
    status_line_shown = false;
}

void blank_controls(char *text) {
    for (; *text; text++)
        if (iscntrl((unsigned char)*text))
            *text = ' ';
}

static void print_line(const char *format, va_list arguments) {
    char line[4096];
    vsnprintf(line, sizeof line, format, arguments);
    /* Messages quote what users typed, and must stay one harmless line. */
    blank_controls(line);
    erase_status_line();
    fprintf(stderr, "mmbench: %s\n", line);
}

void note(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    print_line(format, arguments);
    va_end(arguments);
}

void die(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    print_line(format, arguments);
    va_end(arguments);
    exit(EXIT_USAGE);
}

void *must(void *allocation) {
    if (!allocation)
        die("out of memory");
    return allocation;
}

void *new_array(size_t count, size_t size) { return must(calloc(count ? count : 1, size)); }

char *new_text(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text;
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return must(length < 0 ? nullptr : text);
}

FILE *open_input(const char *path) {
    FILE *file = strcmp(path, "-") == 0 ? stdin : fopen(path, "re");
    const int first = file ? getc(file) : EOF; /* a folder opens, and fails only here */
    if (first != EOF)
        ungetc(first, file);
    if (!file || ferror(file))
        die("cannot read %s: %s", path, strerror(errno));
    return file;
}

void *grow(void *array, size_t count, size_t size) {
    bool full = (count & (count - 1)) == 0;
    return full ? must(reallocarray(array, count ? 2 * count : 1, size)) : array;
}

int compare_texts(const void *a, const void *b) { return strcmp(a, b); }
void keep_key(void *key) {}

void append(char *text, size_t size, const char *format, ...) {
    size_t used = strlen(text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text + used, size - used, format, arguments);
    va_end(arguments);
}

char *next_item(char **list, const char *separator) {
    char *item = strsep(list, separator);
    if (!item)
        return nullptr;
    while (isspace((unsigned char)*item))
        item++;
    for (char *end = item + strlen(item); end > item && isspace((unsigned char)end[-1]);)
        *--end = '\0';
    return item;
}

static phrase with_unit(double value, const char *unit, int digits) {
    int decimals = digits - 1;
    for (int limit = 10; decimals > 0 && value >= limit; limit *= 10)
        decimals--;
    phrase result;
    SET_TEXT(result.text, value < 1e9 ? "%.*f %s" : "%.*e %s", decimals, value, unit);
    return result;
}

phrase as_seconds(double seconds) {
    if (seconds >= 1)
        return with_unit(seconds, "s", 4);
    if (seconds >= 1e-3)
        return with_unit(seconds * 1e3, "ms", 4);
    return seconds >= 1e-6 ? with_unit(seconds * 1e6, "us", 4) : with_unit(seconds * 1e9, "ns", 3);
}

phrase as_bytes(double bytes) {
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    size_t unit = 0;
    for (; bytes >= 1024 && unit + 1 < COUNT(units); unit++)
        bytes /= 1024;
    return with_unit(bytes, units[unit], unit ? 3 : 1);
}

phrase as_ratio(double ratio) {
    phrase result;
    SET_TEXT(result.text,
             ratio >= 100    ? "%.0fx"
             : ratio >= 0.1  ? "%.2fx"
             : ratio >= 1e-4 ? "%.4fx"
                             : "%.1ex",
             ratio);
    return result;
}

phrase as_number(double value) {
    phrase result;
    if (fabs(value) < 1e15 &&
        value == (double)(long long)value) { /* most are, and print much faster */
        SET_TEXT(result.text, "%lld", (long long)value);
        return result;
    }
    for (int digits = 15; digits <= 17; digits++) {
        SET_TEXT(result.text, "%.*g", digits, value);
        if (strtod(result.text, nullptr) == value)
            break;
    }
    return result;
}

uint64_t hash_text(uint64_t hash, const char *text) {
    do
        hash = hash_byte(hash, *text);
    while (*text++);
    return hash;
}

bool hash_file(const char *path, uint64_t *hash) {
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    for (int byte; (byte = getc_unlocked(file)) != EOF;)
        *hash = hash_byte(*hash, byte);
    fclose(file);
    return true;
}

bool is_same_file(const char *path, const char *other) {
    struct stat one, two;
    return stat(path, &one) == 0 && stat(other, &two) == 0 && S_ISREG(one.st_mode) &&
           one.st_dev == two.st_dev && one.st_ino == two.st_ino;
}

double monotonic_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}
