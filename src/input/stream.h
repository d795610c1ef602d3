/*
 * Bytes read once, front to back, with look-ahead. A stream is a file, or a layer that unwraps
 * another stream. A short read means the end, or a failure in the status.
 */
#pragma once

#include "input/folder.h"
#include "util/array.h"

/* What all the layers over one file share. */
struct source {
    struct status *status;
    const char *name;
    const char *temp_dir;
    int fd;
    struct stat info;
    struct folder *folder; /* Set for a trace, though few are in one. */
    int64_t start;         /* The descriptor's offset when we got it. */
    int64_t size;          /* From there on; 0 where it is unknown, as for a pipe. */
    int spool_fd;          /* An unwrapped copy, for formats that seek; or -1. */
    int64_t damage_at;     /* Where a wrapper was cut or damaged; or -1. */
    const char *damaged_wrapper;
    _Atomic int64_t bytes_read;
    _Atomic int64_t bytes_expanded;
};

struct stream {
    struct source *source;
    struct stream *inner;
    /* Gives up to `length` bytes, or 0 at the end. */
    size_t (*pull)(struct stream *stream, char *target, size_t length);
    void (*release)(struct stream *stream);
    buffer ahead;
    size_t ahead_used;
    int64_t offset; /* Of the next byte that a reader gets. */
    bool ended;
};

/* A stream's bytes, for random access. */
struct seekable {
    struct source *source;
    int fd;
    int64_t start, size;
};

/* The descriptor stays the caller's. Returns the file's own stream, or NULL on failure. */
struct stream *stream_open(struct source *source, struct status *status, int fd, const char *name,
                           const char *temp_dir);
/* Allocates a layer of `size` bytes that begins with a stream. On failure it closes `inner`. */
void *stream_add_layer(struct stream *inner, size_t size);
void stream_close(struct stream *stream);

/* Shows the next bytes, valid until the next peek or read. */
struct str stream_peek(struct stream *stream, size_t length);
/* Returns how many bytes there were to skip. */
int64_t stream_skip(struct stream *stream, int64_t length);
/* Appends to the buffer, and returns how many bytes. */
size_t stream_read(struct stream *stream, buffer *target, size_t length);

/* Notes that a wrapper's data breaks off here. */
void stream_damaged(struct stream *stream, const char *wrapper);
/* Counts decompressed bytes, and fails when they are out of all proportion to the file. */
bool source_count_expansion(struct source *source, size_t bytes);

/* The size of a trace with the other files of its folder; 0 where it is unknown. */
static inline int64_t source_whole_size(const struct source *source) {
    return source->size + (source->folder ? source->folder->parts_size : 0);
}

/* For a stream not yet read from. Copies it to a scratch file unless it is a plain file. */
bool stream_make_seekable(struct stream *stream, struct seekable *file);
/* Appends the range, or the part of it that the file has, and returns how many bytes. */
size_t seekable_append(const struct seekable *file, buffer *target, int64_t offset,
                       uint64_t length);
/* The same in place of the buffer's contents. */
struct str seekable_read(const struct seekable *file, buffer *target, int64_t offset,
                         uint64_t length);
