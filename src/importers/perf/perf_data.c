/* perf.data, from perf or simpleperf, as a file, folder or pipe. A piece is whole records. */
#include "importers/format.h"
#include "importers/perf/records.h"
#include "input/codec.h"

/* Records not yet given to a piece. Compressed ones form a second such queue. */
struct queue {
    buffer bytes;
    int64_t offset; /* Of its first byte in the file, or of the record that it was inflated from. */
    bool follows_damage;
};

struct perf_data {
    struct reader reader;
    struct session session;
    bool is_pipe, input_ended, inflating_failed;
    struct seekable file;
    int64_t read_offset;
    int parts_opened;
    struct queue plain, inflated;
    struct decompressor decompressor;
    uint64_t total_loss[MAX_CPUS], reported_loss[MAX_CPUS];
};

struct perf_scratch {
    bool is_inflated;
    struct record_scratch records;
};

static bool recognise(struct str head) {
    static const char *const MAGICS[] = {"PERFILE2", "2ELIFREP", "PERFFILE", NULL};
    return str_starts_any(head, MAGICS);
}

static void open_file(struct reader *reader, struct piece *piece) {
    struct perf_data *perf = (struct perf_data *)reader;
    struct cursor header = {.rest = stream_peek(reader->stream, PIPE_HEADER_BYTES)};
    perf->session.status = reader->status;
    cursor_u64(&header);
    /* Version 1 has one magic number for both byte orders, so we go by the header's small size. */
    perf->session.big_endian = header.big_endian = str_starts(header.rest, STR("\0"));
    perf->is_pipe = cursor_u64(&header) == PIPE_HEADER_BYTES;
    if (perf->is_pipe) {
        perf->plain.offset = stream_skip(reader->stream, PIPE_HEADER_BYTES);
    } else if (stream_make_seekable(reader->stream, &perf->file)) {
        session_read_file(&perf->session, &piece->batch, &perf->file);
        perf->plain.offset = perf->read_offset = perf->session.data_offset;
        if (perf->session.has_parts && !reader->stream->source->folder->part_count)
            fail(reader->status, TPIMPORT_BAD_INPUT,
                 "perf record --threads put the samples of this file in data.0 and on, "
                 "beside it; import the whole folder");
    }
}

static void read_more(struct perf_data *perf, buffer *bytes, size_t length) {
    size_t got;
    if (perf->is_pipe) {
        got = stream_read(perf->reader.stream, bytes, length);
    } else {
        int64_t left = MAX(0, perf->session.data_end - perf->read_offset);
        got = seekable_append(&perf->file, bytes, perf->read_offset, MIN(length, (uint64_t)left));
        perf->read_offset += (int64_t)got;
    }
    perf->input_ended |= got < length;
}

static void inflate_record(struct perf_data *perf, struct batch *batch, struct perf_record record) {
    struct str packed = record.type == RECORD_COMPRESSED2
                            ? cursor_bytes(&record.body, cursor_u64(&record.body))
                            : record.body.rest;
    buffer *bytes = &perf->inflated.bytes;
    /* The records form one zstd stream, so nothing after damage can be inflated. */
    for (size_t length = PIECE_BYTES;
         !perf->inflating_failed && (packed.length || length == PIECE_BYTES);) {
        length = PIECE_BYTES;
        if (bytes->count > MAX_SECTION_BYTES)
            fail_limit(perf->reader.status, "a compressed record", MAX_SECTION_BYTES / MIB,
                       "MiB after decompression");
        if (failed(perf->reader.status) || !ARRAY_RESERVE(perf->reader.status, bytes, length))
            return;
        perf->inflating_failed =
            decompress_step(&perf->decompressor, CODEC_ZSTD, perf->reader.stream->source, &packed,
                            bytes->items + bytes->count, &length) >= CODEC_DAMAGED;
        bytes->count += length;
    }
    perf->inflated.offset = batch->place.number;
    if (perf->inflating_failed)
        batch_note(batch, STAT_DAMAGED_RECORDS);
}

/* perf ends with each event's total of lost samples, most of which LOST records have reported. */
static void count_loss(struct perf_data *perf, struct perf_record record) {
    int32_t cpu = record_trailer(&perf->session, record.body).cpu;
    bool is_total = record.type == RECORD_LOST_SAMPLES;
    if (is_total && record.body.rest.length >= 16) {
        uint64_t id = load_number(str_end(record.body.rest) - 8, 8, record.body.big_endian);
        const struct perf_id *known = map_find(&perf->session.ids, BYTES_OF(id));
        cpu = known ? known->cpu : -1;
    }
    if (!is_total)
        cursor_u64(&record.body);
    if (cpu >= 0)
        (is_total ? perf->total_loss : perf->reported_loss)[cpu] += cursor_u64(&record.body);
}

/* The kernel's own mapping tells where this boot put it. */
static void read_mapping(struct trace *trace, struct perf_record record) {
    cursor_bytes(&record.body, 24);
    uint64_t text_address = cursor_u64(&record.body);
    cursor_bytes(&record.body, record.type == RECORD_MMAP2 ? 32 : 0);
    if (str_equal(cursor_string(&record.body), STR("[kernel.kallsyms]_text")))
        trace->symbols.recorded_text = text_address;
}

static void read_in_order(struct perf_data *perf, struct batch *batch, const struct queue *queue,
                          struct perf_record record) {
    if (record.type == RECORD_LOST || record.type == RECORD_LOST_SAMPLES)
        count_loss(perf, record);
    else if (record.type == RECORD_MMAP || record.type == RECORD_MMAP2)
        read_mapping(batch->trace, record);
    else if (record.type != RECORD_COMPRESSED && record.type != RECORD_COMPRESSED2)
        session_read_record(&perf->session, batch, record.type, record.body);
    else if (queue == &perf->plain)
        inflate_record(perf, batch, record);
}

/* The size of the data that follows a record without being counted in it. */
static uint64_t payload_size(struct perf_record record) {
    if (record.type == RECORD_AUXTRACE)
        return cursor_u64(&record.body);
    bool is_perfs_own = record.type == RECORD_TRACING_DATA && record.size <= 16;
    return is_perfs_own ? cursor_u32(&record.body) : 0;
}

static void take_payload(struct perf_data *perf, struct batch *batch, uint32_t type,
                         uint64_t size) {
    buffer *bytes = &perf->plain.bytes;
    if (type == RECORD_TRACING_DATA) {
        if (size > MAX_SECTION_BYTES) {
            fail_limit(perf->reader.status, "a section", MAX_SECTION_BYTES / MIB, "MiB");
            return;
        }
        read_more(perf, bytes, (size_t)size);
        session_read_tracing_data(&perf->session, batch,
                                  str_first(buffer_str(bytes), (size_t)size));
    }
    while (size && (bytes->count || !perf->input_ended)) {
        if (!bytes->count)
            read_more(perf, bytes, PIECE_BYTES);
        size_t skipped = MIN(size, bytes->count);
        buffer_drop(bytes, skipped);
        perf->plain.offset += (int64_t)skipped;
        size -= skipped;
    }
    if (size)
        stats_note(&batch->stats, STAT_TRUNCATED, at_byte(perf->plain.offset));
}

/* How far it is to a sample that is followed by another record. Sets `found` if there is one. */
static size_t distance_to_sample(struct str bytes, bool big_endian, bool *found) {
    for (size_t i = 0; i < bytes.length; i++) {
        struct perf_record record = {0}, next;
        struct str rest = str_after(bytes, i);
        enum record_result result = record_at(rest, big_endian, &record);
        if (result == RECORD_PARTIAL && i && (!record.type || record.type == RECORD_SAMPLE))
            return i;
        if (result == RECORD_WHOLE && record.type == RECORD_SAMPLE && record.size % 8 == 0 &&
            record_at(str_after(rest, record.size), big_endian, &next) != RECORD_DAMAGED) {
            *found = true;
            return i;
        }
    }
    return bytes.length;
}

/* Moves the queue's whole records into the piece. */
static void take_records(struct perf_data *perf, struct piece *piece, struct queue *queue) {
    struct batch *batch = &piece->batch;
    bool big_endian = perf->session.big_endian, is_plain = queue == &perf->plain;
    if (queue->follows_damage) {
        bool found = false;
        size_t skipped = distance_to_sample(buffer_str(&queue->bytes), big_endian, &found);
        buffer_drop(&queue->bytes, skipped);
        queue->offset += is_plain ? (int64_t)skipped : 0;
        queue->follows_damage = !found;
        batch_lose_everywhere(batch);
        if (!found)
            return;
    }
    buffer records = queue->bytes;
    queue->bytes = piece->bytes;
    piece->bytes = records;
    piece->offset = queue->offset;
    ((struct perf_scratch *)piece->scratch)->is_inflated = !is_plain;

    struct str rest = buffer_str(&records);
    struct perf_record record = {0};
    enum record_result result;
    uint64_t payload = 0;
    while ((result = record_at(rest, big_endian, &record)) == RECORD_WHOLE) {
        int64_t offset = queue->offset + (is_plain ? rest.at - records.items : 0);
        rest = str_after(rest, record.size);
        if (record.type == RECORD_SAMPLE)
            continue;
        batch->place = at_byte(offset);
        if (is_plain && (payload = payload_size(record)))
            break;
        read_in_order(perf, batch, queue, record);
        if (is_plain && perf->inflated.bytes.count >= PIECE_BYTES)
            break;
    }
    piece->bytes.count -= rest.length;
    buffer_append(perf->reader.status, &queue->bytes, rest);
    queue->offset += is_plain ? (int64_t)piece->bytes.count : 0;
    if (payload)
        take_payload(perf, batch, record.type, payload);
    if (result == RECORD_DAMAGED) {
        stats_note(&batch->stats, STAT_DAMAGED_RECORDS, at_byte(queue->offset));
        queue->follows_damage = true;
    }
}

static bool has_work(const struct perf_data *perf, const struct queue *queue) {
    struct perf_record record;
    return queue->follows_damage ? queue->bytes.count >= RECORD_HEADER_BYTES
                                 : record_at(buffer_str(&queue->bytes), perf->session.big_endian,
                                             &record) != RECORD_PARTIAL;
}

static void note_cut(struct perf_data *perf, struct batch *batch) {
    bool cut = perf->plain.bytes.count || perf->inflated.bytes.count ||
               (!perf->is_pipe && perf->read_offset < perf->session.data_end);
    if (cut)
        stats_note(&batch->stats, STAT_TRUNCATED, at_byte(perf->plain.offset));
    if (cut || perf->inflating_failed)
        batch_lose_everywhere(batch);
}

/* Each further file of a folder is bare records, and has a zstd stream of its own. */
static bool open_next_part(struct perf_data *perf, struct batch *batch) {
    struct source *source = perf->reader.stream->source;
    struct stat info;
    if (!perf->session.has_parts || perf->is_pipe ||
        perf->parts_opened == source->folder->part_count ||
        !folder_open_part(source->folder, perf->parts_opened++, &info))
        return false;
    note_cut(perf, batch);
    decompressor_release(&perf->decompressor);
    perf->plain.bytes.count = perf->inflated.bytes.count = 0;
    perf->plain.follows_damage = perf->inflated.follows_damage = false;
    perf->inflating_failed = perf->input_ended = false;
    perf->file = (struct seekable){source, source->folder->part_fd, 0, info.st_size};
    perf->plain.offset = perf->read_offset = 0;
    perf->session.data_end = perf->file.size;
    return true;
}

static bool split(struct reader *reader, struct piece *piece) {
    struct perf_data *perf = (struct perf_data *)reader;
    if (has_work(perf, &perf->inflated) &&
        (!perf->inflated.follows_damage || !has_work(perf, &perf->plain) ||
         perf->inflated.bytes.count >= PIECE_BYTES)) {
        take_records(perf, piece, &perf->inflated);
        return true;
    }
    if (perf->plain.bytes.count < PIECE_BYTES && !perf->input_ended)
        read_more(perf, &perf->plain.bytes, PIECE_BYTES);
    if (!has_work(perf, &perf->plain))
        return open_next_part(perf, &piece->batch);
    take_records(perf, piece, &perf->plain);
    return true;
}

static void decode(struct reader *reader, struct piece *piece) {
    struct perf_data *perf = (struct perf_data *)reader;
    struct perf_scratch *scratch = piece->scratch;
    struct perf_record record;
    memset(scratch->records.recent_ids, 0, sizeof scratch->records.recent_ids);
    piece->batch.place = at_byte(piece->offset);
    for (struct str rest = buffer_str(&piece->bytes);
         record_at(rest, perf->session.big_endian, &record) == RECORD_WHOLE;
         rest = str_after(rest, record.size)) {
        record_decode_any(&perf->session, &scratch->records, &piece->batch, &record);
        piece->batch.place.number += scratch->is_inflated ? 0 : (int64_t)record.size;
    }
}

static void finish(struct reader *reader, struct piece *piece) {
    struct perf_data *perf = (struct perf_data *)reader;
    struct batch *batch = &piece->batch;
    if (!perf->session.attrs.count)
        fail(reader->status, TPIMPORT_BAD_INPUT,
             "this perf.data stream ends before it says what was recorded");
    session_check_formats(&perf->session);
    note_cut(perf, batch);
    for (int cpu = 0; cpu < MAX_CPUS; cpu++) {
        /* A buffer that was still full at the end never got to report its loss. */
        if (perf->total_loss[cpu] > perf->reported_loss[cpu])
            batch_lose(batch, cpu, (int64_t)(perf->total_loss[cpu] - perf->reported_loss[cpu]));
        /* Nor does one that overwrites itself, so each CPU's events reach back a different way. */
        if (perf->session.oldest_kept[cpu])
            batch_lose_until(batch, cpu, perf->session.oldest_kept[cpu]);
    }
}

static void release(struct reader *reader) {
    struct perf_data *perf = (struct perf_data *)reader;
    session_release(&perf->session);
    decompressor_release(&perf->decompressor);
    free(perf->plain.bytes.items);
    free(perf->inflated.bytes.items);
}

const struct format PERF_DATA_FORMAT = {
    .name = "perf.data",
    .recognise = recognise,
    .reader_size = sizeof(struct perf_data),
    .scratch_size = sizeof(struct perf_scratch),
    .open = open_file,
    .split = split,
    .decode = decode,
    .finish = finish,
    .release = release,
};
