/* Walks the members of JSON objects, so that cJSON holds one small value at a time. Its tree of a
 * whole result file would take ten times the file's size. */
#ifndef HARNESS_REPORT_JSON_CURSOR_H
#define HARNESS_REPORT_JSON_CURSOR_H

#include <cJSON.h>

typedef struct {
    const char *start;
    size_t length;
} json_text;

typedef struct {
    const char *at, *end;
    bool broken; /* the text is not JSON at `at`; nothing more is then taken */
    bool is_first;
} json_cursor;

/* Takes nothing unless an object is next. */
bool enter_object(json_cursor *in);

/* The next key, which the caller frees, or nullptr after the closing brace. */
char *take_key(json_cursor *in);

/* The caller deletes it. `text` may be nullptr. */
cJSON *take_value(json_cursor *in, json_text *text);

void expect_end_of_json(json_cursor *in);

static inline cJSON *member(const cJSON *object, const char *key) {
    return cJSON_GetObjectItemCaseSensitive(object, key);
}

/* Follows keys joined by dots. */
cJSON *member_at(const cJSON *object, const char *path);

/* Empty, and NaN, where there is no such value. */
const char *text_at(const cJSON *object, const char *path);
double number_at(const cJSON *object, const char *path);

#endif
