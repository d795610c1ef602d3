/* atrace's markers: slices of threads, async slices, instants and counters. */
#include "trackers/calls.h"
#include "trackers/process.h"
#include "trackers/states.h"

enum { MOST_ASYNC_SLICES = 65536, LONGEST_NAME = 4 * KIB };

struct open_slice {
    int64_t id;
    int64_t start, track_id;
    char *name;
    struct time_by_use time;
};

struct track {
    int64_t id;
    struct process *process;
};

struct markers {
    struct map tracks, async_slices;
    buffer key;
};

static struct markers *markers_of(struct tracker *tracker) {
    if (!tracker->markers)
        tracker->markers = allocate(tracker->status, sizeof *tracker->markers);
    return tracker->markers;
}

static struct open_slice open_slice(struct tracker *tracker, int64_t track_id, struct str name) {
    return (struct open_slice){.id = storage_new_id(tracker->storage, TABLE_SLICE),
                               .start = tracker->now,
                               .track_id = track_id,
                               .name = str_copy(tracker->status, str_first(name, LONGEST_NAME))};
}

enum ending { ENDED, OPEN_AT_END, CUT };

static void close_slice(struct tracker *tracker, struct open_slice *slice, enum ending ending,
                        struct slice_row row) {
    int64_t end = ending == ENDED ? tracker->now : UNKNOWN;
    row.id = slice->id;
    row.ts = window_start(tracker->window, slice->start);
    row.dur = window_dur_or_open(tracker->window, slice->start, end);
    row.known_dur =
        ending == CUT ? UNKNOWN : window_dur(tracker->window, slice->start, tracker->now);
    row.name = str_of(slice->name);
    row.track_id = slice->track_id;
    if (window_overlaps(tracker->window, slice->start, tracker->now))
        store_slice(tracker->storage, &row);
    free(slice->name);
}

static void pop_slice(struct tracker *tracker, struct thread *thread, enum ending ending) {
    struct open_slice *slices = thread->calls->slices.items;
    size_t depth = --thread->calls->slices.count;
    close_slice(
        tracker, &slices[depth], ending,
        (struct slice_row){
            .depth = (int64_t)depth,
            .parent_id = depth ? slices[depth - 1].id : 0,
            .time = ending == CUT ? NULL : state_time_since(tracker, thread, &slices[depth].time)});
}

static bool innermost_is_lost(const struct tracker *tracker, const struct thread *thread) {
    const struct thread_calls *calls = thread->calls;
    return thread_lost_since(tracker, thread, calls->slices.items[calls->slices.count - 1].start);
}

/* Lost events may hold any number of begins and ends, so nothing open can be trusted. */
static void drop_lost_slices(struct tracker *tracker, struct thread *thread) {
    while (thread->calls->slices.count && innermost_is_lost(tracker, thread))
        pop_slice(tracker, thread, CUT);
}

static void begin(struct tracker *tracker, struct thread *thread, struct str name) {
    struct thread_calls *calls = thread->calls;
    if (calls->slices.count == MAX_SLICE_DEPTH)
        fail_limit(tracker->status, "a thread's nesting", MAX_SLICE_DEPTH, "open slices");
    if (!ARRAY_RESERVE(tracker->status, &calls->slices, 1))
        return;
    if (!calls->track_id) {
        calls->track_id = storage_new_id(tracker->storage, TABLE_TRACK);
        store_track(tracker->storage, calls->track_id, "thread", (struct str){0}, thread->utid, -1);
        thread->has_rows = true;
    }
    struct open_slice slice = open_slice(tracker, calls->track_id, name);
    slice.time = state_clocks(tracker, thread);
    calls->slices.items[calls->slices.count++] = slice;
}

static struct str make_key(struct tracker *tracker, int64_t number, struct str first,
                           struct str second) {
    buffer *key = &tracker->markers->key;
    key->count = 0;
    buffer_append(tracker->status, key, BYTES_OF(number));
    buffer_append(tracker->status, key, str_first(first, LONGEST_NAME));
    buffer_append(tracker->status, key, STR("|"));
    buffer_append(tracker->status, key, str_first(second, LONGEST_NAME));
    return buffer_str(key);
}

/* Returns 0 on failure. */
static int64_t process_track(struct tracker *tracker, int32_t pid, const char *type,
                             struct str name) {
    struct map *tracks = &tracker->markers->tracks;
    struct process *process = process_for(tracker, pid);
    int32_t upid = process_upid(tracker, process);
    struct str key = make_key(tracker, upid, str_of(type), name);
    struct track *track = map_find(tracks, key);
    if (!track && map_count(tracks) == MAX_STRINGS) {
        fail_limit(tracker->status, "the trace", MAX_STRINGS, "distinct strings");
    } else if (!track && (track = map_add(tracker->status, tracks, key, sizeof *track))) {
        *track =
            (struct track){storage_new_id(tracker->storage, TABLE_TRACK), process_hold(process)};
        store_track(tracker->storage, track->id, type, name, -1, upid);
    }
    process_release(tracker, process);
    return track ? track->id : 0;
}

static void close_async(struct tracker *tracker, struct open_slice *slice, enum ending ending) {
    close_slice(tracker, slice, slice->start < tracker->gap_until ? CUT : ending,
                (struct slice_row){0});
    map_remove(&tracker->markers->async_slices, slice);
}

static void begin_async(struct tracker *tracker, int64_t track, struct str name,
                        struct str cookie) {
    struct map *open = &tracker->markers->async_slices;
    struct str key = make_key(tracker, track, cookie, STR(""));
    struct open_slice *slice = map_find(open, key);
    if (!slice && map_count(open) == MOST_ASYNC_SLICES) {
        tracker_note(tracker, STAT_FORGOTTEN_OPEN_ITEMS);
        slice = map_oldest(open);
    }
    if (slice)
        close_async(tracker, slice, CUT);
    if ((slice = map_add(tracker->status, open, key, sizeof *slice)))
        *slice = open_slice(tracker, track, name);
}

static void end_async(struct tracker *tracker, int64_t track, struct str cookie) {
    struct open_slice *slice =
        map_find(&tracker->markers->async_slices, make_key(tracker, track, cookie, STR("")));
    if (slice)
        close_async(tracker, slice, ENDED);
    else
        tracker_note(tracker, STAT_UNMATCHED_ENDS);
}

/* A name may hold bars, so the field after it is taken from the end. */
static struct str take_last(struct str *text) {
    const char *bar = text->length ? memrchr(text->at, '|', text->length) : NULL;
    if (!bar)
        return STR("");
    struct str last = str_between(bar + 1, str_end(*text));
    *text = str_between(text->at, bar);
    return last;
}

static bool is_number(struct str text) {
    int64_t part;
    if (!str_take_decimal(&text, &part))
        return false;
    if (str_take(&text, STR(".")))
        while (text.length && is_digit(*text.at))
            text = str_after(text, 1);
    if (str_take(&text, STR("e+")) || str_take(&text, STR("e")))
        str_take_decimal(&text, &part);
    return !text.length;
}

/* Chrome puts a category after the value. */
static void add_counter(struct tracker *tracker, int32_t pid, struct str text) {
    struct str value = take_last(&text);
    if (!is_number(value))
        value = take_last(&text);
    if (is_number(value) && tracker->in_window)
        store_counter(tracker->storage, tracker->now, process_track(tracker, pid, "counter", text),
                      value);
}

static void on_process_marker(struct tracker *tracker, char phase, int32_t pid, struct str text) {
    if (phase == 'C') {
        add_counter(tracker, pid, text);
        return;
    }
    /* S and F name the slice, which is also the track. G, H and N name a track first. */
    struct str cookie = phase == 'N' ? STR("") : take_last(&text);
    struct str track_name = phase == 'S' || phase == 'F' ? text : str_take_until(&text, '|');
    int64_t track = process_track(tracker, pid, "async", track_name);
    if (phase == 'S' || phase == 'G' || phase == 'N')
        begin_async(tracker, track, text, cookie);
    if (phase == 'F' || phase == 'H' || phase == 'N')
        end_async(tracker, track, cookie);
}

static void on_thread_marker(struct tracker *tracker, struct thread *thread, char phase,
                             int32_t pid, struct str name) {
    if (!thread_calls(tracker, thread))
        return;
    drop_lost_slices(tracker, thread);
    if (phase != 'E') {
        if (!tracker->has_foreign_names)
            process_join(tracker, thread, pid);
        begin(tracker, thread, name);
    }
    if (phase != 'B' && thread->calls->slices.count)
        pop_slice(tracker, thread, ENDED);
    else if (phase != 'B')
        tracker_note(tracker, STAT_UNMATCHED_ENDS);
}

static void on_marker(struct tracker *tracker, struct occurrence *occurrence) {
    struct value *buf = event_value(occurrence->event, FIELD_BUF);
    if (!buf || buf->kind != VALUE_TEXT || !markers_of(tracker))
        return;
    /* The line end is in the binary formats only. */
    struct str text = str_trim_end(value_bytes(buf));
    *buf = text_value(text);
    struct str phase = str_take_until(&text, '|');
    int64_t pid = -1;
    if (phase.length != 1 ||
        (*phase.at != 'E' && !str_to_integer(str_take_until(&text, '|'), &pid)))
        return;
    if (*phase.at == 'B' || *phase.at == 'E' || *phase.at == 'I')
        on_thread_marker(tracker, occurrence->emitter, *phase.at, valid_tid(pid), text);
    else if (strchr("CSFGHN", *phase.at))
        on_process_marker(tracker, *phase.at, valid_tid(pid), text);
}

int64_t markers_open_slice(const struct tracker *tracker, const struct thread *thread) {
    const struct thread_calls *calls = thread->calls;
    if (!calls || !calls->slices.count)
        return 0;
    const struct open_slice *slice = &calls->slices.items[calls->slices.count - 1];
    return slice->start < tracker->gap_until && slice->start < thread->tracked_since ? 0
                                                                                     : slice->id;
}

void markers_finish_thread(struct tracker *tracker, struct thread *thread) {
    drop_lost_slices(tracker, thread);
    while (thread->calls->slices.count)
        pop_slice(tracker, thread, thread->is_leaving ? CUT : OPEN_AT_END);
    free(thread->calls->slices.items);
}

void markers_close(struct tracker *tracker) {
    struct markers *markers = tracker->markers;
    if (!markers)
        return;
    while (map_count(&markers->async_slices))
        close_async(tracker, map_oldest(&markers->async_slices), OPEN_AT_END);
    MAP_FOR_EACH (struct track, track, &markers->tracks)
        process_release(tracker, track->process);
    map_clear(&markers->tracks);
    free(markers->key.items);
    free(markers);
}

const struct handler MARKER_HANDLERS[] = {
    {"print", on_marker, NULL},
    {0},
};
