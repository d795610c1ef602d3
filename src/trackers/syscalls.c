/* Syscalls, from raw_syscalls or from the events that each syscall has of its own. */
#include <errno.h>
#include <seccomp.h>

#include "trackers/calls.h"
#include "trackers/thread_io.h"

enum { MOST_TOTALS = 65536, LARGEST_ERRNO = 4095, CACHED_NAMES = 1024 };

struct syscall_total {
    struct total total;
    int64_t errors;
};

struct syscalls {
    uint32_t arch; /* libseccomp's token, or 0. */
    bool has_raw_events;
    struct {
        bool is_known;
        uint32_t name;
    } names[CACHED_NAMES];
    struct map totals;
};

static uint32_t arch_token(const char *arch) {
    static const struct {
        const char *prefix, *name;
    } ALIASES[] = {{"i386", "x86"},     {"i486", "x86"},      {"i586", "x86"}, {"i686", "x86"},
                   {"amd64", "x86_64"}, {"arm64", "aarch64"}, {"armv", "arm"}};
    for (size_t i = 0; i < COUNT_OF(ALIASES); i++)
        if (str_starts(str_of(arch), str_of(ALIASES[i].prefix)))
            return seccomp_arch_resolve_name(ALIASES[i].name);
    return *arch ? seccomp_arch_resolve_name(arch) : 0;
}

bool syscalls_know_arch(const char *arch) {
    return arch_token(arch) != 0;
}

static struct syscalls *syscalls_of(struct tracker *tracker) {
    if (!tracker->syscalls &&
        (tracker->syscalls = allocate(tracker->status, sizeof(struct syscalls)))) {
        tracker->syscalls->arch = arch_token(tracker->machine->arch);
        tracker->syscalls->has_raw_events = trace_records(tracker->trace, "sys_enter");
    }
    return tracker->syscalls;
}

static uint32_t name_of_number(struct tracker *tracker, int64_t nr) {
    struct syscalls *syscalls = tracker->syscalls;
    if (!syscalls->arch || nr < 0 || nr > INT32_MAX)
        return 0;
    if (nr < CACHED_NAMES && syscalls->names[nr].is_known)
        return syscalls->names[nr].name;
    errno = 0;
    char *text = seccomp_syscall_resolve_num_arch(syscalls->arch, (int)nr);
    if (!text && errno == ENOMEM)
        fail_memory(tracker->status);
    uint32_t name = storage_name(tracker->storage, str_of(text));
    free(text);
    if (nr < CACHED_NAMES)
        syscalls->names[nr] = (__typeof__(syscalls->names[nr])){true, name};
    return name;
}

static void store_totals(struct tracker *tracker) {
    MAP_FOR_EACH (struct syscall_total, sum, &tracker->syscalls->totals)
        store_syscall_total(tracker->storage, *(const struct syscall_key *)map_key(sum).at,
                            &sum->total, sum->errors);
    map_clear(&tracker->syscalls->totals);
}

static void add_to_totals(struct tracker *tracker, struct syscall_key key, int64_t ts, int64_t dur,
                          int64_t ret) {
    struct map *totals = &tracker->syscalls->totals;
    if (map_count(totals) == MOST_TOTALS)
        store_totals(tracker);
    struct syscall_total *sum = map_get(tracker->status, totals, BYTES_OF(key), sizeof *sum);
    if (!sum)
        return;
    total_add(&sum->total, ts, dur);
    sum->errors += ret < 0 && ret >= -LARGEST_ERRNO;
}

/* `end` is UNKNOWN for a call whose exit is not in the trace. */
static void close_call(struct tracker *tracker, struct thread *thread, int64_t end, int64_t ret) {
    __typeof__(thread->calls->syscall) *call = &thread->calls->syscall;
    bool is_shown = call->is_open && window_overlaps(tracker->window, call->since, tracker->now);
    call->is_open = false;
    if (!is_shown)
        return;
    int64_t ts = window_start(tracker->window, call->since);
    int64_t dur = window_dur_or_open(tracker->window, call->since, end);
    store_syscall(tracker->storage, call->key, ts, dur, dur < 0 ? UNKNOWN : ret);
    thread->has_rows = true;
    if (dur >= 0)
        add_to_totals(tracker, call->key, ts, dur, ret);
}

/* The rule is the prefix before the name in a syscall's own events, and NULL for the raw ones. */
static bool read_call(struct tracker *tracker, struct occurrence *occurrence,
                      struct syscall_key *key) {
    struct thread *thread = occurrence->emitter;
    struct syscalls *syscalls = syscalls_of(tracker);
    if (!syscalls || (occurrence->rule && syscalls->has_raw_events) ||
        !thread_calls(tracker, thread))
        return false;
    thread_io_move_on(thread);
    *key = (struct syscall_key){event_int(occurrence->event, FIELD_ID), thread->utid, 0};
    if (occurrence->rule)
        key->name = storage_name(
            tracker->storage, str_after(occurrence->event->type->name, strlen(occurrence->rule)));
    else if (key->nr == UNKNOWN)
        tracker_note(tracker, STAT_MALFORMED_EVENTS);
    else
        key->name = name_of_number(tracker, key->nr);
    return key->name || key->nr != UNKNOWN;
}

static void on_enter(struct tracker *tracker, struct occurrence *occurrence) {
    struct syscall_key key;
    if (!read_call(tracker, occurrence, &key))
        return;
    struct thread *thread = occurrence->emitter;
    close_call(tracker, thread, UNKNOWN, UNKNOWN);
    thread->calls->syscall = (__typeof__(thread->calls->syscall)){true, key, tracker->now};
}

static void on_exit_event(struct tracker *tracker, struct occurrence *occurrence) {
    struct syscall_key key;
    if (!read_call(tracker, occurrence, &key))
        return;
    struct thread *thread = occurrence->emitter;
    const __typeof__(thread->calls->syscall) *call = &thread->calls->syscall;
    /* rt_sigreturn leaves with the number -1. */
    bool matches = call->is_open && (occurrence->rule ? key.name == call->key.name
                                                      : key.nr == call->key.nr || key.nr == -1);
    if (!matches)
        tracker_note(tracker, STAT_UNMATCHED_ENDS);
    close_call(tracker, thread,
               matches && !thread_lost_since(tracker, thread, call->since) ? tracker->now : UNKNOWN,
               event_int(occurrence->event, FIELD_RET));
}

uint32_t syscalls_open_name(const struct tracker *tracker, const struct thread *thread) {
    if (!thread->calls || !thread->calls->syscall.is_open)
        return 0;
    int64_t since = thread->calls->syscall.since;
    return since < tracker->gap_until && since < thread->tracked_since
               ? 0
               : thread->calls->syscall.key.name;
}

void syscalls_finish_thread(struct tracker *tracker, struct thread *thread) {
    close_call(tracker, thread, UNKNOWN, UNKNOWN);
}

void syscalls_close(struct tracker *tracker) {
    if (tracker->syscalls)
        store_totals(tracker);
    free(tracker->syscalls);
}

const struct handler SYSCALL_HANDLERS[] = {
    {"sys_enter", on_enter, NULL},
    {"sys_exit", on_exit_event, NULL},
    {"sys_enter_*", on_enter, "sys_enter_"},
    {"sys_exit_*", on_exit_event, "sys_exit_"},
    {0},
};
