/*
 * What is known of a trace as a whole. Readers fill it in, and it is complete before the first
 * tracker runs, so trackers can ask about the future: which events were recorded, where the gaps
 * are, how states are encoded.
 */
#pragma once

#include "events/event_types.h"
#include "events/stats.h"
#include "events/symbols.h"
#include "events/task_state.h"

/* A time in which one CPU's events are missing. */
struct gap {
    int32_t cpu;
    int64_t count;
    int64_t start, end;    /* The CPU's events on either side; UNKNOWN where there is none. */
    int64_t only_if_after; /* If known, there is a gap only when `start` is earlier than this. */
};

/* The end of a CPU's events so far, in file order. */
struct cpu_trail {
    int64_t last_ts;
    size_t open_gap; /* Index plus one of a gap that waits for its end. */
    enum task_kind running;
};

/* Counts over all of a machine's events, or some. */
struct census {
    int64_t events, lifecycle_events;
    int64_t first_ts, last_ts;
    int32_t cpu_count, highest_tid;
    bool has_instances;
    int64_t task_switches, switches_by_another_tid;
    /* Events with a tid from the recorder and one in the payload, and those where they differ. */
    int64_t labelled_events, relabelled_events;
    struct state_census states;
};

struct file_key {
    int64_t dev, ino;
};

/* Almost every trace has one. Perfetto's can hold several, which share no thread, CPU or disk. */
struct machine {
    int64_t id;
    int index;
    char release[128], arch[32];
    int format_has_idle_state; /* -1 when the trace has no formats. */
    struct census census;
    ARRAY(struct gap) gaps;
    ARRAY(struct cpu_trail) trails;
    struct map paths; /* struct file_key to terminated text. */
};

struct trace {
    struct status *status;
    const struct tpimport_options *options;
    const char *format_name;
    char clock[32];
    struct event_types types;
    struct symbols symbols;
    struct stats stats;
    struct machine *machines[MAX_MACHINES];
    int machine_count;
    int64_t lines;
    atomic_uchar *tids_seen; /* A bit for each. */
    _Atomic int64_t tid_count;
    int64_t event_count, first_ts, last_ts; /* Of all machines, once reading is over. */
};

bool trace_init(struct trace *trace, struct status *status, const struct tpimport_options *options);
void trace_release(struct trace *trace);

/* Id 0 is the host, which always exists. Returns NULL on failure. */
struct machine *trace_machine(struct trace *trace, int64_t id);
void machine_add_path(struct status *status, struct machine *machine, struct file_key file,
                      struct str path);

void census_reset(struct census *census);
void census_merge(struct census *census, const struct census *more);

/* Totals the machines, settles and sorts their gaps, and makes the symbols searchable. */
void trace_finish_reading(struct trace *trace);

/* No more threads than this can be told apart. */
int64_t trace_thread_bound(const struct trace *trace);
/* perf in a pid namespace labels samples with ids that are not the kernel's. */
bool machine_has_foreign_tids(const struct machine *machine);
/* Then the ids that it gives names to are not the kernel's either. */
bool machine_has_foreign_names(const struct machine *machine);

static inline bool trace_records(const struct trace *trace, const char *event_name) {
    return event_types_include(&trace->types, event_name);
}
