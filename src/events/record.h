/*
 * Events as bytes, while they wait to be sorted. A record is a header and then tagged values: the
 * tid, tgid and instance, and each field. Numbers move eight bytes at a time, so a buffer needs
 * RECORD_SLACK bytes past its last record.
 */
#pragma once

#include <endian.h>

#include "events/event.h"

enum {
    RECORD_SLACK = 16,
    CPU_BITS_IN_RECORD = 14,

    /* A tag below TAG_INT is a value_kind, with a number or a length to follow. */
    TAG_INT = 7,         /* Plus the count of bytes, 0 to 8, of the zigzag form. */
    TAG_SHORT_TEXT = 16, /* Plus the length. */
    LONGEST_SHORT_TEXT = 255 - TAG_SHORT_TEXT,
    ENCODED_VALUE_OVERHEAD = 9,
};

struct record_header {
    int64_t ts;
    uint32_t size;
    uint16_t type;
    uint16_t cpu_and_context;
};

static inline struct record_header record_header_at(const char *record) {
    struct record_header header;
    memcpy(&header, record, sizeof header);
    return header;
}

static inline size_t values_size_bound(const struct value *values, int count) {
    size_t size = (size_t)count * ENCODED_VALUE_OVERHEAD + RECORD_SLACK;
    for (int i = 0; i < count; i++)
        size += values[i].length;
    return size;
}

static inline char *encode_int(char *at, int64_t number) {
    uint64_t zigzag = (uint64_t)number << 1 ^ (uint64_t)(number >> 63);
    int bytes = zigzag ? (71 - __builtin_clzll(zigzag)) / 8 : 0;
    *at = (char)(TAG_INT + bytes);
    zigzag = htole64(zigzag);
    memcpy(at + 1, &zigzag, sizeof zigzag);
    return at + 1 + bytes;
}

/* Names are short, and a call to memcpy costs more than they do. */
static inline void copy_short(char *target, const char *source, size_t length) {
    if (length >= 8 && length <= 16) {
        memcpy(target, source, 8);
        memcpy(target + length - 8, source + length - 8, 8);
    } else if (length) {
        memcpy(target, source, length);
    }
}

static inline char *encode_value(char *at, const struct value *value) {
    if (value->kind == VALUE_INT)
        return encode_int(at, value->number);
    if (value->kind == VALUE_TEXT && value->length <= LONGEST_SHORT_TEXT) {
        *at++ = (char)(TAG_SHORT_TEXT + value->length);
    } else {
        *at++ = (char)value->kind;
        if (value->kind == VALUE_NULL)
            return at;
        at = encode_int(at, value->kind < VALUE_TEXT ? value->number : value->length);
    }
    copy_short(at, value->text, value->length);
    return at + value->length;
}

static inline const char *decode_int(const char *at, int64_t *number) {
    int bytes = (uint8_t)*at - TAG_INT;
    uint64_t zigzag;
    memcpy(&zigzag, at + 1, sizeof zigzag);
    zigzag = le64toh(zigzag) & ((UINT64_C(1) << 4 * bytes << 4 * bytes) - 1);
    *number = (int64_t)(zigzag >> 1 ^ (0 - (zigzag & 1)));
    return at + 1 + bytes;
}

static inline const char *decode_value(const char *at, struct value *value) {
    unsigned tag = (uint8_t)*at;
    if (tag >= TAG_SHORT_TEXT) {
        *value = text_value((struct str){at + 1, tag - TAG_SHORT_TEXT});
        return at + 1 + value->length;
    }
    *value = (struct value){.kind = tag >= TAG_INT ? VALUE_INT : (enum value_kind)tag};
    if (tag == VALUE_NULL)
        return at + 1;
    at = decode_int(at + (tag < TAG_INT), &value->number);
    if (value->kind >= VALUE_TEXT)
        *value = bytes_value(value->kind, (struct str){at, (size_t)value->number});
    return at + value->length;
}

static inline size_t record_size_bound(const struct event *event) {
    return sizeof(struct record_header) + (size_t)4 * ENCODED_VALUE_OVERHEAD +
           values_size_bound(event->values, event->type->field_count);
}

/* Returns the record's size. */
static inline size_t record_encode(char *record, const struct event *event) {
    char *at = record + sizeof(struct record_header);
    at = encode_int(at, event->tid + 1);
    at = encode_int(at, event->tgid + 1);
    at = encode_int(at, event->instance);
    for (int i = 0; i < event->type->field_count; i++)
        at = encode_value(at, &event->values[i]);
    struct record_header header = {
        event->ts, (uint32_t)(at - record), event->type->id,
        (uint16_t)((unsigned)(event->cpu + 1) | event->context << CPU_BITS_IN_RECORD)};
    memcpy(record, &header, sizeof header);
    return header.size;
}

/* Fills event->values, whose text then points into the record. */
static inline void record_decode(const char *record, struct event_type *const *types,
                                 struct event *event) {
    struct record_header header = record_header_at(record);
    int64_t tid, tgid, instance;
    const char *at = decode_int(record + sizeof header, &tid);
    at = decode_int(at, &tgid);
    at = decode_int(at, &instance);
    event->type = types[header.type];
    event->ts = header.ts;
    event->cpu = (header.cpu_and_context & ((1 << CPU_BITS_IN_RECORD) - 1)) - 1;
    event->context = (enum context)(header.cpu_and_context >> CPU_BITS_IN_RECORD);
    event->tid = (int32_t)tid - 1;
    event->tgid = (int32_t)tgid - 1;
    event->instance = (int)instance;
    for (int i = 0; i < event->type->field_count; i++)
        at = decode_value(at, &event->values[i]);
}
