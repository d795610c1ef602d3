/* Where one tracepoint's fields lie, from its format file by way of libtraceevent. */
#pragma once

#include "events/event_types.h"

enum field_encoding {
    ENCODED_UNSIGNED,
    ENCODED_SIGNED,
    ENCODED_DEVICE,
    ENCODED_TEXT,
    ENCODED_BYTES,
    ENCODED_TEXT_POINTER, /* Into the kernel; the table of printk formats may have the text. */
    ENCODED_STACK
};

enum field_extent {
    EXTENT_FIXED,
    EXTENT_TO_END,   /* To the end of the record. */
    EXTENT_LOCATED,  /* The field holds an offset in the record, and a length. */
    EXTENT_RELATIVE, /* The same, with the offset counted from the field's end. */
};

struct field_layout {
    uint32_t offset, size;
    enum field_encoding encoding;
    enum field_extent extent;
};

struct layout {
    const struct event_type *type;
    uint32_t fixed_size;                         /* A record that is shorter is damaged. */
    struct field_layout pid, flags, stack_depth; /* Of size 0 where the format has none. */
    int field_count;
    struct field_layout fields[];
};

/*
 * Returns memory to free; or NULL if the format is unusable, or on failure. `extra_field` is
 * NULL, or the name of one more field for the type, which the caller fills.
 */
struct layout *layout_parse(struct event_types *types, struct str format, int long_size,
                            const char *extra_field);
