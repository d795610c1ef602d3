#include "trackers/track.h"

#include "events/record.h"
#include "merge/merge.h"
#include "trackers/calls.h"
#include "trackers/disks.h"
#include "trackers/dispatch.h"
#include "trackers/files.h"
#include "trackers/stacks.h"
#include "trackers/states.h"

enum { EVENTS_PER_REPORT = 4096 };

/* One machine's turn. */
struct pass {
    struct tracker tracker;
    struct binding *bindings;
    size_t next_gap;
    bool window_opened;
    int64_t next_change; /* Until then no gap begins, and the window neither opens nor closes. */
};

static void begin_gap(struct tracker *tracker, const struct gap *gap) {
    struct cpu *cpu = &tracker->cpus[gap->cpu];
    int64_t end = gap->end == UNKNOWN ? tracker->trace->last_ts : gap->end;
    if (cpu->current)
        state_cut(tracker, cpu->current);
    cpu->in_hardirq = cpu->in_softirq = false;
    cpu->switched_out_utid = cpu->displaced.utid = 0;
    if (end > gap->start || gap->end != UNKNOWN)
        tracker->gap_until = MAX(tracker->gap_until, gap->end == UNKNOWN ? INT64_MAX : end);
    if (window_overlaps(tracker->window, gap->start, end))
        store_data_loss(tracker->storage, tracker->machine->id, gap,
                        window_start(tracker->window, gap->start),
                        window_dur(tracker->window, gap->start, end));
}

/* A gap begins after the event at its start, unless the event at its end has the same time. */
static int64_t time_to_begin(const struct gap *gap) {
    return gap->end == gap->start ? gap->start : gap->start + 1;
}

static void begin_gaps_until(struct pass *pass, int64_t ts) {
    const struct machine *machine = pass->tracker.machine;
    while (pass->next_gap < machine->gaps.count &&
           time_to_begin(&machine->gaps.items[pass->next_gap]) <= ts)
        begin_gap(&pass->tracker, &machine->gaps.items[pass->next_gap++]);
}

static void advance_to(struct pass *pass, int64_t ts) {
    struct tracker *tracker = &pass->tracker;
    struct window window = tracker->window;
    if (!pass->window_opened && ts >= window.from) {
        pass->window_opened = true;
        begin_gaps_until(pass, window.from);
        states_enter_window(tracker);
    }
    begin_gaps_until(pass, ts);
    tracker->in_window = pass->window_opened && ts <= window.to;
    pass->next_change = !pass->window_opened ? window.from
                        : tracker->in_window ? window.to + 1
                                             : INT64_MAX;
    if (pass->next_gap < tracker->machine->gaps.count)
        pass->next_change =
            MIN(pass->next_change, time_to_begin(&tracker->machine->gaps.items[pass->next_gap]));
}

static void run_events(struct tracking *tracking, struct pass *pass, const struct run *runs,
                       size_t count) {
    struct tracker *tracker = &pass->tracker;
    struct value values[MAX_FIELDS + 1];
    struct event event = {.values = values};
    struct merge merge;
    merge_init(&merge, tracker->status, tracking->spill->fd, runs, count);
    unsigned done = 0;
    for (const char *record; (record = merge_next(&merge));) {
        record_decode(record, tracker->trace->types.by_id, &event);
        /* A hint may be from before or after the trace. */
        event.ts = MAX(tracker->trace->first_ts, MIN(event.ts, tracker->trace->last_ts));
        if (event.ts >= pass->next_change)
            advance_to(pass, event.ts);
        tracker->now = event.ts;
        dispatch(tracker, pass->bindings, &event);
        if (tracker->threads->leaving.count >= MOST_LEAVING_THREADS)
            threads_retire_oldest(tracker);
        if (++done % EVENTS_PER_REPORT == 0)
            tracking->events_done += EVENTS_PER_REPORT;
    }
    merge_release(&merge);
}

static void store_machine_facts(struct tracker *tracker) {
    const struct machine *machine = tracker->machine;
    store_metadata(tracker->storage, machine->id, "system_release",
                   text_value(str_of(machine->release)));
    store_metadata(tracker->storage, machine->id, "system_machine",
                   text_value(str_of(machine->arch)));
    if (tracker->records_switches && machine->census.events)
        store_metadata(tracker->storage, machine->id, "task_state_encoding",
                       text_value(str_of(state_scheme_name(tracker->encoding.scheme))));
}

static void finish_pass(struct tracking *tracking, struct pass *pass) {
    struct tracker *tracker = &pass->tracker;
    tracker->now = tracker->trace->last_ts;
    tracker->is_finishing = true;
    if (!failed(tracker->status)) {
        advance_to(pass, tracker->now);
        begin_gaps_until(pass, INT64_MAX);
    }
    requests_close(tracker);
    threads_close(tracker);
    files_close(tracker, tracker->machine->id == 0 ? tracking->inodes : NULL);
    disks_close(tracker);
    syscalls_close(tracker);
    locks_close(tracker);
    stacks_close(tracker);
    for (int index = -1; index < tracker->machine->census.cpu_count; index++) {
        struct cpu *cpu = &tracker->cpus[index];
        ARRAY_FOR_EACH (total, &cpu->totals)
            store_time_total(tracker->storage, -1, tracker->machine->id, index, total);
        free(cpu->totals.items);
        free(cpu->recent);
    }
    store_machine_facts(tracker);
}

static void track_machine(struct tracking *tracking, struct machine *machine,
                          struct binding *bindings, const struct run *runs, size_t count) {
    struct trace *trace = tracking->trace;
    struct cpu *cpus =
        allocate(trace->status, (size_t)(machine->census.cpu_count + 1) * sizeof *cpus);
    if (!cpus)
        return;
    struct pass pass = {
        .tracker = {.status = trace->status,
                    .trace = trace,
                    .machine = machine,
                    .storage = tracking->storage,
                    .window = tracking->window,
                    .gap_until = UNKNOWN,
                    .encoding = state_encoding_pick(&machine->census.states, machine->release,
                                                    machine->format_has_idle_state),
                    .records_switches = trace_records(trace, "sched_switch"),
                    .records_iowait = trace_records(trace, "sched_stat_iowait"),
                    .has_foreign_tids = machine_has_foreign_tids(machine),
                    .has_foreign_names = machine_has_foreign_names(machine),
                    .cpus = cpus + 1},
        .bindings = bindings};
    if (machine->id)
        store_metadata(tracking->storage, machine->id, "first_id",
                       int_value(tracking->storage->timeline.last_id + 1));
    if (threads_open(&pass.tracker) && stacks_open(&pass.tracker) && files_open(&pass.tracker))
        run_events(tracking, &pass, runs, count);
    finish_pass(tracking, &pass);
    free(cpus);
}

static int compare_names(const void *left, const void *right) {
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

static void store_trace_facts(struct tracking *tracking) {
    struct storage *storage = tracking->storage;
    const struct trace *trace = tracking->trace;
    store_bounds(storage, MAX(trace->first_ts, tracking->window.from),
                 MIN(trace->last_ts, tracking->window.to));
    store_metadata(storage, UNKNOWN, "format_version", int_value(TPIMPORT_FORMAT_VERSION));
    store_metadata(storage, UNKNOWN, "trace_type", text_value(str_of(trace->format_name)));
    store_metadata(storage, UNKNOWN, "trace_clock", text_value(str_of(trace->clock)));
    store_metadata(storage, UNKNOWN, "trace_events", int_value(trace->event_count));
    /* Sorted, because the order in which threads came across them is not fixed. */
    ARRAY(const char *) names = {0};
    MAP_FOR_EACH (char, name, &trace->types.names)
        if (*map_key(name).at != ':')
            (void)ARRAY_PUSH(trace->status, &names, map_key(name).at);
    ARRAY_SORT(&names, compare_names);
    ARRAY_FOR_EACH (name, &names)
        store_metadata(storage, UNKNOWN, "recorded_event", text_value(str_of(*name)));
    free(names.items);
    store_stats(storage, &trace->stats);
}

void track(struct tracking *tracking) {
    struct trace *trace = tracking->trace;
    struct binding *bindings = allocate(trace->status, (trace->types.count + 1) * sizeof *bindings);
    spill_sort(tracking->spill);
    const struct run *runs = tracking->spill->runs.items;
    size_t first = 0;
    for (int i = 0; bindings && i < trace->machine_count; i++) {
        size_t end = first;
        while (end < tracking->spill->runs.count && runs[end].machine == i)
            end++;
        track_machine(tracking, trace->machines[i], bindings, end > first ? runs + first : NULL,
                      end - first);
        first = end;
    }
    free(bindings);
    store_trace_facts(tracking);
    storage_finish(tracking->storage);
    spill_release(tracking->spill);
}
