/* trace.dat version 7: sections, which may be compressed, found through a chain of options. */
#include "importers/trace_dat/container.h"

enum { SECTION_HEADER_BYTES = 16, SECTION_COMPRESSED = 1, MOST_SECTIONS = 4096 };

struct section {
    uint16_t id;
    bool compressed;
    int64_t start, end; /* Of its contents. */
};

static bool read_section_header(struct container *container, int64_t offset,
                                struct section *section) {
    struct cursor header = container_read(container, offset, SECTION_HEADER_BYTES);
    section->id = cursor_u16(&header);
    section->compressed = cursor_u16(&header) & SECTION_COMPRESSED;
    cursor_u32(&header);
    uint64_t size = cursor_u64(&header);
    if (header.overrun || size >= TS_LIMIT)
        return false;
    section->start = offset + SECTION_HEADER_BYTES;
    section->end = section->start + (int64_t)size;
    return true;
}

static bool read_section(struct container *container, int64_t offset, uint16_t id, buffer *target) {
    struct section section;
    target->count = 0;
    if (!read_section_header(container, offset, &section) || section.id != id ||
        section.end > container->file.size)
        return false;
    uint64_t size = (uint64_t)(section.end - section.start);
    if (size > MAX_SECTION_BYTES)
        return fail_limit(container->status, "a section", MAX_SECTION_BYTES / MIB, "MiB");
    if (!section.compressed)
        return seekable_read(&container->file, target, section.start, size).length == size;
    struct cursor packed = container_read(container, section.start, size);
    uint32_t packed_size = cursor_u32(&packed), unpacked_size = cursor_u32(&packed);
    if (unpacked_size > MAX_SECTION_BYTES)
        return fail_limit(container->status, "a section", MAX_SECTION_BYTES / MIB,
                          "MiB after decompression");
    return container->codec && ARRAY_RESERVE(container->status, target, unpacked_size + 1) &&
           decompress_frame(&container->decompressor, container->codec, container->file.source,
                            cursor_bytes(&packed, packed_size), target,
                            unpacked_size) == CODEC_ENDED;
}

static bool read_part(struct container *container, int64_t offset, enum tracing_part part) {
    buffer *bytes = &container->parts[part - PART_HEADERS];
    bool whole = read_section(container, offset, part, bytes);
    struct cursor cursor = {whole ? buffer_str(bytes) : STR(""), container->data.big_endian, false};
    tracing_read_part(&cursor, part, &container->data);
    return !cursor.overrun;
}

static void find_part(struct container *container, int64_t offset, enum tracing_part part) {
    if (part == PART_KALLSYMS)
        container->kallsyms_section = offset;
    else if (!container->parts[part - PART_HEADERS].items && !read_part(container, offset, part))
        stats_note(&container->batch->stats, STAT_DAMAGED_RECORDS, at_byte(offset));
}

struct str container_kallsyms(struct container *container) {
    if (container->kallsyms_section &&
        !read_part(container, container->kallsyms_section, PART_KALLSYMS))
        return (struct str){0};
    return container->data.kallsyms.at ? container->data.kallsyms : STR("");
}

static void read_buffer_option(struct container *container, struct cursor option) {
    int64_t offset = (int64_t)cursor_u64(&option);
    int instance = cursor_string(&option).length ? ++container->instances : 0;
    container->has_buffer_option = true;
    char clock[32];
    container_name_clock(clock, cursor_string(&option));
    struct extent extent = {.page_size = cursor_u32(&option), .instance = instance};
    struct section section;
    extent.compressed = read_section_header(container, offset, &section) ? section.compressed
                                                                         : container->codec != 0;
    for (uint32_t count = cursor_u32(&option); count && !failed(container->status); count--) {
        uint32_t cpu = cursor_u32(&option);
        uint64_t start = cursor_u64(&option), size = cursor_u64(&option);
        if (option.overrun) {
            batch_note(container->batch, STAT_DAMAGED_RECORDS);
            return;
        }
        /* A count of chunks comes first. Some writers include it in the size, and some do not. */
        if (extent.compressed && size)
            start += 4;
        extent.cpu = (int32_t)MIN(cpu, INT32_MAX);
        extent.offset = (int64_t)start;
        extent.end = (int64_t)(start + size);
        container_add_extent(container, extent, clock);
    }
}

/* Returns the offset of the next options section, 0 after the last, or -1. */
static int64_t read_options(struct container *container, int64_t offset) {
    if (!read_section(container, offset, OPTION_DONE, &container->options))
        return -1;
    container->batch->place = at_byte(offset);
    struct cursor options = {buffer_str(&container->options), container->data.big_endian, false};
    while (!failed(container->status)) {
        uint16_t id = cursor_u16(&options);
        struct cursor option = cursor_over(&options, cursor_bytes(&options, cursor_u32(&options)));
        if (options.overrun)
            break;
        if (id == OPTION_DONE)
            return (int64_t)cursor_u64(&option);
        if (id == OPTION_BUFFER)
            read_buffer_option(container, option);
        else if (id == OPTION_BUFFER_TEXT)
            fail(container->status, TPIMPORT_BAD_INPUT, LATENCY_REFUSAL);
        else if (id >= PART_HEADERS && id <= PART_CMDLINES)
            find_part(container, (int64_t)cursor_u64(&option), (enum tracing_part)id);
        else
            container_read_option(container, id, option);
    }
    return -1;
}

static int64_t end_of_chunks(struct container *container, int64_t offset) {
    struct cursor header = container_read(container, offset, 4);
    offset += 4;
    for (uint32_t count = cursor_u32(&header); count && offset <= container->file.size; count--) {
        header = container_read(container, offset, 4);
        offset += CHUNK_HEADER_BYTES + (int64_t)cursor_u32(&header);
    }
    return offset;
}

/* One CPU's pages rise in time, so the next CPU's begin where time goes back. */
static int64_t end_of_pages(struct container *container, int64_t offset, int64_t limit) {
    for (uint64_t last_ts = 0; offset < limit; offset += container->data.page_size) {
        struct cursor header = container_read(container, offset, 8);
        uint64_t ts = cursor_u64(&header);
        if (header.overrun)
            return limit;
        if (ts < last_ts)
            break;
        last_ts = ts;
    }
    return offset;
}

static int32_t nth_busy_cpu(const struct container *container, size_t n) {
    return n < container->busy_cpus.count ? container->busy_cpus.items[n] : (int32_t)n;
}

/* The CPUs' data lie in order, each at the start of a page, with empty CPUs left out. */
static void recover_extents(struct container *container, struct section section, size_t *found) {
    int64_t page = container->data.page_size, offset = section.start;
    /* A writer that was stopped never went back to fill in the size. */
    int64_t end = section.end > section.start ? section.end : container->file.size + 1;
    int instance = *found ? ++container->instances : 0;
    while (page && *found < MAX_CPUS &&
           (offset = roundup(offset, page)) < MIN(end, container->file.size)) {
        struct extent extent = {.offset = offset + (section.compressed ? 4 : 0),
                                .page_size = (uint32_t)page,
                                .cpu = nth_busy_cpu(container, (*found)++),
                                .instance = instance,
                                .compressed = section.compressed};
        offset = extent.end = section.compressed ? end_of_chunks(container, offset)
                                                 : end_of_pages(container, offset, end);
        container_add_extent(container, extent, container->option_clock);
    }
}

/* The table of CPUs comes after their data, so a cut file has to be walked from its start. */
static void recover(struct container *container, int64_t offset) {
    size_t found = 0;
    struct section section = {0};
    container->extents.count = 0;
    for (int i = 0; i < MOST_SECTIONS && read_section_header(container, offset, &section); i++) {
        if (section.id == OPTION_BUFFER)
            recover_extents(container, section, &found);
        else if (section.id >= PART_HEADERS && section.id <= PART_CMDLINES)
            find_part(container, offset, (enum tracing_part)section.id);
        if (section.end == section.start)
            break;
        offset = section.end;
    }
    if (!found) {
        container_fail_cut(container, "header");
        return;
    }
    size_t expected =
        container->busy_cpus.count ? container->busy_cpus.count : container->cpu_count;
    for (; section.end > container->file.size && found < MIN(expected, MAX_CPUS); found++)
        batch_lose(container->batch, nth_busy_cpu(container, found), UNKNOWN);
}

static bool pick_codec(struct container *container, struct str name) {
    if (str_equal(name, STR("zstd")))
        container->codec = CODEC_ZSTD;
    else if (str_equal(name, STR("zlib")))
        container->codec = CODEC_ZLIB;
    else if (!str_equal(name, STR("none")))
        return fail(container->status, TPIMPORT_BAD_INPUT,
                    "its compression, %.*s, is not supported; zstd and zlib are",
                    (int)MIN(name.length, 32), name.at);
    return true;
}

/* The last options are followed by a section of strings. We need none of it, but a cut is a cut. */
static bool is_cut_after(struct container *container, int64_t options) {
    struct section section;
    if (!read_section_header(container, options, &section) || section.end == container->file.size)
        return false;
    return !read_section_header(container, section.end, &section) ||
           section.end > container->file.size;
}

void container_open_v7(struct container *container, struct cursor header) {
    const char *start = container->scratch.items;
    struct str codec = cursor_string(&header);
    cursor_string(&header);
    int64_t next = (int64_t)cursor_u64(&header), last = 0, first_section = header.rest.at - start;
    if (header.overrun)
        container_fail_cut(container, "header");
    if (header.overrun || !pick_codec(container, codec))
        return;
    /* Each link leads forwards, or the chain could loop. */
    for (int i = 0; i < MOST_SECTIONS && next > last; i++) {
        last = next;
        next = read_options(container, last);
    }
    if (next == 0 && container->has_buffer_option) {
        if (is_cut_after(container, last))
            stats_note(&container->batch->stats, STAT_TRUNCATED, at_byte(container->file.size));
        return;
    }
    struct section section;
    bool cut = !read_section_header(container, last, &section) || next == 0 ||
               section.end > container->file.size;
    stats_note(&container->batch->stats, cut ? STAT_TRUNCATED : STAT_DAMAGED_RECORDS,
               at_byte(cut ? container->file.size : last));
    recover(container, first_section);
}
