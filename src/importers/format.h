/*
 * What a reader implements. Its work has two parts: `split` cuts the input into pieces, on one
 * thread at a time and in file order, and `decode` turns a piece into events, on many at once.
 * Either may add to the piece's batch. To add a format, write these and list it in formats.c.
 */
#pragma once

#include "input/stream.h"
#include "merge/batch.h"

enum { PIECE_BYTES = 512 * KIB };

struct piece {
    struct batch batch;
    buffer bytes;   /* Empty when `split` gets it. */
    int64_t offset; /* For the reader to set: where the bytes came from. */
    void *scratch;  /* The thread's own. It starts zeroed, and lasts from piece to piece. */
};

/* A reader's state starts with this, and is otherwise zeroed. */
struct reader {
    struct trace *trace;
    struct status *status;
    struct stream *stream;
};

struct format {
    const char *name;
    bool (*recognise)(struct str head);
    size_t reader_size, scratch_size;
    /* Optional. Reads the headers, before any `split`. */
    void (*open)(struct reader *reader, struct piece *piece);
    /* Returns whether another piece follows this one. */
    bool (*split)(struct reader *reader, struct piece *piece);
    void (*decode)(struct reader *reader, struct piece *piece);
    /* Optional. Runs after the last `decode`, unless something failed. */
    void (*finish)(struct reader *reader, struct piece *piece);
    void (*release_scratch)(void *scratch); /* Optional. */
    void (*release)(struct reader *reader);
};

extern const struct format PERFETTO_FORMAT, TRACE_DAT_FORMAT, PERF_DATA_FORMAT, TEXT_FORMAT;

/* Whether the start of a file shows it to be a trace that we read. */
bool is_trace(struct str head);
/* Returns NULL, with the reason as the failure, for what we do not read. */
const struct format *format_of(struct stream *stream);

/* Runs a reader over the stream on up to `threads` threads, filling the trace and the spill. */
void read_events(const struct format *format, struct stream *stream, struct trace *trace,
                 struct spill *spill, int threads);
