#include "trackers/states.h"

#include <utlist.h>

#include "trackers/thread_io.h"

enum { DEFAULT_PRIORITY = 120, LOWEST_PRIORITY = -1, HIGHEST_PRIORITY = 254 };
enum { FEWEST_TELLING_MISSES = 5 };

static enum time_state time_state_of(const struct thread *thread) {
    switch (thread->phase) {
    case PHASE_RUNNING:
        return TIME_RUNNING;
    case PHASE_PREEMPTED:
        return TIME_PREEMPTED;
    case PHASE_WOKEN:
        return TIME_WAKEUP;
    default:
        if (state_is_blocked(thread->state))
            return TIME_BLOCKED;
        return thread->state == STATE_IDLE ? TIME_IDLE : TIME_SLEEP;
    }
}

/* A blocked time counts as iowait only later, once its wait is settled. */
static const enum time_use USE_OF[] = {
    [TIME_RUNNING] = USE_RUNNING, [TIME_PREEMPTED] = USE_RUNNABLE, [TIME_WAKEUP] = USE_RUNNABLE,
    [TIME_SLEEP] = USE_SLEEP,     [TIME_BLOCKED] = USE_BLOCKED,    [TIME_IDLE] = USE_SLEEP,
};

static inline void add_to(struct tracker *tracker, time_totals *totals, int32_t priority,
                          enum time_state state, int64_t ts, int64_t dur) {
    struct time_total *total = totals->items;
    size_t left = totals->count;
    for (; left && (total->priority != priority || total->state != state); left--)
        total++;
    if (!left) {
        if (!ARRAY_PUSH(tracker->status, totals, (struct time_total){priority, state, {0}}))
            return;
        total = &totals->items[totals->count - 1];
    }
    total_add(&total->total, ts, dur);
}

void state_count(struct tracker *tracker, struct thread *thread, enum time_state state, int32_t cpu,
                 int64_t start, int64_t end) {
    if (state != TIME_RUNNING)
        thread->off_cpu += end - start;
    if (!window_overlaps(tracker->window, start, end))
        return;
    int64_t ts = window_start(tracker->window, start),
            dur = window_dur(tracker->window, start, end);
    thread->time.of[USE_OF[state]] += dur;
    if (thread->tid)
        add_to(tracker, &thread->totals, thread->priority, state, ts, dur);
    if (state == TIME_RUNNING && cpu >= 0)
        add_to(tracker, &tracker->cpus[cpu].totals, thread->priority,
               thread->tid ? TIME_RUNNING : TIME_IDLE, ts, dur);
}

static bool has_state(const struct thread *thread) {
    return thread->phase != PHASE_UNKNOWN && thread->phase != PHASE_DEAD;
}

/* A sleeper may have been woken, and have run, on any CPU that lost events. */
static bool spans_gap(const struct tracker *tracker, const struct thread *thread) {
    return thread->phase != PHASE_RUNNING && thread->since < tracker->gap_until;
}

static void leave_cpu(struct tracker *tracker, const struct thread *thread) {
    if (thread->phase == PHASE_RUNNING && tracker->cpus[thread->cpu].current == thread)
        tracker->cpus[thread->cpu].current = NULL;
}

void state_cut(struct tracker *tracker, struct thread *thread) {
    if (thread->phase == PHASE_ASLEEP && thread->has_unsettled_wait)
        wait_end_sleep(thread, UNKNOWN);
    leave_cpu(tracker, thread);
    thread->phase = PHASE_UNKNOWN;
    thread->has_early_waking = false;
}

void state_miss_end(struct tracker *tracker, struct thread *thread) {
    tracker->ends[thread->phase].missed += !spans_gap(tracker, thread);
    state_cut(tracker, thread);
}

/* A recording of some tasks only, or a filtered one, leaves states open that have long ended. */
static bool shows_ends(const struct tracker *tracker, enum phase phase) {
    int64_t missed = tracker->ends[phase].missed;
    return missed < FEWEST_TELLING_MISSES || missed * 4 < tracker->ends[phase].seen;
}

void state_end(struct tracker *tracker, struct thread *thread, enum task_state end_state) {
    if (!has_state(thread) || spans_gap(tracker, thread)) {
        state_cut(tracker, thread);
        return;
    }
    tracker->ends[thread->phase].seen++;
    bool was_running = thread->phase == PHASE_RUNNING;
    state_count(tracker, thread, time_state_of(thread), thread->cpu, thread->since, tracker->now);
    if (thread->row && tracker->now <= tracker->window.to)
        timeline_close(&tracker->storage->timeline, thread->row,
                       tracker->now - window_start(tracker->window, thread->since),
                       was_running ? (int)end_state : -1);
    if (thread->phase == PHASE_ASLEEP && thread->has_unsettled_wait)
        wait_end_sleep(thread, tracker->now);
    leave_cpu(tracker, thread);
}

void state_finish(struct tracker *tracker, struct thread *thread) {
    if (has_state(thread) && (spans_gap(tracker, thread) || !shows_ends(tracker, thread->phase)))
        state_cut(tracker, thread);
    if (has_state(thread))
        state_count(tracker, thread, time_state_of(thread), thread->cpu, thread->since,
                    tracker->now);
    wait_settle(tracker, thread);
    thread->since = has_state(thread) ? tracker->now : thread->since;
}

static int64_t add_row(struct tracker *tracker, const struct thread *thread, int64_t ts,
                       struct timeline_row row) {
    row.ts = window_start(tracker->window, ts);
    row.dur = -1;
    row.utid = thread->utid;
    return timeline_add(&tracker->storage->timeline, row);
}

void state_begin(struct tracker *tracker, struct thread *thread, enum phase phase,
                 struct timeline_row row) {
    if (!has_state(thread))
        thread->tracked_since = tracker->now;
    thread->phase = phase;
    thread->since = tracker->now;
    thread->row = tracker->in_window ? add_row(tracker, thread, tracker->now, row) : 0;
}

/* The default priority is stored as 0, which takes no room. */
static struct timeline_row run_row(const struct thread *thread) {
    return (struct timeline_row){.role = thread->tid ? ROW_RUN : ROW_IDLE_RUN,
                                 .cpu = (int16_t)thread->cpu,
                                 .link = (uint8_t)((uint32_t)thread->priority - DEFAULT_PRIORITY),
                                 .other = thread->priority == NO_PRIORITY};
}

int32_t priority_of(int64_t number) {
    return number >= LOWEST_PRIORITY && number <= HIGHEST_PRIORITY ? (int32_t)number : NO_PRIORITY;
}

void state_begin_run(struct tracker *tracker, struct thread *thread, int32_t cpu,
                     int64_t priority) {
    thread->cpu = cpu;
    thread->priority = priority_of(priority);
    thread->has_early_waking = false;
    state_begin(tracker, thread, PHASE_RUNNING, run_row(thread));
    if (cpu >= 0)
        tracker->cpus[cpu].current = thread;
}

struct waker waker_of(const struct occurrence *occurrence, int64_t event_row) {
    const struct thread *emitter = occurrence->emitter;
    bool has_run = emitter && emitter->phase == PHASE_RUNNING && emitter->row;
    return (struct waker){.row = has_run ? emitter->row : event_row,
                          .row_is_run = has_run && emitter->tid,
                          .context = occurrence->event->context,
                          .cpu = occurrence->event->cpu,
                          .tid = emitter ? emitter->tid : -1,
                          .utid = emitter ? emitter->utid : -1};
}

struct timeline_row woken_row(const struct tracker *tracker, struct waker waker) {
    if (!waker.row)
        return (struct timeline_row){.role = ROW_STATE, .detail = STATE_RUNNABLE};
    return (struct timeline_row){
        .role = ROW_WOKEN,
        .detail = (uint8_t)(waker.context | (waker.row_is_run ? DETAIL_WAKER_RUNS : 0)),
        .other = (uint32_t)(tracker->storage->timeline.last_id + 1 - waker.row)};
}

void state_end_by_waker(struct tracker *tracker, struct thread *thread, struct waker waker) {
    thread->waker = waker;
    thread->has_early_waking = false;
    if (thread->phase == PHASE_ASLEEP && !spans_gap(tracker, thread))
        wait_note_waker(tracker, thread);
    state_end(tracker, thread, STATE_UNKNOWN);
}

void state_wake(struct tracker *tracker, struct thread *thread, struct waker waker) {
    state_end_by_waker(tracker, thread, waker);
    state_begin(tracker, thread, PHASE_WOKEN, woken_row(tracker, waker));
}

void states_enter_window(struct tracker *tracker) {
    struct thread *thread;
    DL_FOREACH (tracker->threads->all, thread) {
        if (!has_state(thread))
            continue;
        struct timeline_row row = {.role = ROW_STATE,
                                   .detail = thread->phase == PHASE_WOKEN ? STATE_RUNNABLE
                                                                          : (uint8_t)thread->state};
        thread->row = add_row(tracker, thread, thread->since,
                              thread->phase == PHASE_RUNNING ? run_row(thread) : row);
        thread->has_rows = true;
        if (thread->phase == PHASE_ASLEEP && thread->has_unsettled_wait)
            thread->io->wait.row = thread->row;
    }
}

struct time_by_use state_clocks(const struct tracker *tracker, const struct thread *thread) {
    struct time_by_use clocks = thread->time;
    if (has_state(thread) && !spans_gap(tracker, thread))
        clocks.of[USE_OF[time_state_of(thread)]] +=
            window_dur(tracker->window, thread->since, tracker->now);
    return clocks;
}

const struct time_by_use *state_time_since(const struct tracker *tracker,
                                           const struct thread *thread,
                                           struct time_by_use *before) {
    struct time_by_use now = state_clocks(tracker, thread);
    for (int use = 0; use < USE_COUNT; use++)
        before->of[use] = now.of[use] - before->of[use];
    return tracker->records_switches ? before : NULL;
}
