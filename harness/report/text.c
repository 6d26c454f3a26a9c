#include "harness/report/text.h"

#include "harness/support.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The bytes of the character at `text`, or 0 if it is not valid UTF-8. main sets the locale. */
static int character_bytes(const char *text) {
    wchar_t character;
    int bytes = mbtowc(&character, text, MB_CUR_MAX);
    return bytes > 0 && character <= 0x10ffff ? bytes : 0;
}

bool is_plain_text(const char *text) {
    for (int bytes; *text; text += bytes) {
        bytes = character_bytes(text);
        if (!bytes || iscntrl((unsigned char)*text))
            return false;
    }
    return true;
}

static bool continues_name(char c) { return c && (isalnum((unsigned char)c) || strchr("_-.", c)); }

char *publishable(const char *text) {
    const char *home = getenv("HOME");
    size_t home_length = home ? strlen(home) : 0;
    while (home_length && home[home_length - 1] == '/')
        home_length--;
    char *copy = new_array(strlen(text) + 1, 1), *end = copy;
    while (*text) {
        int bytes = character_bytes(text);
        if (home_length && strncmp(text, home, home_length) == 0 &&
            !continues_name(text[home_length])) {
            *end++ = '~';
            text += home_length;
        } else if (bytes) {
            end = mempcpy(end, text, (size_t)bytes);
            text += bytes;
        } else {
            *end++ = '?';
            text++;
        }
    }
    return copy;
}

int text_width(const char *text) {
    size_t characters = mbstowcs(nullptr, text, 0);
    return (int)(characters == (size_t)-1 ? strlen(text) : characters);
}

void print_harmless(FILE *out, const char *text, int length) {
    for (int i = 0; i < length; i++)
        putc_unlocked(iscntrl((unsigned char)text[i]) ? ' ' : text[i], out);
}

void print_wrapped(FILE *out, const char *text, int column) {
    for (int used = column; *text;) {
        int length = (int)strcspn(text, " \n");
        const char *comma = column + length > PAGE_WIDTH
                                ? memrchr(text, ',', (size_t)max64(0, PAGE_WIDTH - column))
                                : nullptr;
        length = comma ? (int)(comma + 1 - text) : length;
        if (used > column && used + 1 + length > PAGE_WIDTH)
            used = fprintf(out, "\n%*s", column, "") - 1;
        used += fprintf(out, "%s", used > column ? " " : "") + length;
        print_harmless(out, text, length);
        text += length + strspn(text + length, " \n");
    }
    fputc('\n', out);
}

bool is_terminal(FILE *out) {
    const char *terminal = getenv("TERM");
    return isatty(fileno(out)) && !(terminal && strcmp(terminal, "dumb") == 0);
}

bool wants_colour(FILE *out) {
    const char *no_colour = getenv("NO_COLOR");
    return is_terminal(out) && !(no_colour && *no_colour);
}
