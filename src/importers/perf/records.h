/* The records of a perf.data file that the kernel wrote: samples, switches, names, losses. */
#pragma once

#include "importers/perf/session.h"

struct perf_record {
    uint32_t type;
    uint16_t misc;
    size_t size;
    struct cursor body;
};

enum record_result { RECORD_WHOLE, RECORD_PARTIAL, RECORD_DAMAGED };

static inline enum record_result record_at(struct str bytes, bool big_endian,
                                           struct perf_record *record) {
    if (bytes.length < RECORD_HEADER_BYTES)
        return RECORD_PARTIAL;
    uint32_t type = record->type = (uint32_t)load_number(bytes.at, 4, big_endian);
    record->size = load_number(bytes.at + 6, 2, big_endian);
    bool known = (type >= 1 && type <= RECORD_LAST_OF_KERNEL) ||
                 (type >= RECORD_ATTR && type <= RECORD_LAST_OF_PERF) ||
                 (type >= RECORD_SIMPLEPERF_SYMBOLS && type <= RECORD_LAST_OF_SIMPLEPERF);
    if (!known || record->size < RECORD_HEADER_BYTES)
        return RECORD_DAMAGED;
    if (record->size > bytes.length)
        return RECORD_PARTIAL;
    record->misc = (uint16_t)load_number(bytes.at + 4, 2, big_endian);
    record->body = (struct cursor){
        {bytes.at + RECORD_HEADER_BYTES, record->size - RECORD_HEADER_BYTES}, big_endian, false};
    return RECORD_WHOLE;
}

struct recent_id {
    uint64_t id;
    const struct attr *attr;
};

struct record_scratch {
    struct recent_id recent_ids[256]; /* To be cleared for each piece, as attrs can move. */
    const struct event_type *plain_sample_type;
    struct tracepoint_scratch tracepoint;
    uint64_t callchain[MAX_STACK_FRAMES];
};

/* The time, CPU and thread that close every record but a sample, as an event with no type. */
struct event record_trailer(const struct session *session, struct cursor body);
void record_decode_any(struct session *session, struct record_scratch *scratch, struct batch *batch,
                       const struct perf_record *record);
