/* Decodes the bundles of ftrace events that the packet reader has set aside. */
#pragma once

#include "importers/format.h"
#include "importers/perfetto/payload.h"

/* In a piece, each bundle's bytes follow one of these. */
struct bundle_entry {
    int64_t offset;
    int64_t clock_offset; /* Add it to get boot time. */
    uint32_t length;
    uint32_t symbol_generation;
    bool follows_dropped_packet;
};

struct bundle_decoder {
    struct arena arena;
    struct payload_decoder payload;
    const struct event_type *switch_type, *waking_type;
};

void decode_bundles(struct reader *reader, struct piece *piece);
void bundle_decoder_release(void *decoder);
