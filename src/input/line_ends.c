/* Turns another line end back into LF: an editor's CR, or the CRs that adb adds even to binary. */
#include "input/wrappers.h"

struct line_ends {
    struct stream stream;
    struct str line_end;
};

static size_t pull(struct stream *stream, char *target, size_t room) {
    struct str line_end = ((struct line_ends *)stream)->line_end;
    struct str input = stream_peek(stream->inner, room + line_end.length), rest = input;
    size_t length = 0;
    for (; rest.length && input.length - rest.length < room; length++) {
        if (str_take(&rest, line_end)) {
            target[length] = '\n';
        } else {
            target[length] = *rest.at;
            rest = str_after(rest, 1);
        }
    }
    stream_skip(stream->inner, (int64_t)(input.length - rest.length));
    return length;
}

struct stream *line_ends_layer(struct stream *inner, struct str line_end) {
    struct line_ends *layer = stream_add_layer(inner, sizeof *layer);
    if (!layer)
        return NULL;
    layer->stream.pull = pull;
    layer->line_end = line_end;
    return &layer->stream;
}
