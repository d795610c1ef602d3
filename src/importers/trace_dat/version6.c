/* trace.dat version 6: one long header, with no size of its own, and then each CPU's pages. */
#include "importers/trace_dat/container.h"

enum { TAG_BYTES = 10, CPU_ENTRY_BYTES = 16, LONGEST_CLOCK_LIST = KIB };

struct header {
    struct cursor options;
    struct cursor rest; /* From the tag that follows the options. */
    uint32_t cpu_count;
};

static struct cursor skip_options(struct cursor *cursor) {
    if (!str_starts(cursor->rest, STR("options  \0")))
        return cursor_over(cursor, STR(""));
    cursor_bytes(cursor, TAG_BYTES);
    struct cursor options = *cursor;
    while (cursor_u16(cursor) != OPTION_DONE)
        cursor_bytes(cursor, cursor_u32(cursor));
    return options;
}

static bool parse_header(struct container *container, struct cursor cursor, struct header *header) {
    tracing_read_start(&cursor, &container->data);
    for (int part = PART_HEADERS; part <= PART_CMDLINES; part++)
        tracing_read_part(&cursor, (enum tracing_part)part, &container->data);
    header->cpu_count = cursor_u32(&cursor);
    header->options = skip_options(&cursor);
    header->rest = cursor;
    cursor_bytes(&cursor, TAG_BYTES);
    return !cursor.overrun;
}

/* Reads a buffer's table of CPUs, and the clock that may follow it. */
static bool read_buffer(struct container *container, int64_t offset, int instance) {
    uint32_t cpus = container->cpu_count;
    struct cursor cursor =
        container_read(container, offset,
                       2 * TAG_BYTES + (uint64_t)cpus * CPU_ENTRY_BYTES + 8 * LONGEST_CLOCK_LIST);
    skip_options(&cursor);
    struct str tag = cursor_bytes(&cursor, TAG_BYTES);
    if (str_equal(tag, STR("latency  \0")))
        return fail(container->status, TPIMPORT_BAD_INPUT, LATENCY_REFUSAL);
    struct cursor table = cursor_over(&cursor, cursor_items(&cursor, cpus, CPU_ENTRY_BYTES));
    if (!str_equal(tag, STR("flyrecord\0")) || cursor.overrun)
        return false;
    char clock[32];
    memcpy(clock, container->option_clock, sizeof clock);
    uint64_t length = cursor_u64(&cursor);
    struct str list = cursor_bytes(&cursor, length);
    if (length < LONGEST_CLOCK_LIST && str_find(list, STR("[")))
        container_name_clock(clock, list);
    for (uint32_t cpu = 0; cpu < cpus; cpu++) {
        uint64_t start = cursor_u64(&table), size = cursor_u64(&table);
        container_add_extent(container,
                             (struct extent){(int64_t)start, (int64_t)(start + size),
                                             container->data.page_size, (int32_t)cpu, instance,
                                             false},
                             clock);
    }
    return true;
}

static void read_options(struct container *container, struct cursor options, bool buffers) {
    for (uint16_t id; (id = cursor_u16(&options)) != OPTION_DONE && !failed(container->status);) {
        struct cursor option = cursor_over(&options, cursor_bytes(&options, cursor_u32(&options)));
        if (!buffers) {
            container_read_option(container, id, option);
        } else if (id == OPTION_BUFFER) {
            int64_t offset = (int64_t)cursor_u64(&option);
            container->batch->place = at_byte(MIN(offset, container->file.size));
            if (!read_buffer(container, offset, ++container->instances))
                batch_note(container->batch,
                           offset < container->file.size ? STAT_DAMAGED_RECORDS : STAT_TRUNCATED);
        }
    }
}

void container_open_v6(struct container *container) {
    struct header header;
    buffer *bytes = &container->parts[0];
    for (size_t length = MIB;; length *= 4) {
        struct cursor cursor = {.rest = seekable_read(&container->file, bytes, 0, length)};
        if (parse_header(container, cursor, &header))
            break;
        if (bytes->count < length)
            container_fail_cut(container, "header");
        else if (length >= MAX_SECTION_BYTES)
            fail_limit(container->status, "the header", MAX_SECTION_BYTES / MIB, "MiB");
        if (failed(container->status))
            return;
    }
    container->cpu_count = header.cpu_count;
    read_options(container, header.options, false);
    if (container->cpu_count > MAX_CPUS)
        fail_limit(container->status, "the trace", MAX_CPUS, "CPUs");
    else if (!read_buffer(container, header.rest.rest.at - bytes->items, 0))
        container_fail_cut(container, "table of CPUs");
    read_options(container, header.options, true);
}
