#include "input/codec.h"

#include <lzma.h>
#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "util/bounds.h"

enum { ZLIB_OR_GZIP_HEADER = MAX_WBITS + 32 };

/* Each step function starts a frame when `restart` is set, and updates both lengths to what is
 * left. */
struct step {
    struct status *status;
    struct str input;
    char *output;
    size_t room;
    bool restart;
};

static enum codec_result no_memory(struct step *step) {
    fail_memory(step->status);
    return CODEC_DAMAGED;
}

static enum codec_result step_zlib(void **state, struct step *step) {
    z_stream *z = *state;
    if (!z) {
        z = *state = allocate(step->status, sizeof *z);
        if (!z || inflateInit2(z, ZLIB_OR_GZIP_HEADER) != Z_OK)
            return no_memory(step);
    } else if (step->restart) {
        inflateReset(z);
    }
    z->next_in = (const Bytef *)step->input.at;
    z->avail_in = (uInt)step->input.length;
    z->next_out = (Bytef *)step->output;
    z->avail_out = (uInt)step->room;
    int result = inflate(z, Z_NO_FLUSH);
    step->input.length = z->avail_in;
    step->room = z->avail_out;
    if (result == Z_MEM_ERROR)
        return no_memory(step);
    if (result == Z_STREAM_END)
        return CODEC_ENDED;
    return result == Z_OK || result == Z_BUF_ERROR ? CODEC_MORE : CODEC_DAMAGED;
}

static enum codec_result step_zstd(void **state, struct step *step) {
    if (!*state && !(*state = ZSTD_createDCtx()))
        return no_memory(step);
    if (step->restart)
        ZSTD_DCtx_reset(*state, ZSTD_reset_session_only);
    ZSTD_inBuffer in = {step->input.at, step->input.length, 0};
    ZSTD_outBuffer out = {step->output, step->room, 0};
    size_t result = ZSTD_decompressStream(*state, &out, &in);
    step->input.length -= in.pos;
    step->room -= out.pos;
    switch (ZSTD_getErrorCode(result)) {
    case ZSTD_error_no_error:
        return result == 0 ? CODEC_ENDED : CODEC_MORE;
    case ZSTD_error_memory_allocation:
        return no_memory(step);
    case ZSTD_error_frameParameter_windowTooLarge:
        return CODEC_WINDOW_TOO_LARGE;
    default:
        return CODEC_DAMAGED;
    }
}

static enum codec_result step_xz(void **state, struct step *step) {
    if (!*state && !(*state = allocate(step->status, sizeof(lzma_stream))))
        return CODEC_DAMAGED;
    lzma_stream *xz = *state;
    if (step->restart &&
        lzma_stream_decoder(xz, (uint64_t)(MAX_WINDOW_MIB + 1) * MIB, 0) != LZMA_OK)
        return no_memory(step);
    xz->next_in = (const uint8_t *)step->input.at;
    xz->avail_in = step->input.length;
    xz->next_out = (uint8_t *)step->output;
    xz->avail_out = step->room;
    lzma_ret result = lzma_code(xz, LZMA_RUN);
    step->input.length = xz->avail_in;
    step->room = xz->avail_out;
    if (result == LZMA_MEM_ERROR)
        return no_memory(step);
    if (result == LZMA_MEMLIMIT_ERROR)
        return CODEC_WINDOW_TOO_LARGE;
    if (result == LZMA_STREAM_END)
        return CODEC_ENDED;
    return result == LZMA_OK || result == LZMA_BUF_ERROR ? CODEC_MORE : CODEC_DAMAGED;
}

static void release_zlib(void *state) {
    inflateEnd(state);
    free(state);
}

static void release_zstd(void *state) {
    ZSTD_freeDCtx(state);
}

static void release_xz(void *state) {
    lzma_end(state);
    free(state);
}

static const struct {
    enum codec_result (*step)(void **state, struct step *step);
    void (*release)(void *state);
} CODECS[] = {
    [CODEC_ZLIB] = {step_zlib, release_zlib},
    [CODEC_ZSTD] = {step_zstd, release_zstd},
    [CODEC_XZ] = {step_xz, release_xz},
};

enum codec_result decompress_step(struct decompressor *decompressor, enum codec codec,
                                  struct source *source, struct str *input, char *output,
                                  size_t *length) {
    if (decompressor->codec != codec)
        decompressor_release(decompressor);
    decompressor->codec = codec;
    struct step step = {source->status, *input, output, *length, !decompressor->in_frame};
    enum codec_result result = CODECS[codec].step(&decompressor->state, &step);
    decompressor->in_frame = result == CODEC_MORE;
    *input = str_after(*input, input->length - step.input.length);
    *length -= step.room;
    return source_count_expansion(source, *length) ? result : CODEC_DAMAGED;
}

enum codec_result decompress_frame(struct decompressor *decompressor, enum codec codec,
                                   struct source *source, struct str input, buffer *output,
                                   size_t limit) {
    size_t start = output->count;
    decompressor->in_frame = false;
    for (;;) {
        size_t left = limit + 1 - (output->count - start);
        size_t room = left < MIB ? left : MIB;
        if (!ARRAY_RESERVE(source->status, output, room))
            return CODEC_DAMAGED;
        size_t length = room;
        enum codec_result result = decompress_step(decompressor, codec, source, &input,
                                                   output->items + output->count, &length);
        output->count += length;
        if (length == left)
            return CODEC_MORE;
        if (result != CODEC_MORE || length < room)
            return result;
    }
}

void decompressor_release(struct decompressor *decompressor) {
    if (decompressor->state)
        CODECS[decompressor->codec].release(decompressor->state);
    *decompressor = (struct decompressor){0};
}
