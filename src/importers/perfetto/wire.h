/* Unpacking with protobuf-c into memory that is dropped all at once. */
#pragma once

#include <protobuf-c/protobuf-c.h>

#include "util/array.h"

struct arena {
    struct status *status;
    ARRAY(char *) blocks;
    char *free_at;
    size_t free_bytes, total_bytes;
};

/* Returns NULL for damaged bytes, and on failure. The message lasts until arena_reset. */
void *arena_unpack(struct arena *arena, const ProtobufCMessageDescriptor *type, struct str bytes);
void arena_reset(struct arena *arena);
void arena_release(struct arena *arena);

static inline struct str binary_str(ProtobufCBinaryData data) {
    return (struct str){data.len ? (const char *)data.data : "", data.len};
}

static inline bool take_varint(struct str *bytes, uint64_t *number) {
    *number = 0;
    for (size_t i = 0; i < bytes->length && i < 10; i++) {
        *number |= (uint64_t)(bytes->at[i] & 0x7f) << 7 * i;
        if (!(bytes->at[i] & 0x80)) {
            *bytes = str_after(*bytes, i + 1);
            return true;
        }
    }
    return false;
}

/* The bytes of a field that the schema lacks, without the length that may lead them. */
static inline struct str unknown_field_bytes(const ProtobufCMessageUnknownField *field) {
    struct str bytes = {(const char *)field->data, field->len};
    uint64_t length;
    if (field->wire_type == PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED)
        take_varint(&bytes, &length);
    return bytes;
}
