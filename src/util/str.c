#include "util/str.h"

static int hex_digit(char c) {
    if (is_digit(c))
        return c - '0';
    int lower = c | 0x20;
    return lower >= 'a' && lower <= 'f' ? lower - 'a' + 10 : -1;
}

bool str_take_hex(struct str *text, int64_t *number) {
    struct str digits = *text;
    str_take(&digits, STR("0x"));
    uint64_t value = 0;
    size_t used = 0;
    for (int digit; used < digits.length && (digit = hex_digit(digits.at[used])) >= 0; used++)
        value = value << 4 | (unsigned)digit;
    if (used == 0 || used > 16)
        return false;
    *number = (int64_t)value;
    *text = str_after(digits, used);
    return true;
}

struct str str_take_word(struct str *text) {
    *text = str_trim_start(*text);
    size_t length = 0;
    while (length < text->length && !is_blank(text->at[length]))
        length++;
    struct str word = str_first(*text, length);
    *text = str_after(*text, length);
    return word;
}

bool str_to_hex(struct str text, int64_t *number) {
    return str_take_hex(&text, number) && !text.length;
}

bool str_to_integer(struct str text, int64_t *number) {
    if (str_starts(text, STR("0x")))
        return str_to_hex(text, number);
    return str_take_decimal(&text, number) && !text.length;
}

bool str_starts_any(struct str text, const char *const *prefixes) {
    for (; *prefixes; prefixes++)
        if (str_starts(text, str_of(*prefixes)))
            return true;
    return false;
}

char *str_copy(struct status *status, struct str text) {
    char *copy = allocate(status, text.length + 1);
    if (copy)
        str_store(copy, text.length + 1, text);
    return copy;
}

void str_store(char *target, size_t size, struct str text) {
    text = str_first(text, size - 1);
    if (text.length)
        memcpy(target, text.at, text.length);
    target[text.length] = '\0';
}
