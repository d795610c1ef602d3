#include "importers/format.h"
#include "input/wrappers.h"

/* Formats with a magic number come first. */
static const struct format *const FORMATS[] = {&TRACE_DAT_FORMAT, &PERF_DATA_FORMAT,
                                               &PERFETTO_FORMAT, &TEXT_FORMAT};

#define MAGIC(literal)                                                                             \
    { literal, sizeof(literal) - 1 }
static const struct {
    struct str magic;
    const char *what;
} UNREAD_FORMATS[] = {
    {MAGIC("SQLite format 3\0"), "an SQLite database, not a trace; the trace comes first and the "
                                 "database second"},
    {MAGIC("SIMPLEPERF"), "a simpleperf report; import the perf.data that it came from"},
    {MAGIC("\x10\x00\x04\x46\x78\x54\x16\x00"), "a Fuchsia trace, which is not supported"},
    {MAGIC("\xc1\x1f\xfc\xc1"), "an LTTng (CTF) trace, which is not supported"},
    {MAGIC("\x57\x1d\xd1\x75"), "the metadata of an LTTng (CTF) trace, which is not supported"},
    {MAGIC("BZh"), "compressed with bzip2, which is not supported; unpack it first"},
    {MAGIC("\x04\x22\x4d\x18"), "compressed with LZ4, which is not supported; unpack it first"},
    {MAGIC("7z\xbc\xaf\x27\x1c"), "a 7-Zip archive, which is not supported; unpack it first"},
    {MAGIC("\x7f"
           "ELF"),
     "a program, not a trace"},
    {MAGIC("version https://git-lfs"), "a Git LFS pointer, not the trace that it stands for"},
};

static const struct format *recognise(struct str head) {
    for (size_t i = 0; i < COUNT_OF(FORMATS); i++)
        if (FORMATS[i]->recognise(head))
            return FORMATS[i];
    return NULL;
}

static bool is_json(struct str head) {
    head = str_trim_start(head);
    if (str_take(&head, STR("[")))
        head = str_trim_start(head);
    return str_take(&head, STR("{")) && str_starts(str_trim_start(head), STR("\""));
}

/* It has no magic number, but its first record follows a 72-byte header of the buffer. */
static bool is_etw(struct str head) {
    struct str record = str_after(head, 72);
    return (str_starts(record, STR("\x02\x00\x02\xc0")) ||
            str_starts(record, STR("\x02\x00\x01\xc0"))) &&
           *head.at == 0;
}

static const char *unread_format(struct str head) {
    for (size_t i = 0; i < COUNT_OF(UNREAD_FORMATS); i++)
        if (str_starts(head, UNREAD_FORMATS[i].magic))
            return UNREAD_FORMATS[i].what;
    if (is_json(head))
        return "JSON, such as a Chrome JSON trace, which is not supported";
    return is_etw(head) ? "a Windows ETW trace, which is not supported" : NULL;
}

bool is_trace(struct str head) {
    return !unread_format(head) && recognise(head);
}

const struct format *format_of(struct stream *stream) {
    struct source *source = stream->source;
    struct str head = stream_peek(stream, HEAD_BYTES);
    const char *unread = unread_format(head);
    const struct format *format = unread ? NULL : recognise(head);
    if (format)
        return format;
    if (source->damage_at >= 0 && !unread)
        fail(source->status, TPIMPORT_BAD_INPUT,
             "its %s data is cut or damaged at byte %lld, before any event",
             source->damaged_wrapper, (long long)source->damage_at);
    else if (!head.length)
        fail(source->status, TPIMPORT_BAD_INPUT, "the file is empty");
    else if (unread)
        fail(source->status, TPIMPORT_BAD_INPUT, "this is %s", unread);
    /* Text can open with any amount of chatter, so only reading all of it can tell. */
    else if (head.length == HEAD_BYTES && !memchr(head.at, 0, head.length))
        return &TEXT_FORMAT;
    else
        fail(source->status, TPIMPORT_BAD_INPUT,
             "not a trace: it is not Perfetto protobuf, trace.dat or perf.data, and no line in it "
             "is an event of ftrace or perf script");
    return NULL;
}
