#include "harness/report/json_cursor.h"

#include "harness/support.h"

#include <string.h>

static void skip_space(json_cursor *in) {
    while (in->at < in->end && *in->at && strchr(" \t\r\n", *in->at))
        in->at++;
}

static bool take(json_cursor *in, char wanted) {
    skip_space(in);
    bool found = !in->broken && in->at < in->end && *in->at == wanted;
    in->at += found;
    return found;
}

bool enter_object(json_cursor *in) { return in->is_first = take(in, '{'); }

cJSON *take_value(json_cursor *in, json_text *text) {
    skip_space(in);
    const char *start = in->at;
    cJSON *value =
        in->broken ? nullptr
                   : cJSON_ParseWithLengthOpts(start, (size_t)(in->end - start), &in->at, false);
    in->broken = !value;
    if (text)
        *text = (json_text){start, (size_t)(in->at - start)};
    return value;
}

char *take_key(json_cursor *in) {
    bool needs_comma = !in->is_first;
    in->is_first = false;
    if (take(in, '}'))
        return nullptr;
    in->broken |= needs_comma && !take(in, ',');
    cJSON *value = take_value(in, nullptr);
    in->broken |= !cJSON_IsString(value) || !take(in, ':');
    char *key = in->broken ? nullptr : must(strdup(value->valuestring));
    cJSON_Delete(value);
    return key;
}

void expect_end_of_json(json_cursor *in) {
    skip_space(in);
    in->broken |= in->at != in->end;
}

cJSON *member_at(const cJSON *object, const char *path) {
    const char *dot = strchr(path, '.');
    if (!dot)
        return member(object, path);
    char key[64];
    *(char *)mempcpy(key, path, (size_t)(dot - path)) = '\0';
    return member_at(member(object, key), dot + 1);
}

const char *text_at(const cJSON *object, const char *path) {
    const char *text = cJSON_GetStringValue(member_at(object, path));
    return text ? text : "";
}

double number_at(const cJSON *object, const char *path) {
    return cJSON_GetNumberValue(member_at(object, path));
}
