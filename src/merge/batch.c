#include "merge/batch.h"

#include "events/record.h"
#include "merge/merge.h"
#include "merge/sampler.h"

enum {
    FLUSH_BYTES = MIB,
    /* Shorter runs are merged at once, to keep the list of all runs small. */
    SHORTEST_MEAN_RUN = 32 * KIB,
    RUN_ORDER_BITS = 28,
};

static void merge_runs(struct batch *batch) {
    struct status *status = batch->trace->status;
    struct run whole = batch->runs.items[0];
    ARRAY_FOR_EACH (run, &batch->runs) {
        run->memory = batch->records.items + run->offset;
        whole.first_ts = MIN(whole.first_ts, run->first_ts);
        whole.last_ts = MAX(whole.last_ts, run->last_ts);
    }
    whole.size = (int64_t)batch->records.count;
    ARRAY_SORT(&batch->runs, compare_runs);
    struct merge merge;
    merge_init(&merge, status, -1, batch->runs.items, batch->runs.count);
    batch->sorted.count = 0;
    for (const char *record; (record = merge_next(&merge));)
        buffer_append(status, &batch->sorted, (struct str){record, record_header_at(record).size});
    merge_release(&merge);
    if (!failed(status))
        spill_add(batch->spill, buffer_str(&batch->sorted), &whole, 1);
}

static void flush(struct batch *batch) {
    if (!batch->records.count)
        return;
    ARRAY_FOR_EACH (run, &batch->runs) {
        run->order = (batch->number << RUN_ORDER_BITS) + batch->runs_flushed++;
        run->machine = batch->machine->index;
    }
    if (batch->runs.count > 1 + batch->records.count / SHORTEST_MEAN_RUN)
        merge_runs(batch);
    else
        spill_add(batch->spill, buffer_str(&batch->records), batch->runs.items, batch->runs.count);
    batch->records.count = batch->runs.count = 0;
}

static inline void append_record(struct batch *batch, const struct event *event) {
    struct status *status = batch->trace->status;
    if (!ARRAY_RESERVE(status, &batch->records, record_size_bound(event)))
        return;
    if ((!batch->runs.count || event->ts < batch->runs.items[batch->runs.count - 1].last_ts) &&
        !ARRAY_PUSH(status, &batch->runs,
                    (struct run){.first_ts = event->ts, .offset = (int64_t)batch->records.count}))
        return;
    size_t size = record_encode(batch->records.items + batch->records.count, event);
    struct run *run = &batch->runs.items[batch->runs.count - 1];
    run->last_ts = event->ts;
    run->size += (int64_t)size;
    batch->records.count += size;
    if (batch->records.count >= FLUSH_BYTES)
        flush(batch);
}

/* Events that name no CPU have the first lane. */
static inline size_t lane_index(int64_t cpu) {
    return (size_t)cpu + 1;
}

static bool check_cpu(struct batch *batch, int64_t cpu) {
    if (cpu >= -1 && cpu < MAX_CPUS)
        return true;
    batch_await_turn(batch);
    struct place place = batch->place;
    place.number += place.unit == PLACE_LINE ? batch->trace->lines : 0;
    char text[PLACE_TEXT_SIZE];
    return fail(batch->trace->status, TPIMPORT_LIMIT, "%s: CPU %llu is past the limit of %d CPUs",
                place_text(place, text), (unsigned long long)cpu, MAX_CPUS);
}

static struct lane *open_lane(struct batch *batch, int64_t cpu) {
    struct status *status = batch->trace->status;
    if (!check_cpu(batch, cpu))
        return NULL;
    while (batch->lanes.count <= lane_index(cpu))
        if (!ARRAY_PUSH(status, &batch->lanes, (struct lane){0}))
            return NULL;
    if (!ARRAY_PUSH(status, &batch->used_cpus, (int32_t)cpu))
        return NULL;
    batch->census.cpu_count = MAX(batch->census.cpu_count, (int32_t)cpu + 1);
    struct lane *lane = &batch->lanes.items[lane_index(cpu)];
    *lane = (struct lane){.used = true, .first_ts = UNKNOWN, .trail.last_ts = UNKNOWN};
    return lane;
}

static inline struct lane *lane_of(struct batch *batch, int64_t cpu) {
    if (lane_index(cpu) < batch->lanes.count && batch->lanes.items[lane_index(cpu)].used)
        return &batch->lanes.items[lane_index(cpu)];
    return open_lane(batch, cpu);
}

static inline void count_tid(struct batch *batch, int32_t tid) {
    struct trace *trace = batch->trace;
    if (tid < 0)
        return;
    batch->census.highest_tid = MAX(batch->census.highest_tid, tid);
    unsigned char bit = (unsigned char)(1U << tid % 8);
    atomic_uchar *byte = &trace->tids_seen[tid / 8];
    if (!(atomic_load_explicit(byte, memory_order_relaxed) & bit) &&
        !(atomic_fetch_or(byte, bit) & bit))
        trace->tid_count++;
}

static inline void count_switch(struct batch *batch, const struct event *event, struct lane *lane) {
    struct census *census = &batch->census;
    int32_t prev = event_tid(event, FIELD_PREV_PID), next = event_tid(event, FIELD_NEXT_PID);
    count_tid(batch, prev);
    count_tid(batch, next);
    enum task_kind who = lane->trail.running;
    if (prev >= 0)
        who = task_kind_of(prev, event_text(event, FIELD_PREV_COMM));
    else
        lane->trail.running = task_kind_of(next, event_text(event, FIELD_NEXT_COMM));
    const struct value *state = event_value(event, FIELD_PREV_STATE);
    if (state)
        state_census_count(&census->states, who, state);
    if (prev > 0 && event->tid >= 0) {
        census->task_switches++;
        census->switches_by_another_tid += event->tid != prev;
    }
}

void batch_add(struct batch *batch, const struct event *event) {
    if (event->ts < 0 || event->ts >= TS_LIMIT) {
        batch_note(batch, STAT_DAMAGED_RECORDS);
        return;
    }
    struct lane *lane = lane_of(batch, event->cpu);
    if (!lane)
        return;
    if (lane->first_ts == UNKNOWN)
        lane->first_ts = event->ts;
    if (lane->trail.open_gap)
        batch->gaps.items[lane->trail.open_gap - 1].end = event->ts;
    lane->trail.open_gap = 0;
    lane->trail.last_ts = event->ts;

    struct census *census = &batch->census;
    census->events++;
    census->first_ts = MIN(census->first_ts, event->ts);
    census->last_ts = MAX(census->last_ts, event->ts);
    census->has_instances |= event->instance != 0;
    count_tid(batch, event->tid);
    if (event->type->class == CLASS_SWITCH) {
        count_switch(batch, event, lane);
    } else {
        census->lifecycle_events += event->type->class == CLASS_LIFECYCLE;
        count_tid(batch, event_tid(event, FIELD_PID));
        count_tid(batch, event_tid(event, FIELD_CHILD_PID));
    }
    if (batch->sampler)
        sampler_show(batch->sampler, event);
    append_record(batch, event);
}

void batch_add_perf_switch(struct batch *batch, struct event event, bool is_out,
                           bool is_preempted) {
    if (!batch->perf_switch)
        batch->perf_switch =
            event_type_listed(&batch->trace->types, EVENT_PERF_SWITCH " out preempt");
    event.values = (struct value[]){int_value(is_out), int_value(is_preempted)};
    if ((event.type = batch->perf_switch))
        batch_add(batch, &event);
}

/* The first value is the tid or pid that the hint is about. */
static void add_hint(struct batch *batch, const struct event_type *type, int64_t ts,
                     struct value *values) {
    struct event hint = {.type = type,
                         .values = values,
                         .ts = ts >= 0 && ts < TS_LIMIT ? ts : 0,
                         .cpu = -1,
                         .tid = -1,
                         .tgid = -1};
    if (!type || event_tid(&hint, FIELD_PID) <= 0)
        return;
    count_tid(batch, event_tid(&hint, FIELD_PID));
    if (batch->sampler)
        sampler_learn(batch->sampler, &hint);
    append_record(batch, &hint);
}

void batch_add_name(struct batch *batch, int64_t ts, int32_t tid, int32_t tgid, struct str name) {
    if (!batch->name_hint)
        batch->name_hint =
            event_type_listed(&batch->trace->types, HINT_THREAD_NAME " pid tgid comm");
    add_hint(batch, batch->name_hint, ts,
             (struct value[]){int_value(tid), int_value(tgid), known_text(name)});
}

void batch_add_listed_thread(struct batch *batch, int64_t ts, int64_t tid, int64_t tgid,
                             struct str name) {
    add_hint(batch, event_type_listed(&batch->trace->types, HINT_LISTED_THREAD " pid tgid comm"),
             ts, (struct value[]){known_int(tid), known_int(tgid), known_text(name)});
}

void batch_add_listed_process(struct batch *batch, int64_t ts, int64_t pid, int64_t ppid,
                              int64_t uid, struct str name, struct str cmdline) {
    add_hint(
        batch,
        event_type_listed(&batch->trace->types, HINT_LISTED_PROCESS " pid ppid uid name cmdline"),
        ts,
        (struct value[]){known_int(pid), known_int(ppid), known_int(uid), known_text(name),
                         known_text(cmdline)});
}

/* Two reports with no event between them are of one gap. */
static void join_gaps(struct gap *gap, const struct gap *later) {
    if (gap->count == UNKNOWN)
        gap->count = later->count;
    else if (later->count != UNKNOWN)
        gap->count = MIN(gap->count, TS_LIMIT) + MIN(later->count, TS_LIMIT - 1);
    gap->only_if_after = gap->only_if_after == UNKNOWN || later->only_if_after == UNKNOWN
                             ? UNKNOWN
                             : MAX(gap->only_if_after, later->only_if_after);
    gap->end = later->end;
}

static void add_gap(struct batch *batch, int64_t cpu, int64_t count, int64_t only_if_after) {
    struct lane *lane = lane_of(batch, cpu);
    if (!lane || (only_if_after != UNKNOWN && lane->trail.last_ts >= only_if_after))
        return;
    struct gap gap = {(int32_t)cpu, count >= 0 ? count : UNKNOWN, lane->trail.last_ts, UNKNOWN,
                      only_if_after};
    lane->trail.running = TASK_OTHER;
    if (lane->trail.open_gap)
        join_gaps(&batch->gaps.items[lane->trail.open_gap - 1], &gap);
    else if (ARRAY_PUSH(batch->trace->status, &batch->gaps, gap))
        lane->trail.open_gap = batch->gaps.count;
}

void batch_lose(struct batch *batch, int64_t cpu, int64_t count) {
    add_gap(batch, cpu, count, UNKNOWN);
}

void batch_expect_last(struct batch *batch, int64_t cpu, int64_t ts) {
    add_gap(batch, cpu, UNKNOWN, ts);
}

void batch_lose_until(struct batch *batch, int32_t cpu, int64_t ts) {
    batch_await_turn(batch);
    (void)ARRAY_PUSH(batch->trace->status, &batch->machine->gaps,
                     (struct gap){cpu, UNKNOWN, UNKNOWN, ts, ts});
}

void batch_lose_everywhere(struct batch *batch) {
    batch_await_turn(batch);
    for (size_t i = 0, used = batch->used_cpus.count; i < used; i++)
        batch_lose(batch, batch->used_cpus.items[i], UNKNOWN);
    for (int64_t cpu = -1; lane_index(cpu) < batch->machine->trails.count; cpu++)
        if (batch->machine->trails.items[lane_index(cpu)].last_ts != UNKNOWN)
            batch_lose(batch, cpu, UNKNOWN);
}

void batch_await_turn(struct batch *batch) {
    pthread_mutex_lock(&batch->turns->lock);
    while (batch->turns->current != batch->number)
        pthread_cond_wait(&batch->turns->changed, &batch->turns->lock);
    pthread_mutex_unlock(&batch->turns->lock);
}

/* A gap at the start of a batch begins in an earlier one, and one at its end ends in a later. */
static void commit_gaps(struct batch *batch) {
    struct status *status = batch->trace->status;
    struct machine *machine = batch->machine;
    while (machine->trails.count <= (size_t)batch->census.cpu_count)
        if (!ARRAY_PUSH(status, &machine->trails, (struct cpu_trail){.last_ts = UNKNOWN}))
            return;
    ARRAY_FOR_EACH (cpu, &batch->used_cpus) {
        size_t open_gap = machine->trails.items[lane_index(*cpu)].open_gap;
        if (open_gap)
            machine->gaps.items[open_gap - 1].end = batch->lanes.items[lane_index(*cpu)].first_ts;
    }
    ARRAY_FOR_EACH (gap, &batch->gaps) {
        struct cpu_trail *trail = &machine->trails.items[lane_index(gap->cpu)];
        if (gap->start == UNKNOWN && trail->open_gap) {
            join_gaps(&machine->gaps.items[trail->open_gap - 1], gap);
            continue;
        }
        if (gap->start == UNKNOWN)
            gap->start = trail->last_ts;
        if ((gap->only_if_after == UNKNOWN || gap->start < gap->only_if_after) &&
            ARRAY_PUSH(status, &machine->gaps, *gap))
            trail->open_gap = machine->gaps.count;
    }
    ARRAY_FOR_EACH (cpu, &batch->used_cpus) {
        struct cpu_trail *trail = &machine->trails.items[lane_index(*cpu)];
        if (trail->open_gap && machine->gaps.items[trail->open_gap - 1].end != UNKNOWN)
            trail->open_gap = 0;
        if (batch->lanes.items[lane_index(*cpu)].trail.last_ts != UNKNOWN)
            trail->last_ts = batch->lanes.items[lane_index(*cpu)].trail.last_ts;
    }
}

void batch_begin(struct batch *batch, int64_t number) {
    ARRAY_FOR_EACH (cpu, &batch->used_cpus)
        batch->lanes.items[lane_index(*cpu)].used = false;
    batch->used_cpus.count = batch->gaps.count = 0;
    batch->machine = batch->trace->machines[0];
    batch->stats = (struct stats){0};
    batch->place = at_byte(0);
    batch->number = number;
    batch->lines = batch->runs_flushed = 0;
    census_reset(&batch->census);
}

void batch_commit(struct batch *batch) {
    struct trace *trace = batch->trace;
    flush(batch);
    batch_await_turn(batch);
    commit_gaps(batch);
    census_merge(&batch->machine->census, &batch->census);
    stats_merge(&trace->stats, &batch->stats, trace->lines);
    trace->lines += batch->lines;
    if ((trace->event_count += batch->census.events) > MAX_EVENTS)
        fail_limit(trace->status, "the trace", MAX_EVENTS, "events");

    pthread_mutex_lock(&batch->turns->lock);
    batch->turns->current++;
    pthread_cond_broadcast(&batch->turns->changed);
    pthread_mutex_unlock(&batch->turns->lock);
}

void batch_release(struct batch *batch) {
    free(batch->records.items);
    free(batch->sorted.items);
    free(batch->runs.items);
    free(batch->lanes.items);
    free(batch->used_cpus.items);
    free(batch->gaps.items);
}
