#include "importers/perf/session.h"

#include <linux/perf_event.h>

enum {
    FILE_HEADER_BYTES = 104,
    SMALLEST_ATTR = 48,
    SECTION_BYTES = 16,
    ID_ALL_BIT = 18,
    WRITE_BACKWARD_BIT = 27,
    MOST_ATTRS = MAX_EVENT_TYPES,
    MOST_IDS = MAX_STRINGS,

    FEATURE_TRACING_DATA = 1,
    FEATURE_RELEASE = 4,
    FEATURE_ARCH = 6,
    FEATURE_DIRECTORY = 24,
};

static struct perf_id *id_entry(struct session *session, uint64_t id) {
    struct perf_id *entry = map_find(&session->ids, BYTES_OF(id));
    if (!entry && map_count(&session->ids) == MOST_IDS)
        fail_limit(session->status, "the recording", MOST_IDS, "event ids");
    else if (!entry &&
             (entry = map_add(session->status, &session->ids, BYTES_OF(id), sizeof *entry)))
        *entry = (struct perf_id){.attr = SIZE_MAX, .cpu = -1};
    return entry;
}

static bool has_flag(const struct session *session, uint64_t flags, int bit) {
    return flags >> (session->big_endian ? 63 - bit : bit) & 1;
}

/* An attr may be longer than we know. What we need is at its start. */
static void add_attr(struct session *session, struct cursor fields, struct cursor ids) {
    struct attr attr = {.type = cursor_u32(&fields)};
    cursor_u32(&fields);
    attr.config = cursor_u64(&fields);
    cursor_u64(&fields);
    attr.sample_type = cursor_u64(&fields);
    attr.read_format = cursor_u64(&fields);
    uint64_t flags = cursor_u64(&fields);
    attr.ids_on_all_records = has_flag(session, flags, ID_ALL_BIT);
    attr.overwrites = has_flag(session, flags, WRITE_BACKWARD_BIT);
    attr.has_payload = attr.type == PERF_TYPE_TRACEPOINT && attr.sample_type & PERF_SAMPLE_RAW;
    if (session->attrs.count == MOST_ATTRS)
        fail_limit(session->status, "the recording", MOST_ATTRS, "event types");
    if (failed(session->status) || !ARRAY_PUSH(session->status, &session->attrs, attr))
        return;
    for (struct perf_id *id; ids.rest.length >= 8 && (id = id_entry(session, cursor_u64(&ids)));)
        id->attr = session->attrs.count - 1;
}

void session_read_tracing_data(struct session *session, struct batch *batch, struct str bytes) {
    batch_await_turn(batch);
    if (session->tracepoints.by_id ||
        !buffer_append(session->status, &session->tracing_bytes, bytes))
        return;
    struct cursor cursor = {.rest = buffer_str(&session->tracing_bytes)};
    struct tracing_data data = {0};
    if (!tracing_read_start(&cursor, &data)) {
        session->tracing_bytes.count = 0;
        return;
    }
    for (int part = PART_HEADERS; part <= PART_PRINTK_FORMATS; part++)
        tracing_read_part(&cursor, (enum tracing_part)part, &data);
    tracepoints_load(&session->tracepoints, batch, &data, "callchain");
    if (!batch->trace->symbols.by_address.count)
        symbols_add_table(session->status, &batch->trace->symbols, data.kallsyms);
    ARRAY_FOR_EACH (attr, &session->attrs)
        if (attr->has_payload)
            tracepoints_declare(&session->tracepoints, attr->config);
}

static void read_feature(struct session *session, struct batch *batch, uint64_t feature,
                         struct cursor body) {
    struct machine *machine = batch->machine;
    if (feature == FEATURE_TRACING_DATA)
        session_read_tracing_data(session, batch, body.rest);
    if (feature == FEATURE_DIRECTORY)
        session->has_parts = cursor_u64(&body) != 0;
    cursor_u32(&body);
    struct str text = str_in_field(body.rest.at, body.rest.length);
    if (feature == FEATURE_RELEASE)
        str_store(machine->release, sizeof machine->release, text);
    else if (feature == FEATURE_ARCH)
        str_store(machine->arch, sizeof machine->arch, text);
}

/* Reads the bytes that an offset and a size point to, or as many as the file has. */
static struct cursor read_section(struct session *session, const struct seekable *file,
                                  struct cursor *section, buffer *bytes) {
    uint64_t offset = cursor_u64(section), size = cursor_u64(section);
    struct cursor cursor = {
        seekable_read(file, bytes, (int64_t)offset, MIN(size, MAX_SECTION_BYTES)),
        session->big_endian, false};
    if (size > MAX_SECTION_BYTES && cursor.rest.length == MAX_SECTION_BYTES)
        fail_limit(session->status, "a section", MAX_SECTION_BYTES / MIB, "MiB");
    cursor.overrun = section->overrun || cursor.rest.length < size;
    return cursor;
}

static void read_attrs(struct session *session, const struct seekable *file, struct cursor *header,
                       uint64_t entry_size) {
    buffer table_bytes = {0}, id_bytes = {0};
    struct cursor table = read_section(session, file, header, &table_bytes);
    int64_t ids_read = 0;
    while (entry_size >= SMALLEST_ATTR + SECTION_BYTES && table.rest.length >= entry_size &&
           ids_read <= file->size && !failed(session->status)) {
        struct cursor fields =
            cursor_over(&table, cursor_bytes(&table, entry_size - SECTION_BYTES));
        add_attr(session, fields, read_section(session, file, &table, &id_bytes));
        ids_read += (int64_t)id_bytes.count;
    }
    free(table_bytes.items);
    free(id_bytes.items);
}

static void read_features(struct session *session, struct batch *batch, const struct seekable *file,
                          struct cursor *header) {
    uint64_t features = cursor_u64(header);
    int count = __builtin_popcountll(features);
    for (int word = 1; word < 4; word++)
        count += __builtin_popcountll(cursor_u64(header));
    buffer table_bytes = {0}, bytes = {0};
    struct cursor table = {
        seekable_read(file, &table_bytes, session->data_end, (uint64_t)count * SECTION_BYTES),
        session->big_endian, false};
    bool cut = false;
    for (uint64_t feature = 0; count && !failed(session->status); feature++) {
        if (feature < 64 && !(features >> feature & 1))
            continue;
        count--;
        struct cursor section = cursor_over(&table, cursor_bytes(&table, SECTION_BYTES)),
                      place = section;
        uint64_t offset = cursor_u64(&place), size = cursor_u64(&place);
        bool whole = !place.overrun && offset <= (uint64_t)file->size &&
                     size <= (uint64_t)file->size - offset;
        cut |= !whole;
        if (feature == FEATURE_TRACING_DATA ||
            (whole && (feature <= FEATURE_ARCH || feature == FEATURE_DIRECTORY)))
            read_feature(session, batch, feature, read_section(session, file, &section, &bytes));
    }
    if (cut)
        stats_note(&batch->stats, STAT_TRUNCATED, at_byte(file->size));
    free(table_bytes.items);
    free(bytes.items);
}

void session_read_file(struct session *session, struct batch *batch, const struct seekable *file) {
    buffer bytes = {0};
    struct cursor header = {seekable_read(file, &bytes, 0, FILE_HEADER_BYTES), session->big_endian,
                            false};
    cursor_bytes(&header, PIPE_HEADER_BYTES);
    read_attrs(session, file, &header, cursor_u64(&header));
    uint64_t offset = cursor_u64(&header), size = cursor_u64(&header);
    cursor_bytes(&header, SECTION_BYTES);
    if (header.overrun || !session->attrs.count || offset >= TS_LIMIT || size >= TS_LIMIT)
        fail(session->status, TPIMPORT_BAD_INPUT,
             "this perf.data file of %lld bytes is cut or damaged in its header",
             (long long)file->size);
    session->data_offset = (int64_t)offset;
    /* perf fills in the size when it exits. Without one, the samples run to the end. */
    session->data_end = size ? (int64_t)(offset + size) : file->size;
    if (!failed(session->status))
        read_features(session, batch, file, &header);
    free(bytes.items);
}

void session_check_formats(struct session *session) {
    ARRAY_FOR_EACH (attr, &session->attrs)
        if (attr->has_payload && !session->tracepoints.highest_id)
            fail(session->status, TPIMPORT_BAD_INPUT,
                 "the event formats are missing, so no sample can be decoded: perf writes them "
                 "last, and this file is cut short, or perf was killed");
}

static void read_id_index(struct session *session, struct cursor body) {
    for (uint64_t count = cursor_u64(&body); count && body.rest.length >= 32; count--) {
        struct perf_id *id = id_entry(session, cursor_u64(&body));
        cursor_u64(&body);
        uint64_t cpu = cursor_u64(&body);
        cursor_u64(&body);
        if (id && cpu < MAX_CPUS)
            id->cpu = (int32_t)cpu;
    }
}

static void read_event_ids(struct session *session, struct cursor body) {
    for (uint64_t count = cursor_u64(&body); count && body.rest.length >= 16; count--) {
        uint64_t attr = cursor_u64(&body);
        struct perf_id *id = id_entry(session, cursor_u64(&body));
        if (id)
            id->attr = (size_t)attr;
    }
}

static void read_attr_record(struct session *session, struct cursor body) {
    struct cursor start = body;
    cursor_u32(&start);
    struct cursor fields = cursor_over(&body, cursor_bytes(&body, cursor_u32(&start)));
    if (fields.rest.length >= SMALLEST_ATTR)
        add_attr(session, fields, body);
}

static void read_whole_record(struct session *session, struct batch *batch, uint32_t type,
                              struct cursor body) {
    switch (type) {
    case RECORD_ATTR:
        read_attr_record(session, body);
        break;
    case RECORD_FEATURE: {
        uint64_t feature = cursor_u64(&body);
        read_feature(session, batch, feature, body);
        break;
    }
    case RECORD_ID_INDEX:
        read_id_index(session, body);
        break;
    case RECORD_TRACING_DATA:
    case RECORD_SIMPLEPERF_TRACING_DATA:
        session_read_tracing_data(session, batch, cursor_bytes(&body, cursor_u32(&body)));
        break;
    case RECORD_SIMPLEPERF_SYMBOLS:
        if (!batch->trace->symbols.by_address.count)
            symbols_add_table(session->status, &batch->trace->symbols,
                              cursor_bytes(&body, cursor_u32(&body)));
        break;
    case RECORD_SIMPLEPERF_EVENT_IDS:
        read_event_ids(session, body);
        break;
    default:
        break;
    }
}

void session_read_record(struct session *session, struct batch *batch, uint32_t type,
                         struct cursor body) {
    if (type != RECORD_ATTR && type != RECORD_TRACING_DATA && type != RECORD_ID_INDEX &&
        type != RECORD_FEATURE && type < RECORD_SIMPLEPERF_SYMBOLS)
        return;
    batch_await_turn(batch);
    if (type == RECORD_SIMPLEPERF_PART) {
        if (buffer_append(session->status, &session->parts, body.rest) &&
            session->parts.count > MAX_SECTION_BYTES)
            fail_limit(session->status, "a record", MAX_SECTION_BYTES / MIB, "MiB");
        return;
    }
    if (type == RECORD_SIMPLEPERF_PARTS_END) {
        body = cursor_over(&body, buffer_str(&session->parts));
        type = cursor_u32(&body);
        cursor_u32(&body);
        session->parts.count = 0;
    }
    read_whole_record(session, batch, type, body);
}

void session_release(struct session *session) {
    free(session->attrs.items);
    free(session->tracing_bytes.items);
    free(session->parts.items);
    map_clear(&session->ids);
    tracepoints_release(&session->tracepoints);
}
