/* A borrowed run of bytes, not terminated, and the scanning that text formats need. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "util/status.h"

struct str {
    const char *at;
    size_t length;
};

#define STR(literal) ((struct str){literal, sizeof(literal) - 1})
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

static inline struct str str_of(const char *text) {
    return (struct str){text, text ? strlen(text) : 0};
}

static inline struct str str_between(const char *start, const char *end) {
    return (struct str){start, (size_t)(end - start)};
}

/* The text in a field of fixed size, which may lack its terminator. */
static inline struct str str_in_field(const void *field, size_t size) {
    return (struct str){field, strnlen(field, size)};
}

static inline const char *str_end(struct str text) {
    return text.length ? text.at + text.length : text.at;
}

static inline struct str str_first(struct str text, size_t count) {
    return (struct str){text.at, count < text.length ? count : text.length};
}

static inline struct str str_after(struct str text, size_t count) {
    if (count > text.length)
        count = text.length;
    return count ? (struct str){text.at + count, text.length - count} : text;
}

static inline bool str_starts(struct str text, struct str prefix) {
    return text.length >= prefix.length &&
           (!prefix.length || memcmp(text.at, prefix.at, prefix.length) == 0);
}

static inline bool str_equal(struct str a, struct str b) {
    return a.length == b.length && str_starts(a, b);
}

static inline bool str_ends(struct str text, struct str suffix) {
    return text.length >= suffix.length &&
           str_starts(str_after(text, text.length - suffix.length), suffix);
}

static inline const char *str_find(struct str text, struct str part) {
    return text.length && part.at ? memmem(text.at, text.length, part.at, part.length) : NULL;
}

static inline bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

static inline bool is_blank(char c) {
    return c == ' ' || c == '\t' || c == '\r' || c == '\n';
}

static inline bool is_identifier_char(char c) {
    return is_digit(c) || c == '_' || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z');
}

static inline struct str str_trim_end(struct str text) {
    while (text.length && is_blank(text.at[text.length - 1]))
        text.length--;
    return text;
}

static inline struct str str_trim_start(struct str text) {
    while (text.length && is_blank(*text.at))
        text = str_after(text, 1);
    return text;
}

/* The take functions consume from the front. When they return false they have consumed nothing. */

static inline bool str_take(struct str *text, struct str prefix) {
    if (!str_starts(*text, prefix))
        return false;
    *text = str_after(*text, prefix.length);
    return true;
}

/* Takes the text before the separator, or all of it, and drops the separator. */
static inline struct str str_take_until(struct str *text, char separator) {
    const char *found = text->length ? memchr(text->at, separator, text->length) : NULL;
    struct str taken = found ? str_between(text->at, found) : *text;
    *text = str_after(*text, taken.length + 1);
    return taken;
}

/* Numbers from 2^63 to 2^64 - 1 come back negative, with the same bits. */
static inline bool str_take_decimal(struct str *text, int64_t *number) {
    bool negative = text->length && *text->at == '-';
    size_t used = negative;
    uint64_t value = 0;
    for (; used < text->length && is_digit(text->at[used]); used++)
        if (__builtin_mul_overflow(value, 10, &value) ||
            __builtin_add_overflow(value, (unsigned)(text->at[used] - '0'), &value))
            return false;
    if (used == negative)
        return false;
    *number = (int64_t)(negative ? 0 - value : value);
    *text = str_after(*text, used);
    return true;
}

/* With or without 0x. */
bool str_take_hex(struct str *text, int64_t *number);
/* Skips blanks, then takes up to the next one. */
struct str str_take_word(struct str *text);
/* All of the text as a decimal number, or as hex after 0x. */
bool str_to_integer(struct str text, int64_t *number);
bool str_to_hex(struct str text, int64_t *number);
/* Whether the text starts with one of a NULL-terminated list. */
bool str_starts_any(struct str text, const char *const *prefixes);

/* A terminated copy for the caller to free, or NULL with the failure set. */
char *str_copy(struct status *status, struct str text);
/* Copies what fits, and terminates it. */
void str_store(char *target, size_t size, struct str text);
