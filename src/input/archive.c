/* The one trace in a zip or tar archive. Other members, such as notes, are passed over. */
#include <archive.h>
#include <archive_entry.h>

#include "input/wrappers.h"
#include "util/bounds.h"

struct member_reader {
    struct stream stream;
    struct archive *archive;
    recogniser is_wanted;
    size_t lent; /* Bytes of the inner stream that libarchive is still reading. */
    buffer head; /* The start of the current member. */
    size_t head_used;
    bool member_ended, damaged;
    char name[256];
};

static la_ssize_t lend_bytes(struct archive *archive, void *context, const void **bytes) {
    (void)archive;
    struct member_reader *layer = context;
    stream_skip(layer->stream.inner, (int64_t)layer->lent);
    struct str next = stream_peek(layer->stream.inner, 64 * KIB);
    layer->lent = next.length;
    *bytes = next.at;
    return (la_ssize_t)next.length;
}

static void note_damage(struct member_reader *layer) {
    stream_damaged(&layer->stream, "archive");
    layer->damaged = true;
}

/* Reads in small steps, because a call that meets damage returns none of its bytes. */
static size_t read_member(struct member_reader *layer, char *target, size_t room) {
    if (layer->member_ended)
        return 0;
    la_ssize_t got = archive_read_data(layer->archive, target, room < 4 * KIB ? room : 4 * KIB);
    if (got < 0)
        note_damage(layer);
    layer->member_ended = got <= 0 || !source_count_expansion(layer->stream.source, (size_t)got);
    return layer->member_ended ? 0 : (size_t)got;
}

/* Moves to the next member that could be a trace, and returns its name. */
static const char *next_trace(struct member_reader *layer) {
    struct status *status = layer->stream.source->status;
    while (!layer->damaged && !failed(status)) {
        struct archive_entry *entry;
        int result = archive_read_next_header(layer->archive, &entry);
        if (result == ARCHIVE_EOF)
            break;
        if (result != ARCHIVE_OK && result != ARCHIVE_WARN) {
            note_damage(layer);
            break;
        }
        if (archive_entry_is_encrypted(entry)) {
            fail(status, TPIMPORT_BAD_INPUT, "the archive is encrypted; unpack it first");
            break;
        }
        buffer *head = &layer->head;
        head->count = layer->head_used = 0;
        layer->member_ended = !ARRAY_RESERVE(status, head, HEAD_BYTES);
        while (head->count < HEAD_BYTES && !layer->member_ended)
            head->count += read_member(layer, head->items + head->count, HEAD_BYTES - head->count);
        if (is_wrapper(buffer_str(head)) || layer->is_wanted(buffer_str(head))) {
            const char *name = archive_entry_pathname(entry);
            return name ? name : "?";
        }
        /* Through read_member, so that the decompression limit holds for these too. */
        while (read_member(layer, head->items, HEAD_BYTES) && !failed(status)) {
        }
    }
    return NULL;
}

static size_t pull(struct stream *stream, char *target, size_t room) {
    struct member_reader *layer = (struct member_reader *)stream;
    struct str head = str_first(str_after(buffer_str(&layer->head), layer->head_used), room);
    if (head.length) {
        memcpy(target, head.at, head.length);
        layer->head_used += head.length;
        return head.length;
    }
    size_t length = read_member(layer, target, room);
    const char *other = length ? NULL : next_trace(layer);
    if (other)
        fail(stream->source->status, TPIMPORT_BAD_INPUT,
             "the archive holds both %s and %.200s; unpack it and import one", layer->name, other);
    return length;
}

static void release(struct stream *stream) {
    struct member_reader *layer = (struct member_reader *)stream;
    archive_read_free(layer->archive);
    free(layer->head.items);
}

struct stream *archive_layer(struct stream *inner, recogniser is_wanted) {
    struct member_reader *layer = stream_add_layer(inner, sizeof *layer);
    if (!layer)
        return NULL;
    struct status *status = layer->stream.source->status;
    layer->stream.pull = pull;
    layer->stream.release = release;
    layer->is_wanted = is_wanted;
    layer->archive = archive_read_new();
    if (!layer->archive || archive_read_support_format_zip_streamable(layer->archive) ||
        archive_read_support_format_tar(layer->archive))
        fail_memory(status);
    else if (archive_read_open(layer->archive, layer, NULL, lend_bytes, NULL) != ARCHIVE_OK)
        note_damage(layer);
    const char *name = next_trace(layer);
    if (name) {
        str_store(layer->name, sizeof layer->name, str_of(name));
        return &layer->stream;
    }
    if (layer->damaged)
        fail(status, TPIMPORT_BAD_INPUT, "the archive is cut or damaged at byte %lld",
             (long long)layer->stream.source->damage_at);
    fail(status, TPIMPORT_BAD_INPUT, "the archive holds no trace");
    stream_close(&layer->stream);
    return NULL;
}
