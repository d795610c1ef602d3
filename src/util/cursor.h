/*
 * Checked reads of binary data in either byte order. A read past the end gives zeros and sets
 * `overrun`, so a parser can read a whole structure and test once.
 */
#pragma once

#include <endian.h>

#include "util/str.h"

struct cursor {
    struct str rest;
    bool big_endian;
    bool overrun;
};

/* For sizes 1, 2, 4 and 8, which the caller has checked to lie inside its data. */
static inline uint64_t load_number(const char *at, size_t size, bool big_endian) {
    uint16_t u16;
    uint32_t u32;
    uint64_t u64;
    switch (size) {
    case 2:
        memcpy(&u16, at, 2);
        return big_endian ? be16toh(u16) : le16toh(u16);
    case 4:
        memcpy(&u32, at, 4);
        return big_endian ? be32toh(u32) : le32toh(u32);
    case 8:
        memcpy(&u64, at, 8);
        return big_endian ? be64toh(u64) : le64toh(u64);
    default:
        return (uint8_t)*at;
    }
}

static inline struct str cursor_bytes(struct cursor *cursor, uint64_t count) {
    if (count > cursor->rest.length) {
        cursor->overrun = true;
        cursor->rest.length = 0;
        return STR("");
    }
    struct str bytes = {cursor->rest.at, (size_t)count};
    cursor->rest = str_after(cursor->rest, (size_t)count);
    return bytes;
}

/* Takes `count` items, where the count comes from the input and may be absurd. */
static inline struct str cursor_items(struct cursor *cursor, uint64_t count, uint64_t size) {
    uint64_t bytes;
    return cursor_bytes(cursor, __builtin_mul_overflow(count, size, &bytes) ? UINT64_MAX : bytes);
}

static inline uint64_t cursor_number(struct cursor *cursor, size_t size) {
    struct str bytes = cursor_bytes(cursor, size);
    return bytes.length ? load_number(bytes.at, size, cursor->big_endian) : 0;
}

static inline uint16_t cursor_u16(struct cursor *cursor) {
    return (uint16_t)cursor_number(cursor, 2);
}

static inline uint32_t cursor_u32(struct cursor *cursor) {
    return (uint32_t)cursor_number(cursor, 4);
}

static inline uint64_t cursor_u64(struct cursor *cursor) {
    return cursor_number(cursor, 8);
}

/* Takes a terminated string, and returns it without the terminator. */
static inline struct str cursor_string(struct cursor *cursor) {
    size_t length = cursor->rest.length ? strnlen(cursor->rest.at, cursor->rest.length) : 0;
    return str_first(cursor_bytes(cursor, length + 1), length);
}

/* A cursor over other bytes in the same byte order. */
static inline struct cursor cursor_over(const struct cursor *like, struct str bytes) {
    return (struct cursor){.rest = bytes, .big_endian = like->big_endian};
}
