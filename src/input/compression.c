/* A compressed stream of one or more frames. What precedes a cut or damage is kept. */
#include "input/wrappers.h"
#include "util/bounds.h"

struct compression {
    struct stream stream;
    struct decompressor decompressor;
    enum codec codec;
    const char *name;
    bool stopped;
};

/* Tapes, block devices and adb leave zeros or a line end after the last frame. */
static struct str skip_padding(struct stream *inner) {
    for (;;) {
        struct str input = stream_peek(inner, 64 * KIB);
        size_t padding = 0;
        while (padding < input.length && (!input.at[padding] || is_blank(input.at[padding])))
            padding++;
        if (!padding)
            return input;
        stream_skip(inner, (int64_t)padding);
    }
}

static size_t pull(struct stream *stream, char *target, size_t room) {
    struct compression *layer = (struct compression *)stream;
    size_t length = 0;
    while (!length && !layer->stopped) {
        bool in_frame = layer->decompressor.in_frame;
        struct str input =
            in_frame ? stream_peek(stream->inner, 64 * KIB) : skip_padding(stream->inner);
        size_t offered = input.length;
        if (!offered && !in_frame)
            break;
        length = room;
        enum codec_result result = decompress_step(&layer->decompressor, layer->codec,
                                                   stream->source, &input, target, &length);
        stream_skip(stream->inner, (int64_t)(offered - input.length));
        bool stuck = result == CODEC_MORE && !length && input.length == offered;
        if (result == CODEC_WINDOW_TOO_LARGE)
            fail_limit(stream->source->status, "the decompression window", MAX_WINDOW_MIB, "MiB");
        if (result >= CODEC_DAMAGED || stuck) {
            stream_damaged(stream, layer->name);
            layer->stopped = true;
        }
    }
    return length;
}

static void release(struct stream *stream) {
    decompressor_release(&((struct compression *)stream)->decompressor);
}

struct stream *compression_layer(struct stream *inner, enum codec codec, const char *name) {
    struct compression *layer = stream_add_layer(inner, sizeof *layer);
    if (!layer)
        return NULL;
    layer->stream.pull = pull;
    layer->stream.release = release;
    layer->codec = codec;
    layer->name = name;
    return &layer->stream;
}
