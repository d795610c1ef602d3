/* Recognises wrappers by their content. */
#include "input/wrappers.h"

#include "util/bounds.h"

enum wrapper { BARE, GZIP, ZLIB, ZSTD, XZ, ARCHIVE, UTF16, HTML, CR_LINE_ENDS };
enum { TAR_MAGIC_OFFSET = 257, ATRACE_PREAMBLE_BYTES = 256 };

static bool is_zlib(struct str head) {
    static const char *const HEADERS[] = {"\x78\x01", "\x78\x9c", "\x78\xda", NULL};
    return str_starts_any(head, HEADERS);
}

/* zstd's parallel and seekable forms open with a frame that decoders skip. */
static bool is_zstd(struct str head) {
    return str_starts(head, STR("\x28\xb5\x2f\xfd")) ||
           (head.length && (*head.at & 0xf0) == 0x50 &&
            str_starts(str_after(head, 1), STR("\x2a\x4d\x18")));
}

/* `atrace -z` writes a line or two of text before its zlib stream. */
static size_t atrace_preamble(struct str head) {
    const char *mark = str_find(str_first(head, ATRACE_PREAMBLE_BYTES), STR("TRACE:"));
    if (!mark || !(mark == head.at || str_starts(head, STR("capturing trace"))))
        return 0;
    struct str data = str_trim_start(str_after(head, (size_t)(mark - head.at) + strlen("TRACE:")));
    return is_zlib(data) ? head.length - data.length : 0;
}

static enum wrapper wrapper_of(struct str head) {
    if (str_starts(head, STR("\x1f\x8b\x08")))
        return GZIP;
    if (is_zlib(head) || atrace_preamble(head))
        return ZLIB;
    if (is_zstd(head))
        return ZSTD;
    if (str_starts(head, STR("\xfd"
                             "7zXZ\0")))
        return XZ;
    struct str tar_magic = str_after(head, TAR_MAGIC_OFFSET);
    if (str_starts(head, STR("PK\3\4")) || str_starts(tar_magic, STR("ustar\0")) ||
        str_starts(tar_magic, STR("ustar  \0")))
        return ARCHIVE;
    if (str_starts(head, STR("\xff\xfe")) || str_starts(head, STR("\xfe\xff")))
        return UTF16;
    if (is_html(head))
        return HTML;
    return str_find(head, STR("\r")) && !str_find(head, STR("\n")) && !str_find(head, STR("\0"))
               ? CR_LINE_ENDS
               : BARE;
}

bool is_wrapper(struct str head) {
    enum wrapper wrapper = wrapper_of(head);
    return wrapper != BARE && wrapper != CR_LINE_ENDS;
}

/* What adb's terminal did to the preamble's last line end, it did to each such byte after it. */
static struct stream *skip_atrace_preamble(struct stream *stream) {
    struct str preamble = stream_peek(stream, KIB), line_end = STR("\r\r\n");
    preamble.length = atrace_preamble(preamble);
    while (line_end.length && !str_ends(preamble, line_end))
        line_end = str_after(line_end, 1);
    stream_skip(stream, (int64_t)preamble.length);
    return line_end.length > 1 ? line_ends_layer(stream, line_end) : stream;
}

static struct stream *add_layer(struct stream *stream, enum wrapper wrapper, recogniser is_wanted) {
    switch (wrapper) {
    case GZIP:
        return compression_layer(stream, CODEC_ZLIB, "gzip");
    case ZLIB:
        stream = skip_atrace_preamble(stream);
        return stream ? compression_layer(stream, CODEC_ZLIB, "zlib") : NULL;
    case ZSTD:
        return compression_layer(stream, CODEC_ZSTD, "zstd");
    case XZ:
        return compression_layer(stream, CODEC_XZ, "xz");
    case ARCHIVE:
        return archive_layer(stream, is_wanted);
    case UTF16:
        return utf16_layer(stream);
    case CR_LINE_ENDS:
        return line_ends_layer(stream, STR("\r"));
    default:
        return html_layer(stream);
    }
}

struct stream *unwrap(struct stream *stream, recogniser is_wanted) {
    for (int depth = 0; stream; depth++) {
        if (str_starts(stream_peek(stream, 3), STR("\xef\xbb\xbf")))
            stream_skip(stream, 3);
        enum wrapper wrapper = wrapper_of(stream_peek(stream, KIB));
        struct status *status = stream->source->status;
        if (wrapper != BARE && depth == MAX_WRAPPERS)
            fail_limit(status, "the nesting", MAX_WRAPPERS, "wrappers");
        if (failed(status)) {
            stream_close(stream);
            return NULL;
        }
        if (wrapper == BARE)
            break;
        stream = add_layer(stream, wrapper, is_wanted);
    }
    return stream;
}
