#include "import.h"

#include <sched.h>
#include <stdio.h>

#include "importers/format.h"
#include "input/wrappers.h"
#include "trackers/calls.h"
#include "trackers/track.h"

/* Above this many events, large pages are quicker. Below it, they would waste room. */
enum { LARGE_TRACE_EVENTS = 200 * 1000, MESSAGE_SIZE = 1024 };

struct run_state {
    const struct import *import;
    int threads;
    struct folder folder;
    struct source source;
    struct trace trace;
    struct spill spill;
    struct line_file inodes;
    struct tracking tracking;
};

static int thread_count(const struct tpimport_options *options) {
    cpu_set_t allowed;
    if (options->sample)
        return 1;
    if (options->threads > 0)
        return options->threads;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 2;
}

static bool protect(const struct import *import, const struct stat *input) {
    return !import->database->file.path || output_file_protect(&import->database->file, input);
}

static bool protect_trace(const struct run_state *state) {
    struct stat part;
    for (int i = 0; folder_part_info(&state->folder, i, &part); i++)
        if (!protect(state->import, &part))
            return false;
    return protect(state->import, &state->source.info);
}

static bool open_side_file(const struct import *import, struct line_file *file, const char *path) {
    return line_file_open(file, import->status, path) &&
           (!path || protect(import, &file->source.info));
}

static void warn(const struct import *import, const char *text) {
    char message[2 * MESSAGE_SIZE];
    snprintf(message, sizeof message, "%.500s: %s", import->name, text);
    if (import->options->warning)
        import->options->warning(import->options->context, message);
}

static bool read_kallsyms(struct run_state *state) {
    const struct import *import = state->import;
    const char *path = import->options->kallsyms_path;
    struct line_file file;
    bool has_symbols = false;
    if (open_side_file(import, &file, path))
        for (struct str line; line_file_next(&file, &line);)
            has_symbols |= symbols_add_line(import->status, &state->trace.symbols, line);
    line_file_close(&file);
    if (path && !failed(import->status) && !state->trace.symbols.by_address.count) {
        import->status->input_name = path;
        fail(import->status, TPIMPORT_BAD_INPUT, "%s",
             has_symbols ? "every address in it is zero; copy /proc/kallsyms as root"
                         : "no line in it is ADDRESS TYPE NAME, as in /proc/kallsyms");
    }
    return !failed(import->status);
}

static void read_trace(struct run_state *state) {
    const struct import *import = state->import;
    struct source *source = &state->source;
    int fd = folder_open(&state->folder, import->status, import->fd, import->name);
    struct stream *stream = stream_open(source, import->status, fd, import->name, import->temp_dir);
    source->folder = &state->folder;
    if (stream && protect_trace(state) && read_kallsyms(state) &&
        open_side_file(import, &state->inodes, import->options->inodes_path))
        stream = unwrap(stream, is_trace);
    const struct format *format = stream && !failed(import->status) ? format_of(stream) : NULL;
    if (format)
        read_events(format, stream, &state->trace, &state->spill, state->threads);
    stream_close(stream);
    folder_close(&state->folder);
    if (source->damage_at >= 0)
        stats_note(&state->trace.stats, STAT_DAMAGED_WRAPPER, at_byte(source->damage_at));
    if (import->options->arch)
        str_store(state->trace.machines[0]->arch, sizeof state->trace.machines[0]->arch,
                  str_of(import->options->arch));
    trace_finish_reading(&state->trace);
}

static int64_t time_in_trace(const struct trace *trace, struct tpimport_time time, int64_t unset) {
    int64_t nanoseconds = MIN(time.nanoseconds, TS_LIMIT - 1);
    if (time.origin == TPIMPORT_UNSET)
        return unset;
    return time.origin == TPIMPORT_AFTER_START ? MIN(trace->first_ts + nanoseconds, TS_LIMIT)
                                               : nanoseconds;
}

static bool choose_window(const struct trace *trace, struct window *window) {
    *window = (struct window){time_in_trace(trace, trace->options->from, -TS_LIMIT + 1),
                              time_in_trace(trace, trace->options->to, TS_LIMIT)};
    if (window->from <= window->to && window->from <= trace->last_ts &&
        window->to >= trace->first_ts)
        return true;
    enum { SECOND = 1000 * 1000 * 1000 };
    return fail(trace->status, TPIMPORT_BAD_INPUT,
                "the time window is empty or outside the trace, which runs from %lld.%09lld to "
                "%lld.%09lld seconds",
                (long long)(trace->first_ts / SECOND), (long long)(trace->first_ts % SECOND),
                (long long)(trace->last_ts / SECOND), (long long)(trace->last_ts % SECOND));
}

/* Returns whether the counter calls for a warning. */
static bool describe_stat(const struct stats *stats, enum stat_id id, char text[MESSAGE_SIZE]) {
    char place[PLACE_TEXT_SIZE];
    if (!STAT_KINDS[id].warns || !stats->of[id].value)
        return false;
    snprintf(text, MESSAGE_SIZE, "%s (%s: %lld, first at %s)", STAT_KINDS[id].description,
             STAT_KINDS[id].name, (long long)stats->of[id].value,
             place_text(stats->of[id].first, place));
    return true;
}

static bool pass_strict(const struct run_state *state) {
    char text[MESSAGE_SIZE];
    for (int id = 0; id < STAT_COUNT && state->import->options->flags & TPIMPORT_STRICT; id++)
        if (describe_stat(&state->trace.stats, (enum stat_id)id, text))
            return fail(state->import->status, TPIMPORT_BAD_INPUT, "refused by --strict: %s", text);
    return !failed(state->import->status);
}

/* An empty database must not pass for the import of a file that had something in it. */
static bool has_something(const struct trace *trace) {
    char text[MESSAGE_SIZE];
    for (int id = 0; !trace->event_count && id <= STAT_DAMAGED_RECORDS; id++)
        if (describe_stat(&trace->stats, (enum stat_id)id, text))
            return fail(trace->status, TPIMPORT_BAD_INPUT, "no event can be decoded: %s", text);
    return true;
}

static void give_warnings(const struct run_state *state) {
    static const char *const SCHEDULER_EVENTS[] = {"sched_switch",         "sched_waking",
                                                   "sched_wakeup",         "sched_stat_iowait",
                                                   "sched_blocked_reason", EVENT_PERF_SWITCH};
    char text[MESSAGE_SIZE];
    for (int id = 0; id < STAT_COUNT; id++)
        if (describe_stat(&state->trace.stats, (enum stat_id)id, text))
            warn(state->import, text);
    for (size_t i = 0; i < COUNT_OF(SCHEDULER_EVENTS); i++)
        if (state->trace.event_count && trace_records(&state->trace, SCHEDULER_EVENTS[i]))
            return;
    warn(state->import, "the trace has no scheduler events, so it cannot show who waited");
}

static void produce_rows(void *context) {
    track(&((struct run_state *)context)->tracking);
}

static void report_progress(void *context) {
    struct run_state *state = context;
    const struct tpimport_options *options = state->import->options;
    int64_t total = state->trace.event_count, done = state->tracking.events_done;
    if (options->progress && !failed(state->import->status) &&
        options->progress(options->context, TPIMPORT_WRITING, (uint64_t)MIN(done, total),
                          (uint64_t)total))
        status_cancel(state->import->status);
}

static void write_database(struct run_state *state, struct window window) {
    const struct import *import = state->import;
    if (!database_begin(import->database, import->is_users_file ? &state->source.info : NULL,
                        state->trace.event_count > LARGE_TRACE_EVENTS))
        return;
    struct storage storage;
    state->tracking =
        (struct tracking){&state->trace, &state->spill, &storage, window, &state->inodes, 0};
    if (storage_open(&storage, import->database, &state->trace))
        writer_run(&storage.writer, state->threads > 1, produce_rows, report_progress, state);
    storage_release(&storage);
    state->tracking.events_done = state->trace.event_count;
    report_progress(state);
    if (pass_strict(state) && database_commit(import->database))
        give_warnings(state);
}

void import_run(const struct import *import) {
    struct run_state state = {.import = import, .threads = thread_count(import->options)};
    struct window window;
    import->status->input_name = import->name;
    if (import->options->arch && !syscalls_know_arch(import->options->arch))
        fail(import->status, TPIMPORT_MISUSE,
             "no syscall names are known for the architecture %.64s; try x86_64 or aarch64",
             import->options->arch);
    spill_init(&state.spill, import->status, import->temp_dir);
    if (trace_init(&state.trace, import->status, import->options))
        read_trace(&state);
    if (pass_strict(&state) && has_something(&state.trace) && choose_window(&state.trace, &window))
        write_database(&state, window);
    line_file_close(&state.inodes);
    spill_release(&state.spill);
    trace_release(&state.trace);
    import->status->input_name = NULL;
}
