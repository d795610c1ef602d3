/*
 * What traces travel in. Each layer takes over the stream that it wraps; on failure it has closed
 * that stream and returns NULL.
 */
#pragma once

#include "input/codec.h"

/* How many bytes a recogniser is shown. */
enum { HEAD_BYTES = 512 * 1024 };

typedef bool (*recogniser)(struct str head);

/* Takes off every wrapper. `is_wanted` picks the member of an archive. */
struct stream *unwrap(struct stream *stream, recogniser is_wanted);
bool is_wrapper(struct str head);

struct stream *compression_layer(struct stream *inner, enum codec codec, const char *name);
struct stream *archive_layer(struct stream *inner, recogniser is_wanted);
struct stream *utf16_layer(struct stream *inner);
/* `line_end` has to outlive the layer. */
struct stream *line_ends_layer(struct stream *inner, struct str line_end);
bool is_html(struct str head);
struct stream *html_layer(struct stream *inner);
