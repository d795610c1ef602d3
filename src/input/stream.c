#include "input/stream.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

#include "util/bounds.h"
#include "util/file.h"

enum { READ_AHEAD = 64 * KIB, CANCEL_POLL_MS = 100 };

static size_t pull_file(struct stream *stream, char *target, size_t length) {
    struct source *source = stream->source;
    while (!failed(source->status)) {
        /* A silent pipe must not keep a cancelled import alive. */
        struct pollfd input = {.fd = source->fd, .events = POLLIN};
        if (!source->size && poll(&input, 1, CANCEL_POLL_MS) <= 0)
            continue;
        ssize_t got = read(source->fd, target, length);
        if (got > 0) {
            source->bytes_read += got;
            return (size_t)got;
        }
        if (got == 0) {
            if (source->bytes_read < source->size)
                fail_shrunk(source->status, source->name, source->bytes_read);
            break;
        }
        if (errno != EINTR && errno != EAGAIN)
            fail_errno(source->status, "read", source->name);
    }
    return 0;
}

static void release_file(struct stream *stream) {
    if (stream->source->spool_fd >= 0)
        close(stream->source->spool_fd);
}

struct stream *stream_open(struct source *source, struct status *status, int fd, const char *name,
                           const char *temp_dir) {
    *source = (struct source){.status = status,
                              .name = name,
                              .temp_dir = temp_dir,
                              .fd = fd,
                              .spool_fd = -1,
                              .damage_at = -1};
    if (fstat(fd, &source->info) != 0) {
        fail_errno(status, "read", name);
        return NULL;
    }
    if (S_ISREG(source->info.st_mode) && (source->start = lseek(fd, 0, SEEK_CUR)) >= 0 &&
        source->start < source->info.st_size)
        source->size = source->info.st_size - source->start;
    struct stream *stream = allocate(status, sizeof *stream);
    if (stream)
        *stream = (struct stream){.source = source, .pull = pull_file, .release = release_file};
    return stream;
}

void *stream_add_layer(struct stream *inner, size_t size) {
    struct stream *layer = allocate(inner->source->status, size);
    if (layer)
        *layer = (struct stream){.source = inner->source, .inner = inner};
    else
        stream_close(inner);
    return layer;
}

void stream_close(struct stream *stream) {
    while (stream) {
        struct stream *inner = stream->inner;
        if (stream->release)
            stream->release(stream);
        free(stream->ahead.items);
        free(stream);
        stream = inner;
    }
}

static size_t pull_into(struct stream *stream, buffer *target, size_t length) {
    size_t got = 0;
    if (!stream->ended && !failed(stream->source->status) &&
        ARRAY_RESERVE(stream->source->status, target, length))
        got = stream->pull(stream, target->items + target->count, length);
    target->count += got;
    stream->ended = got == 0;
    return got;
}

static struct str unread(const struct stream *stream) {
    return str_after(buffer_str(&stream->ahead), stream->ahead_used);
}

struct str stream_peek(struct stream *stream, size_t length) {
    if (unread(stream).length < length && !stream->ended) {
        buffer_drop(&stream->ahead, stream->ahead_used);
        stream->ahead_used = 0;
        /* Reading well past the request keeps a sliding peek from moving the same bytes often. */
        size_t surplus = READ_AHEAD + length / 4;
        while (stream->ahead.count < length && !stream->ended) {
            size_t wanted = length - stream->ahead.count + surplus;
            pull_into(stream, &stream->ahead, wanted < MIB ? wanted : MIB);
        }
    }
    return str_first(unread(stream), length);
}

int64_t stream_skip(struct stream *stream, int64_t length) {
    int64_t left = length;
    while (left > 0) {
        size_t step = stream_peek(stream, left < MIB ? (size_t)left : MIB).length;
        if (!step)
            break;
        stream->ahead_used += step;
        stream->offset += (int64_t)step;
        left -= (int64_t)step;
    }
    return length - left;
}

size_t stream_read(struct stream *stream, buffer *target, size_t length) {
    struct str ready = str_first(unread(stream), length);
    if (!buffer_append(stream->source->status, target, ready))
        return 0;
    stream->ahead_used += ready.length;
    size_t done = ready.length;
    while (done < length && !stream->ended)
        done += pull_into(stream, target, length - done < MIB ? length - done : MIB);
    stream->offset += (int64_t)done;
    return done;
}

void stream_damaged(struct stream *stream, const char *wrapper) {
    if (stream->source->damage_at >= 0)
        return;
    stream->source->damage_at = stream->inner->offset;
    stream->source->damaged_wrapper = wrapper;
}

bool source_count_expansion(struct source *source, size_t bytes) {
    int64_t expanded = atomic_fetch_add(&source->bytes_expanded, (int64_t)bytes) + (int64_t)bytes;
    int64_t input = source->size ? source_whole_size(source) : source->bytes_read;
    return expanded <= FREE_DECOMPRESSION_BYTES + input * MAX_DECOMPRESSION_RATIO ||
           fail_limit(source->status, "decompression", MAX_DECOMPRESSION_RATIO,
                      "times the file's size");
}

bool stream_make_seekable(struct stream *stream, struct seekable *file) {
    struct source *source = stream->source;
    if (!stream->inner && source->size) {
        *file = (struct seekable){source, source->fd, source->start, source->size};
        return true;
    }
    source->spool_fd = scratch_file_open(source->status, source->temp_dir);
    *file = (struct seekable){source, source->spool_fd, 0, 0};
    buffer chunk = {0};
    while (stream_read(stream, &chunk, MIB) && !failed(source->status)) {
        scratch_file_write(source->status, file->fd, source->temp_dir, buffer_str(&chunk),
                           file->size);
        file->size += (int64_t)chunk.count;
        chunk.count = 0;
    }
    free(chunk.items);
    return !failed(source->status);
}

size_t seekable_append(const struct seekable *file, buffer *target, int64_t offset,
                       uint64_t length) {
    struct source *source = file->source;
    size_t count =
        offset < 0 || offset >= file->size ? 0 : MIN(length, (uint64_t)(file->size - offset));
    if (!count || !ARRAY_RESERVE(source->status, target, count) ||
        !file_read(source->status, file->fd, source->name, target->items + target->count, count,
                   file->start + offset))
        return 0;
    target->count += count;
    if (file->fd != source->spool_fd)
        source->bytes_read += (int64_t)count;
    return count;
}

struct str seekable_read(const struct seekable *file, buffer *target, int64_t offset,
                         uint64_t length) {
    target->count = 0;
    return seekable_append(file, target, offset, length) ? buffer_str(target) : STR("");
}
