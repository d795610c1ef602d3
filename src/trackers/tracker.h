/*
 * What the trackers share while they go through one machine's events in time order. Each family of
 * events has a file with a table of handlers; to handle a new event, add it to one of them.
 *
 * Trackers always see the whole trace. With a time window, they store only what lies in it.
 */
#pragma once

#include "storage/rows.h"

struct thread;

typedef ARRAY(struct time_total) time_totals;

/* Both ends are in it. */
struct window {
    int64_t from, to;
};

enum phase {
    PHASE_UNKNOWN,
    PHASE_RUNNING,
    PHASE_PREEMPTED,
    PHASE_WOKEN,
    PHASE_ASLEEP,
    PHASE_DEAD,
    PHASE_COUNT
};

enum io_kind {
    KIND_UNKNOWN,
    KIND_READ,
    KIND_FAULT,
    KIND_DIRECT,
    KIND_SYNC,
    KIND_WRITEBACK,
    KIND_JOURNAL,
    KIND_METADATA,
    KIND_SWAP
};

struct stack {
    int64_t id;    /* 0 for no stack. */
    int64_t is_io; /* UNKNOWN without symbols. */
    uint32_t function, syscall;
    enum io_kind kind;
    bool of_kernel_thread;
};

struct cpu {
    struct thread *current; /* NULL when unknown. */
    struct thread *idle;
    bool in_hardirq, in_softirq;
    int32_t
        switched_out_utid; /* Until another event comes, a stack is this thread's. 0 for none. */
    /* A run that ended because its thread turned up on another CPU first. */
    struct {
        int32_t utid; /* 0 for none. */
        int64_t row, since, until;
    } displaced;
    struct {
        int64_t ts, disk_id;
    } last_completion;
    time_totals totals;
    struct recent_events *recent;
};

struct tracker {
    struct status *status;
    struct trace *trace;
    struct machine *machine;
    struct storage *storage;
    struct window window;
    int64_t now;
    bool in_window, is_finishing;
    int64_t gap_until; /* The latest end of the gaps that have begun. */
    struct state_encoding encoding;
    bool records_switches, records_iowait, has_foreign_tids, has_foreign_names;
    struct {
        int64_t seen, missed;
    } ends[PHASE_COUNT];
    struct cpu *cpus; /* Index -1 is for events that name no CPU. */

    /* Each is its own file's business. */
    struct threads *threads;
    struct stacks *stacks;
    struct files *files;
    struct file_ops *file_ops;
    struct disks *disks;
    struct requests *requests;
    struct markers *markers;
    struct syscalls *syscalls;
    struct locks *locks;
    size_t chain_links;
};

/* An event on its way through a handler. */
struct occurrence {
    struct event *event;
    struct cpu *cpu;
    struct thread *emitter; /* NULL when unknown. */
    const void *rule;       /* From the handler's table entry. */
    uint32_t name;
    struct stack stack;
    bool is_stored; /* If the handler leaves this false, the event is stored as a plain one. */
};

struct handler {
    const char *events; /* Names, apart by spaces. One that ends in * is a prefix. */
    void (*handle)(struct tracker *tracker, struct occurrence *occurrence);
    const void *rule;
};

/* Each ends with an empty entry. */
extern const struct handler SCHED_HANDLERS[], LIFECYCLE_HANDLERS[], WAIT_HANDLERS[],
    INTERRUPT_HANDLERS[], FILE_HANDLERS[], BLOCK_HANDLERS[], MARKER_HANDLERS[], SYSCALL_HANDLERS[],
    LOCK_HANDLERS[];

/* Stores the event in a row of its own. Returns the row's id, or 0 outside the window. */
int64_t store_event(struct tracker *tracker, struct occurrence *occurrence);
/* The same for an event of `instants`, which is about a subject. That may be NULL. */
int64_t store_instant(struct tracker *tracker, struct occurrence *occurrence,
                      struct thread *subject);

static inline void tracker_note(struct tracker *tracker, enum stat_id stat) {
    if (tracker->in_window)
        stats_note(&tracker->trace->stats, stat, at_time(tracker->now));
}

static inline bool in_interrupt(enum context context) {
    return context == CONTEXT_HARDIRQ || context == CONTEXT_SOFTIRQ;
}

/* One that only touches the window's start, from before it, is outside. */
static inline bool window_overlaps(struct window window, int64_t start, int64_t end) {
    return start <= window.to && (end > window.from || start >= window.from);
}

static inline int64_t window_start(struct window window, int64_t start) {
    return MAX(start, window.from);
}

static inline int64_t window_dur(struct window window, int64_t start, int64_t end) {
    return MAX(0, MIN(end, window.to) - MAX(start, window.from));
}

/* For a row that says -1 when it is open at the end. */
static inline int64_t window_dur_or_open(struct window window, int64_t start, int64_t end) {
    return end == UNKNOWN || end > window.to ? -1 : window_dur(window, start, end);
}
