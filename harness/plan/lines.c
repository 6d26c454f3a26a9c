#include "harness/plan/lines.h"

#include "harness/support.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static void put_back(line_reader *in, int byte) {
    if (byte != EOF)
        in->pending[in->pending_count++] = (unsigned char)byte;
}

static int read_utf16_unit(line_reader *in) {
    int first = getc_unlocked(in->file), second = getc_unlocked(in->file);
    return second == EOF ? EOF : in->is_big_endian ? first << 8 | second : second << 8 | first;
}

static int decode_utf16(line_reader *in) {
    int code = read_utf16_unit(in);
    if (code < 0x80)
        return code;
    if (code >> 10 == 0xd800 >> 10)
        code = 0x10000 + ((code & 0x3ff) << 10 | (read_utf16_unit(in) & 0x3ff));
    char bytes[MB_LEN_MAX] = "?";
    for (int length = wctomb(bytes, code); length > 1;)
        put_back(in, (unsigned char)bytes[--length]);
    return (unsigned char)bytes[0];
}

static inline int read_byte(line_reader *in) {
    return in->pending_count ? in->pending[--in->pending_count]
           : in->is_utf16    ? decode_utf16(in)
                             : getc_unlocked(in->file);
}

line_reader *open_lines(FILE *file, const char *name) {
    line_reader *in = new_array(1, sizeof *in);
    in->file = file;
    in->name = name;
    in->next_line = 1;
    int first = getc(file), second = getc(file);
    in->is_big_endian = first == 0xfe && second == 0xff;
    in->is_utf16 = in->is_big_endian || (first == 0xff && second == 0xfe);
    if (!in->is_utf16) {
        put_back(in, second);
        put_back(in, first);
    }
    return in;
}

void close_lines(line_reader *in) {
    fclose(in->file);
    free(in);
}

bool read_line(line_reader *in, char separator) {
    size_t length = 0;
    quote_state quotes = {.at_cell_start = true};
    in->line = in->next_line;
    int c;
    for (; (c = read_byte(in)) > 0 && length + 1 < sizeof in->text; in->text[length++] = (char)c) {
        if (c == '\r' && (c = read_byte(in)) != '\n')
            put_back(in, c), c = '\n';
        in->next_line += c == '\n';
        if (c == '\n' && !quotes.quoted)
            break;
        if (separator)
            follow_quotes(&quotes, c, separator);
    }
    in->text[length] = '\0';
    in->fault = ferror(in->file) ? strerror(errno)
                : !c             ? "this is not plain text; save it as UTF-8 CSV"
                : length + 1 == sizeof in->text
                    ? "a line can have at most 1 MiB; is a quote left open?"
                : quotes.quoted ? "a quote is never closed"
                                : nullptr;
    if (strncmp(in->text, "\xef\xbb\xbf", 3) == 0)
        memmove(in->text, in->text + 3, length - 2);
    return !in->fault && (c != EOF || length);
}
