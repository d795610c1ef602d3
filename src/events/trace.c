#include "events/trace.h"

bool trace_init(struct trace *trace, struct status *status,
                const struct tpimport_options *options) {
    *trace = (struct trace){.status = status, .options = options};
    trace->tids_seen = allocate(status, TID_LIMIT / 8);
    return event_types_init(&trace->types, status) && trace_machine(trace, 0) && !failed(status);
}

void trace_release(struct trace *trace) {
    for (int i = 0; i < trace->machine_count; i++) {
        struct machine *machine = trace->machines[i];
        free(machine->gaps.items);
        free(machine->trails.items);
        map_clear(&machine->paths);
        free(machine);
    }
    event_types_release(&trace->types);
    symbols_release(&trace->symbols);
    free((void *)trace->tids_seen);
}

struct machine *trace_machine(struct trace *trace, int64_t id) {
    for (int i = 0; i < trace->machine_count; i++)
        if (trace->machines[i]->id == id)
            return trace->machines[i];
    if (trace->machine_count == MAX_MACHINES) {
        fail_limit(trace->status, "the trace", MAX_MACHINES, "machines");
        return NULL;
    }
    struct machine *machine = allocate(trace->status, sizeof *machine);
    if (!machine)
        return NULL;
    *machine =
        (struct machine){.id = id, .index = trace->machine_count, .format_has_idle_state = -1};
    census_reset(&machine->census);
    return trace->machines[trace->machine_count++] = machine;
}

void machine_add_path(struct status *status, struct machine *machine, struct file_key file,
                      struct str path) {
    if (map_find(&machine->paths, BYTES_OF(file)))
        return;
    if (map_count(&machine->paths) == MAX_STRINGS) {
        fail_limit(status, "the map of inodes", MAX_STRINGS, "distinct strings");
        return;
    }
    char *copy = map_add(status, &machine->paths, BYTES_OF(file), path.length + 1);
    if (copy)
        str_store(copy, path.length + 1, path);
}

void census_reset(struct census *census) {
    *census = (struct census){.first_ts = INT64_MAX, .last_ts = UNKNOWN};
}

void census_merge(struct census *census, const struct census *more) {
    census->events += more->events;
    census->lifecycle_events += more->lifecycle_events;
    census->first_ts = MIN(census->first_ts, more->first_ts);
    census->last_ts = MAX(census->last_ts, more->last_ts);
    census->cpu_count = MAX(census->cpu_count, more->cpu_count);
    census->highest_tid = MAX(census->highest_tid, more->highest_tid);
    census->has_instances |= more->has_instances;
    census->task_switches += more->task_switches;
    census->switches_by_another_tid += more->switches_by_another_tid;
    census->labelled_events += more->labelled_events;
    census->relabelled_events += more->relabelled_events;
    state_census_merge(&census->states, &more->states);
}

static int compare_gaps(const void *left, const void *right) {
    const struct gap *a = left, *b = right;
    if (a->start != b->start)
        return COMPARE(a->start, b->start);
    return a->cpu != b->cpu ? COMPARE(a->cpu, b->cpu) : COMPARE(a->end, b->end);
}

static void settle_gaps(struct trace *trace, struct machine *machine) {
    size_t kept = 0;
    ARRAY_FOR_EACH (gap, &machine->gaps) {
        /* A start after the end is the last event of another buffer, read earlier. */
        if (gap->start == UNKNOWN || (gap->end != UNKNOWN && gap->start > gap->end))
            gap->start = machine->census.events ? machine->census.first_ts : 0;
        if (gap->only_if_after == UNKNOWN || gap->start < gap->only_if_after)
            machine->gaps.items[kept++] = *gap;
    }
    machine->gaps.count = kept;
    ARRAY_SORT(&machine->gaps, compare_gaps);
    ARRAY_FOR_EACH (gap, &machine->gaps) {
        stats_note(&trace->stats, STAT_DATA_LOSS, at_time(gap->start));
        if (gap->count != UNKNOWN)
            stats_add(&trace->stats, STAT_LOST_EVENTS, gap->count, at_time(gap->start));
    }
}

void trace_finish_reading(struct trace *trace) {
    struct census all;
    census_reset(&all);
    for (int i = 0; i < trace->machine_count; i++) {
        census_merge(&all, &trace->machines[i]->census);
        settle_gaps(trace, trace->machines[i]);
    }
    trace->event_count = all.events;
    trace->first_ts = all.events ? all.first_ts : 0;
    trace->last_ts = all.events ? all.last_ts : 0;
    symbols_sort(&trace->symbols);
}

int64_t trace_thread_bound(const struct trace *trace) {
    int64_t bound = 0;
    for (int i = 0; i < trace->machine_count; i++) {
        const struct census *census = &trace->machines[i]->census;
        bound +=
            1 + trace->tid_count + census->lifecycle_events + state_census_exits(&census->states);
    }
    return bound;
}

bool machine_has_foreign_tids(const struct machine *machine) {
    return machine->census.switches_by_another_tid * 4 > machine->census.task_switches;
}

bool machine_has_foreign_names(const struct machine *machine) {
    return machine_has_foreign_tids(machine) ||
           machine->census.relabelled_events * 4 > machine->census.labelled_events;
}
