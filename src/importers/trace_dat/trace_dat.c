/* trace-cmd's trace.dat. A piece is some of one CPU's pages, or of its compressed chunks. */
#include "importers/format.h"
#include "importers/trace_dat/page.h"

enum { PACKED_BYTES_PER_PIECE = PIECE_BYTES / 4 };

struct trace_dat {
    struct reader reader;
    struct container container;
    struct tracepoints tracepoints;
    size_t page_header_bytes;
    size_t next_extent;
    int64_t extent_used;
};

struct dat_scratch {
    const struct extent *extent;
    size_t length;     /* Of pages that `decode` is to read. */
    bool ends_in_loss; /* The CPU's data breaks off after this piece. */
    struct decompressor decompressor;
    buffer pages;
    struct tracepoint_scratch tracepoint;
};

static bool recognise(struct str head) {
    return str_starts(head, TRACING_MAGIC);
}

static void add_saved_names(struct batch *batch, struct str cmdlines) {
    while (cmdlines.length) {
        struct str line = str_take_until(&cmdlines, '\n');
        int64_t tid;
        if (str_take_decimal(&line, &tid) && str_take(&line, STR(" ")) &&
            !str_equal(line, STR("<...>")))
            batch_add_name(batch, 0, valid_tid(tid), -1, line);
    }
}

static void open_file(struct reader *reader, struct piece *piece) {
    struct trace_dat *dat = (struct trace_dat *)reader;
    const struct tracing_data *data = &dat->container.data;
    container_open(&dat->container, reader->stream, &piece->batch);
    if (!failed(reader->status) && !data->event_formats.length && !data->ftrace_formats.length)
        container_fail_cut(&dat->container, "event formats");
    if (failed(reader->status))
        return;
    tracepoints_load(&dat->tracepoints, &piece->batch, data, NULL);
    int64_t header_bytes = tracing_page_field(data, " data;", "offset:");
    dat->page_header_bytes =
        (size_t)(header_bytes >= 12 && header_bytes <= 32 ? header_bytes
                                                          : 8 + dat->tracepoints.long_size);
    add_saved_names(&piece->batch, data->cmdlines);
}

/* The size of the chunk that starts here, with its header; or 0 if none can. */
static size_t chunk_size(const struct container *container, const struct extent *extent,
                         struct str bytes, int64_t offset) {
    struct cursor header = {bytes, container->data.big_endian, false};
    uint32_t packed = cursor_u32(&header), unpacked = cursor_u32(&header);
    bool has_magic = container->codec == CODEC_ZSTD
                         ? str_starts(header.rest, STR("\x28\xb5\x2f\xfd"))
                         : str_starts(header.rest, STR("\x78"));
    bool fits = packed && packed <= MAX_SECTION_BYTES &&
                packed <= extent->end - offset - CHUNK_HEADER_BYTES;
    return has_magic && fits && unpacked && unpacked % extent->page_size == 0
               ? CHUNK_HEADER_BYTES + (size_t)packed
               : 0;
}

/* Reads whole chunks into the piece, or skips damage. Returns how many bytes it has dealt with. */
static int64_t split_chunks(struct trace_dat *dat, struct piece *piece, int64_t end) {
    struct dat_scratch *scratch = piece->scratch;
    const struct container *container = &dat->container;
    int64_t left = end - piece->offset;
    struct str bytes = seekable_read(&container->file, &piece->bytes, piece->offset,
                                     (uint64_t)MIN(left, PACKED_BYTES_PER_PIECE));
    size_t used = 0, size;
    while ((size = chunk_size(container, scratch->extent, str_after(bytes, used),
                              piece->offset + (int64_t)used)) &&
           used + size <= bytes.length)
        used += size;
    if (!used && size)
        used = seekable_read(&container->file, &piece->bytes, piece->offset, size).length;
    piece->bytes.count = used;
    if (used || left < 2 * CHUNK_HEADER_BYTES)
        return used ? (int64_t)used : left;

    batch_note(&piece->batch, STAT_DAMAGED_RECORDS);
    scratch->ends_in_loss = true;
    size_t reach = (int64_t)bytes.length == left ? bytes.length : bytes.length / 2;
    for (used = 1; used < reach; used++)
        if (chunk_size(container, scratch->extent, str_after(bytes, used),
                       piece->offset + (int64_t)used))
            break;
    return (int64_t)used;
}

static bool split(struct reader *reader, struct piece *piece) {
    struct trace_dat *dat = (struct trace_dat *)reader;
    struct dat_scratch *scratch = piece->scratch;
    const struct container *container = &dat->container;
    scratch->extent = NULL;
    if (dat->next_extent == container->extents.count)
        return false;
    const struct extent *extent = scratch->extent = &container->extents.items[dat->next_extent];
    int64_t end = MIN(extent->end, container->file.size), used = 0;
    piece->offset = extent->offset + dat->extent_used;
    piece->batch.place = at_byte(piece->offset);
    scratch->ends_in_loss = false;
    scratch->length = 0;
    if (piece->offset < end && extent->compressed) {
        used = split_chunks(dat, piece, end);
    } else if (piece->offset < end) {
        used = MIN(end - piece->offset, (int64_t)roundup(PIECE_BYTES, extent->page_size));
        scratch->length = (size_t)used;
    }
    dat->extent_used += used;
    if (piece->offset + used >= end) {
        /* The size of compressed data may count four bytes that are not there. */
        if (extent->end - container->file.size > (extent->compressed ? 4 : 0)) {
            stats_note(&piece->batch.stats, STAT_TRUNCATED, at_byte(container->file.size));
            scratch->ends_in_loss = true;
        }
        dat->next_extent++;
        dat->extent_used = 0;
    }
    return true;
}

static void read_pages(const struct page_reader *reader, struct str pages, bool in_file) {
    for (; pages.length; pages = str_after(pages, reader->extent->page_size)) {
        page_read(reader, str_first(pages, reader->extent->page_size));
        if (in_file)
            reader->batch->place.number += reader->extent->page_size;
    }
}

static void read_chunks(struct trace_dat *dat, struct piece *piece,
                        const struct page_reader *reader) {
    struct dat_scratch *scratch = piece->scratch;
    struct cursor chunks = {buffer_str(&piece->bytes), dat->container.data.big_endian, false};
    while (chunks.rest.length && !failed(dat->reader.status)) {
        piece->batch.place = at_byte(piece->offset + (chunks.rest.at - piece->bytes.items));
        uint32_t packed_size = cursor_u32(&chunks), size = cursor_u32(&chunks);
        bool is_cut = packed_size > chunks.rest.length;
        struct str packed = cursor_bytes(&chunks, MIN(packed_size, chunks.rest.length));
        scratch->pages.count = 0;
        enum codec_result result = decompress_frame(&scratch->decompressor, dat->container.codec,
                                                    dat->container.file.source, packed,
                                                    &scratch->pages, MIN(size, MAX_SECTION_BYTES));
        if (scratch->pages.count > MAX_SECTION_BYTES) {
            fail_limit(dat->reader.status, "a chunk", MAX_SECTION_BYTES / MIB,
                       "MiB after decompression");
        } else if (result == (is_cut ? CODEC_MORE : CODEC_ENDED)) {
            read_pages(reader, buffer_str(&scratch->pages), false);
        } else {
            batch_note(&piece->batch, STAT_DAMAGED_RECORDS);
            batch_lose(&piece->batch, reader->extent->cpu, UNKNOWN);
        }
    }
}

static void decode(struct reader *reader, struct piece *piece) {
    struct trace_dat *dat = (struct trace_dat *)reader;
    struct dat_scratch *scratch = piece->scratch;
    if (!scratch->extent)
        return;
    struct page_reader pages = {&dat->tracepoints, &scratch->tracepoint, &dat->container.clock,
                                scratch->extent,   &piece->batch,        dat->page_header_bytes};
    if (scratch->extent->compressed)
        read_chunks(dat, piece, &pages);
    else
        read_pages(
            &pages,
            seekable_read(&dat->container.file, &piece->bytes, piece->offset, scratch->length),
            true);
    if (scratch->ends_in_loss)
        batch_lose(&piece->batch, scratch->extent->cpu, UNKNOWN);
}

static bool holds_addresses(const struct event_types *types) {
    for (size_t id = 0; id < types->count; id++) {
        const struct event_type *type = types->by_id[id];
        for (int i = 0; i < type->field_count; i++)
            if (type->fields[i].role == ROLE_CODE_ADDRESS || type->slot[FIELD_LOCK])
                return true;
    }
    return false;
}

static void finish(struct reader *reader, struct piece *piece) {
    struct container *container = &((struct trace_dat *)reader)->container;
    struct symbols *symbols = &reader->trace->symbols;
    if (symbols->by_address.count || !holds_addresses(&reader->trace->types))
        return;
    struct str kallsyms = container_kallsyms(container);
    if (!kallsyms.at)
        stats_note(&piece->batch.stats, STAT_DAMAGED_RECORDS, at_byte(container->kallsyms_section));
    symbols_add_table(reader->status, symbols, kallsyms);
}

static void release_scratch(void *memory) {
    struct dat_scratch *scratch = memory;
    decompressor_release(&scratch->decompressor);
    free(scratch->pages.items);
}

static void release(struct reader *reader) {
    container_release(&((struct trace_dat *)reader)->container);
    tracepoints_release(&((struct trace_dat *)reader)->tracepoints);
}

const struct format TRACE_DAT_FORMAT = {
    .name = "trace.dat",
    .recognise = recognise,
    .reader_size = sizeof(struct trace_dat),
    .scratch_size = sizeof(struct dat_scratch),
    .open = open_file,
    .split = split,
    .decode = decode,
    .finish = finish,
    .release_scratch = release_scratch,
    .release = release,
};
