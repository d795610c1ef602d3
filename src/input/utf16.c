/* Text that PowerShell saved as UTF-16, with a byte-order mark. */
#include <errno.h>
#include <iconv.h>

#include "input/wrappers.h"
#include "util/bounds.h"

struct utf16 {
    struct stream stream;
    iconv_t converter;
    char converted[48 * KIB];
    struct str ready;
};

static void convert_more(struct utf16 *layer) {
    struct stream *inner = layer->stream.inner;
    struct str input = stream_peek(inner, 32 * KIB);
    char *from = (char *)input.at, *to = layer->converted;
    size_t left = input.length, room = sizeof layer->converted;
    if (left)
        iconv(layer->converter, &from, &left, &to, &room);
    stream_skip(inner, (int64_t)(input.length - left));
    if (left && left == input.length) {
        stream_damaged(&layer->stream, "UTF-16");
        stream_skip(inner, 2);
    }
    layer->ready = str_between(layer->converted, to);
}

static size_t pull(struct stream *stream, char *target, size_t room) {
    struct utf16 *layer = (struct utf16 *)stream;
    while (!layer->ready.length && stream_peek(stream->inner, 1).length)
        convert_more(layer);
    struct str text = str_first(layer->ready, room);
    if (text.length)
        memcpy(target, text.at, text.length);
    layer->ready = str_after(layer->ready, text.length);
    return text.length;
}

static void release(struct stream *stream) {
    iconv_close(((struct utf16 *)stream)->converter);
}

struct stream *utf16_layer(struct stream *inner) {
    struct utf16 *layer = stream_add_layer(inner, sizeof *layer);
    if (!layer)
        return NULL;
    layer->converter = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)layer->converter == -1) {
        fail_errno(inner->source->status, "convert UTF-16 in", inner->source->name);
        stream_close(&layer->stream);
        return NULL;
    }
    layer->stream.pull = pull;
    layer->stream.release = release;
    return &layer->stream;
}
