/* The packets of a Perfetto file, one by one: inflated, and picked up again after damage. */
#pragma once

#include "importers/perfetto/wire.h"
#include "input/codec.h"
#include "trace.pb-c.h"

enum packet_result { PACKET_READ, PACKET_DAMAGED, PACKETS_CUT, PACKETS_ENDED };

struct packets {
    struct stream *stream;
    struct arena arena;
    struct decompressor decompressor;
    buffer inflated;
    struct str inflated_rest;
    enum packet_result after_inflated;
    int64_t search_budget;
    int64_t offset; /* Of the last packet or damage, in the file. */
};

/* The packet is valid until the next call. */
enum packet_result packets_next(struct packets *packets, const Pb__Packet **packet);
void packets_release(struct packets *packets);
