/* Errors, memory, text and the clock, for every part of the harness. */
#ifndef HARNESS_SUPPORT_H
#define HARNESS_SUPPORT_H

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#define MMBENCH_RELEASE "0.1.0"

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define PRINTF_LIKE(position) __attribute__((format(printf, position, (position) + 1)))

enum { EXIT_CASE_FAILED = 1, EXIT_USAGE = 2, EXIT_INTERRUPTED = 130 };

/* One line on stderr. `die` then exits with EXIT_USAGE. */
void note(const char *format, ...) PRINTF_LIKE(1);
[[noreturn]] void die(const char *format, ...) PRINTF_LIKE(1);

/* A line on the terminal's stderr that the next output replaces. */
void show_status_line(const char *line);
void erase_status_line(void);

/* These end the program when memory runs out. */
[[gnu::returns_nonnull]] void *must(void *allocation);
[[nodiscard, gnu::returns_nonnull]] void *new_array(size_t count, size_t size);
[[nodiscard, gnu::returns_nonnull]] char *new_text(const char *format, ...) PRINTF_LIKE(1);

/* - is stdin. Ends the program if the file cannot be read. */
[[nodiscard, gnu::returns_nonnull]] FILE *open_input(const char *path);

/* Makes room for element `count` of an array that only grows through this call. */
[[nodiscard, gnu::returns_nonnull]] void *grow(void *array, size_t count, size_t size);

/* For search trees: orders strings, and destroys a tree that does not own its keys. */
int compare_texts(const void *a, const void *b);
void keep_key(void *key);

/* Control characters could move a terminal's cursor. This makes them spaces. */
void blank_controls(char *text);

/* Formats at the end of the string in `text`, and cuts what does not fit. */
void append(char *text, size_t size, const char *format, ...) PRINTF_LIKE(3);
#define APPEND(array, ...) append(array, sizeof(array), __VA_ARGS__)
#define SET_TEXT(array, ...) ((array)[0] = '\0', APPEND(array, __VA_ARGS__))

/* Cuts the next `separator`-delimited item off `*list`, without the spaces around it. */
char *next_item(char **list, const char *separator);

/* Short text by value, so that several fit in one printf: `as_bytes(n).text`. */
typedef struct {
    char text[32];
} phrase;
phrase as_seconds(double seconds);
phrase as_bytes(double bytes);
phrase as_ratio(double ratio);
phrase as_number(double value); /* the fewest digits that read back as `value` */

/* FNV-1a. A hash starts as EMPTY_HASH. */
static constexpr uint64_t EMPTY_HASH = 0xcbf29ce484222325;
static inline uint64_t hash_byte(uint64_t hash, int byte) {
    return (hash ^ (unsigned char)byte) * 0x100000001b3;
}
uint64_t hash_text(uint64_t hash, const char *text);
/* Returns false if the file cannot be read. */
bool hash_file(const char *path, uint64_t *hash);

bool is_same_file(const char *path, const char *other);

double monotonic_seconds(void);

static inline int64_t min64(int64_t a, int64_t b) { return a < b ? a : b; }
static inline int64_t max64(int64_t a, int64_t b) { return a > b ? a : b; }
static inline int64_t ceil_div(int64_t a, int64_t b) { return (a + b - 1) / b; }

#endif
