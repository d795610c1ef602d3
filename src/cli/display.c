#include "cli/display.h"

#include <unictype.h>
#include <unistr.h>
#include <uniwidth.h>

#include "storage/sqlite.h"

enum { ESCAPE_SIZE = 16 };

/* Takes one character. Returns its width, and its escape or "" in `escape`. */
static int take_character(struct str *text, char escape[ESCAPE_SIZE]) {
    unsigned char byte = (unsigned char)*text->at;
    ucs4_t character = byte;
    int length = byte < 0x80 ? 1 : u8_mbtoucr(&character, (const uint8_t *)text->at, text->length);
    *text = str_after(*text, length > 0 ? (size_t)length : 1);
    *escape = '\0';
    if (byte >= ' ' && byte < 0x7f)
        return 1;
    if (length <= 1)
        return snprintf(escape, ESCAPE_SIZE, "\\x%02x", byte);
    if (uc_is_cntrl(character) || uc_is_property_bidi_control(character))
        return snprintf(escape, ESCAPE_SIZE, "\\u%04x", (unsigned)character);
    int width = uc_width(character, "UTF-8");
    return width > 0 ? width : 0;
}

void print_escaped(FILE *out, struct str text) {
    for (struct str rest = text; rest.length;) {
        char escape[ESCAPE_SIZE];
        const char *start = rest.at;
        take_character(&rest, escape);
        if (!*escape)
            continue;
        fwrite(text.at, 1, (size_t)(start - text.at), out);
        fputs(escape, out);
        text = rest;
    }
    if (text.length)
        fwrite(text.at, 1, text.length, out);
}

int escaped_width(struct str text) {
    int width = 0;
    for (char escape[ESCAPE_SIZE]; text.length;)
        width += take_character(&text, escape);
    return width;
}

struct str escaped_tail(struct str text, int width) {
    char escape[ESCAPE_SIZE];
    for (int excess = escaped_width(text) - width; excess > 0;)
        excess -= take_character(&text, escape);
    return text;
}

static struct shown show_scaled(int64_t number, double step, const char *const units[4]) {
    struct shown shown;
    double size = number < 0 ? -(double)number : (double)number;
    int unit = 0;
    for (; size >= 999.5 && unit < 3; unit++)
        size /= step;
    int decimals = !unit || size >= 99.95 ? 0 : size >= 9.995 ? 1 : 2;
    snprintf(shown.text, sizeof shown.text, "%s%.*f %s", number < 0 ? "-" : "", decimals, size,
             units[unit]);
    return number ? shown : (struct shown){"0"};
}

struct shown show_duration(int64_t nanoseconds) {
    return show_scaled(nanoseconds, 1000, (const char *const[]){"ns", "us", "ms", "s"});
}

struct shown show_size(int64_t bytes) {
    return show_scaled(bytes, 1024, (const char *const[]){"B", "KiB", "MiB", "GiB"});
}

struct shown show_count(int64_t count) {
    struct shown shown;
    sqlite3_snprintf(sizeof shown.text, shown.text, "%,lld", (long long)count);
    return shown;
}

struct shown show_share(double fraction) {
    struct shown shown;
    snprintf(shown.text, sizeof shown.text, "%.1f%%", 100 * fraction);
    return shown;
}

struct shown show_timestamp(int64_t nanoseconds, int decimals) {
    enum { SECOND = 1000 * 1000 * 1000 };
    struct shown shown;
    uint64_t size = nanoseconds < 0 ? 0 - (uint64_t)nanoseconds : (uint64_t)nanoseconds;
    int length = snprintf(shown.text, sizeof shown.text, "%s%llu.%09u", nanoseconds < 0 ? "-" : "",
                          (unsigned long long)(size / SECOND), (unsigned)(size % SECOND));
    shown.text[length - 9 + decimals] = '\0';
    return shown;
}
