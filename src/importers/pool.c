/* Runs a reader on several threads. Each takes the next piece, decodes it and commits it. */
#include "importers/format.h"
#include "merge/sampler.h"

enum { MOST_DECODERS = 8 };

struct pool {
    const struct format *format;
    struct reader *reader;
    pthread_mutex_t input_lock;
    struct turns turns;
    int64_t pieces;
    bool input_ended;
};

struct decoder {
    _Alignas(128) struct pool *pool; /* So that two threads share no cache line. */
    struct piece piece;
    pthread_t thread;
};

static void begin_piece(struct pool *pool, struct piece *piece) {
    piece->bytes.count = 0;
    batch_begin(&piece->batch, pool->pieces++);
}

/* Returns whether another piece may follow. */
static bool decode_next(struct pool *pool, struct piece *piece) {
    struct status *status = pool->reader->status;
    pthread_mutex_lock(&pool->input_lock);
    bool taken = !pool->input_ended && !failed(status);
    if (taken) {
        begin_piece(pool, piece);
        pool->input_ended = !pool->format->split(pool->reader, piece);
    }
    bool more = taken && !pool->input_ended;
    pthread_mutex_unlock(&pool->input_lock);
    if (taken) {
        if (!failed(status))
            pool->format->decode(pool->reader, piece);
        batch_commit(&piece->batch);
    }
    return more;
}

static void *run_decoder(void *context) {
    struct decoder *decoder = context;
    while (decode_next(decoder->pool, &decoder->piece)) {
    }
    return NULL;
}

static void run_alone(struct pool *pool, struct piece *piece,
                      void (*step)(struct reader *, struct piece *)) {
    if (!step || failed(pool->reader->status))
        return;
    begin_piece(pool, piece);
    step(pool->reader, piece);
    batch_commit(&piece->batch);
}

static void report_progress(const struct reader *reader, const struct source *source) {
    const struct tpimport_options *options = reader->trace->options;
    int64_t done = source->bytes_read, size = source_whole_size(source);
    if (options->progress &&
        options->progress(options->context, TPIMPORT_READING,
                          (uint64_t)(size ? MIN(done, size) : done), (uint64_t)size))
        status_cancel(reader->status);
}

static void run_pool(struct pool *pool, struct decoder *decoders, int count) {
    const struct source *source = pool->reader->stream->source;
    run_alone(pool, &decoders[0].piece, pool->format->open);
    /* A thread that cannot start only costs time. */
    int started = 1;
    while (started < count &&
           !pthread_create(&decoders[started].thread, NULL, run_decoder, &decoders[started]))
        started++;
    for (bool more = true; more;) {
        more = decode_next(pool, &decoders[0].piece);
        report_progress(pool->reader, source);
    }
    for (int i = 1; i < started; i++)
        pthread_join(decoders[i].thread, NULL);
    run_alone(pool, &decoders[0].piece, pool->format->finish);
}

void read_events(const struct format *format, struct stream *stream, struct trace *trace,
                 struct spill *spill, int threads) {
    struct status *status = trace->status;
    int count = MIN(threads, MOST_DECODERS);
    struct pool pool = {
        .format = format,
        .reader = allocate(status, format->reader_size),
        .input_lock = PTHREAD_MUTEX_INITIALIZER,
        .turns = {.lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER}};
    if (!pool.reader)
        return;
    *pool.reader = (struct reader){trace, status, stream};
    trace->format_name = format->name;
    struct sampler sampler = {.trace = trace};
    struct decoder decoders[MOST_DECODERS];
    for (int i = 0; i < count; i++)
        decoders[i] = (struct decoder){
            .pool = &pool,
            .piece = {.batch = {.trace = trace,
                                .spill = spill,
                                .turns = &pool.turns,
                                .sampler = trace->options->sample ? &sampler : NULL},
                      .scratch = allocate(status, format->scratch_size)}};
    run_pool(&pool, decoders, count);

    for (int i = 0; i < count; i++) {
        struct piece *piece = &decoders[i].piece;
        if (piece->scratch && format->release_scratch)
            format->release_scratch(piece->scratch);
        free(piece->scratch);
        free(piece->bytes.items);
        batch_release(&piece->batch);
    }
    sampler_release(&sampler);
    format->release(pool.reader);
    free(pool.reader);
}
