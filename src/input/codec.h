/* zlib, gzip, zstd and xz behind one interface, for wrappers and for data inside a trace. */
#pragma once

#include "input/stream.h"

enum codec { CODEC_NONE, CODEC_ZLIB, CODEC_ZSTD, CODEC_XZ };

enum codec_result {
    CODEC_MORE,  /* The input is used up or the output is full. */
    CODEC_ENDED, /* A frame is complete. Another may follow. */
    CODEC_DAMAGED,
    CODEC_WINDOW_TOO_LARGE
};

/* Starts zeroed, and can be used again and again with one codec. */
struct decompressor {
    enum codec codec;
    void *state;
    bool in_frame;
};

/* Consumes input and writes at most `*length` bytes; sets `*length` to how many. */
enum codec_result decompress_step(struct decompressor *decompressor, enum codec codec,
                                  struct source *source, struct str *input, char *output,
                                  size_t *length);
/* Appends the output of one frame, stopping with CODEC_MORE once it is longer than `limit`. */
enum codec_result decompress_frame(struct decompressor *decompressor, enum codec codec,
                                   struct source *source, struct str input, buffer *output,
                                   size_t limit);
void decompressor_release(struct decompressor *decompressor);
