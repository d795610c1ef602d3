#include "importers/trace_dat/page.h"

/* An entry's first word holds a 5-bit type, which is a length in words if it is below these. */
enum { TYPE_LONG_EVENT = 0, TYPE_PADDING = 29, TYPE_TIME_EXTEND = 30, TYPE_TIME_STAMP = 31 };
enum { TYPE_BITS = 5, DELTA_BITS = 27, STAMP_BITS = 59 };

#define LOW_BITS(count) ((UINT64_C(1) << (count)) - 1)
#define COMMIT_LENGTH LOW_BITS(27)
#define COMMIT_COUNT_STORED (UINT64_C(1) << 30)
#define COMMIT_EVENTS_MISSED (UINT64_C(1) << 31)

static void add_event(const struct page_reader *reader, uint64_t ts, struct str record) {
    struct event event = {.cpu = reader->extent->cpu,
                          .tgid = -1,
                          .instance = reader->extent->instance,
                          .ts = dat_clock_convert(reader->clock, reader->extent->cpu, ts)};
    if (tracepoints_decode(reader->tracepoints, reader->scratch, reader->batch, record, &event))
        batch_add(reader->batch, &event);
}

/* Returns false if an entry runs past the data. */
static bool read_entries(const struct page_reader *reader, uint64_t ts, struct cursor entries) {
    while (entries.rest.length) {
        uint32_t word = cursor_u32(&entries);
        uint32_t type = entries.big_endian ? word >> DELTA_BITS : word & LOW_BITS(TYPE_BITS);
        uint64_t delta = entries.big_endian ? word & LOW_BITS(DELTA_BITS) : word >> TYPE_BITS;
        if (type == TYPE_PADDING && !delta)
            return true;
        uint64_t length = (uint64_t)type * 4;
        if (type == TYPE_LONG_EVENT || type == TYPE_PADDING) {
            length = roundup((uint64_t)(cursor_u32(&entries) - 4), 4);
        } else if (type > TYPE_PADDING) {
            delta |= (uint64_t)cursor_u32(&entries) << DELTA_BITS;
            length = 0;
        }
        struct str record = cursor_bytes(&entries, length);
        if (entries.overrun)
            return false;
        ts = type == TYPE_TIME_STAMP ? (ts & ~LOW_BITS(STAMP_BITS)) | delta : ts + delta;
        if (type < TYPE_PADDING)
            add_event(reader, ts, record);
    }
    return true;
}

void page_read(const struct page_reader *reader, struct str page) {
    const struct extent *extent = reader->extent;
    size_t long_size = (size_t)reader->tracepoints->long_size;
    struct cursor header = {page, reader->tracepoints->big_endian, false};
    uint64_t ts = cursor_u64(&header), commit = cursor_number(&header, long_size);
    size_t length = commit & COMMIT_LENGTH;
    struct str data = str_after(page, reader->data_offset);
    bool is_whole = page.length == extent->page_size;
    if (header.overrun)
        return;
    if (commit & COMMIT_EVENTS_MISSED && (!is_whole || length <= data.length)) {
        struct cursor count = cursor_over(&header, str_after(data, length));
        uint64_t missed = cursor_number(&count, long_size);
        batch_lose(reader->batch, extent->cpu,
                   commit & COMMIT_COUNT_STORED && !count.overrun ? (int64_t)missed : UNKNOWN);
    }
    /* Zeros where a page should be are a hole in the file, not a page with no events. */
    bool is_damaged = is_whole && (length > data.length || (!ts && !length));
    if (is_damaged ||
        (!read_entries(reader, ts, cursor_over(&header, str_first(data, length))) && is_whole)) {
        batch_note(reader->batch, STAT_DAMAGED_RECORDS);
        batch_lose(reader->batch, extent->cpu, UNKNOWN);
    }
}
