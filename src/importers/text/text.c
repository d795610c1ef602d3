/* Traces as text: the kernel's own, systrace and atrace, trace-cmd report, and perf script. */
#include "importers/format.h"
#include "importers/text/body.h"
#include "importers/text/notes.h"

enum { RECENT_NAMES = 256 };

struct text {
    struct reader reader;
    buffer carried; /* Lines read with one piece that belong to the next. */
    atomic_bool has_header, has_bare_counter, has_untimed_switch;
};

struct text_scratch {
    struct body_parser parser;
    enum listing listing;
    struct {
        int32_t tid;
        struct str comm;
    } recent[RECENT_NAMES];
};

static bool recognise(struct str head) {
    /* An archive or a core dump may hold such lines, but not at its start. */
    if (!head.length || memchr(head.at, 0, MIN(head.length, 16)))
        return false;
    while (head.length) {
        struct str text = str_take_until(&head, '\n');
        struct line line;
        if (note_opens_trace(text) || line_parse(str_trim_end(text), &line))
            return true;
    }
    return false;
}

/* Where the last event's line starts, so that a stack stays with its event. 0 if there is none. */
static size_t last_event_start(struct str bytes) {
    const char *end = memrchr(bytes.at, '\n', bytes.length);
    while (end) {
        const char *before = memrchr(bytes.at, '\n', (size_t)(end - bytes.at));
        struct line line;
        if (before && line_parse(str_trim_end(str_between(before + 1, end)), &line))
            return (size_t)(before + 1 - bytes.at);
        end = before;
    }
    return 0;
}

static bool split(struct reader *reader, struct piece *piece) {
    buffer *carried = &((struct text *)reader)->carried, *bytes = &piece->bytes;
    buffer_append(reader->status, bytes, buffer_str(carried));
    carried->count = 0;
    size_t cut = 0;
    while (!cut) {
        if (stream_read(reader->stream, bytes, PIECE_BYTES) < PIECE_BYTES)
            return false;
        cut = last_event_start(buffer_str(bytes));
        if (!cut && bytes->count > MAX_LINE_BYTES) {
            const char *end = memrchr(bytes->items, '\n', bytes->count);
            if (!end) {
                batch_await_turn(&piece->batch);
                return fail(reader->status, TPIMPORT_LIMIT,
                            "line %lld is past the limit of %d MiB for a line",
                            (long long)reader->trace->lines + 1, MAX_LINE_BYTES / MIB);
            }
            cut = (size_t)(end + 1 - bytes->items);
        }
    }
    buffer_append(reader->status, carried, str_after(buffer_str(bytes), cut));
    bytes->count = cut;
    return true;
}

static void add_name_once(struct text_scratch *scratch, struct batch *batch,
                          const struct line *line) {
    if (line->tid <= 0 || !line->comm.length)
        return;
    __typeof__(*scratch->recent) *recent = &scratch->recent[line->tid % RECENT_NAMES];
    if (recent->tid == line->tid && str_equal(recent->comm, line->comm))
        return;
    recent->tid = line->tid;
    recent->comm = line->comm;
    batch_add_name(batch, line->ts, line->tid, -1, line->comm);
}

/* Old systrace pages end with a marker that the viewer needs, at time zero. */
static bool is_dummy(const struct line *line) {
    return line->ts == 0 && str_equal(line->comm, STR("dummy"));
}

static void decode_event(struct piece *piece, const struct line *line, bool has_line_end,
                         struct str *following) {
    struct text_scratch *scratch = piece->scratch;
    struct batch *batch = &piece->batch;
    struct event event = {.ts = line->ts,
                          .cpu = line->cpu,
                          .tid = line->tid,
                          .tgid = line->tgid,
                          .context = line->context,
                          .instance = line->instance};
    enum body_result result = body_parse(&scratch->parser, line, following, &batch->lines, &event);
    /* A last line may just lack its line end. It was cut if it does not read like the others. */
    if (!has_line_end && result != BODY_EVENT) {
        batch_note(batch, STAT_TRUNCATED);
    } else if (result == BODY_NOT_AN_EVENT) {
        batch_note(batch, STAT_UNPARSED_LINES);
    } else {
        if (event.type->class != CLASS_SWITCH)
            add_name_once(scratch, batch, line);
        batch_add(batch, &event);
    }
}

static void decode(struct reader *reader, struct piece *piece) {
    struct text *text = (struct text *)reader;
    struct text_scratch *scratch = piece->scratch;
    struct batch *batch = &piece->batch;
    scratch->parser.types = &reader->trace->types;
    scratch->parser.piece = batch->number + 1;
    scratch->listing = NO_LISTING;
    memset(scratch->recent, 0, sizeof scratch->recent);
    for (struct str rest = buffer_str(&piece->bytes); rest.length && !failed(reader->status);) {
        size_t available = rest.length;
        struct str bytes = str_take_until(&rest, '\n');
        bool has_line_end = bytes.length < available;
        bytes = str_trim_end(bytes);
        batch->place = at_line(++batch->lines);
        struct line line;
        if (str_starts(bytes, STR("# ")) || !line_parse(bytes, &line)) {
            if (note_opens_trace(bytes))
                text->has_header = true;
            if (note_read(batch, bytes, &scratch->listing))
                continue;
            batch_note(batch, has_line_end ? STAT_UNPARSED_LINES : STAT_TRUNCATED);
            if (str_find(bytes, STR("sched_switch: ")))
                text->has_untimed_switch = true;
        } else if (line.has_bare_counter) {
            text->has_bare_counter = true;
            batch_note(batch, STAT_UNPARSED_LINES);
        } else if (!is_dummy(&line) && !note_read_perf_record(batch, &line)) {
            scratch->listing = NO_LISTING;
            decode_event(piece, &line, has_line_end, &rest);
        }
    }
}

static void finish(struct reader *reader, struct piece *piece) {
    (void)piece;
    const struct text *text = (struct text *)reader;
    if (reader->trace->event_count)
        return;
    if (text->has_bare_counter)
        fail(reader->status, TPIMPORT_BAD_INPUT,
             "its timestamps are a bare counter (trace_clock counter, uptime or x86-tsc), not "
             "time; record with a clock such as local, mono or boot");
    else if (text->has_untimed_switch)
        fail(reader->status, TPIMPORT_BAD_INPUT,
             "its events have no column of time in seconds; set the trace option context-info "
             "(and funcgraph-abstime for function_graph), and clear verbose");
    else if (!text->has_header)
        fail(reader->status, TPIMPORT_BAD_INPUT,
             "not a trace: no line in it is an event of ftrace or perf script");
}

static void release_scratch(void *scratch) {
    body_parser_release(&((struct text_scratch *)scratch)->parser);
}

static void release(struct reader *reader) {
    free(((struct text *)reader)->carried.items);
}

const struct format TEXT_FORMAT = {
    .name = "text",
    .recognise = recognise,
    .reader_size = sizeof(struct text),
    .scratch_size = sizeof(struct text_scratch),
    .split = split,
    .decode = decode,
    .finish = finish,
    .release_scratch = release_scratch,
    .release = release,
};
