/* Switches and wakeups. */
#include "trackers/states.h"
#include "trackers/thread_io.h"

/* How far apart two CPUs' clocks may be, so that a switch-in shows before its switch-out. */
enum { LONGEST_CLOCK_SKEW = 1000 * 1000 };

static void fill_in(struct event *event, enum field field, struct value value) {
    struct value *slot = event_value(event, field);
    if (slot && slot->kind == VALUE_NULL)
        *slot = value;
}

/* Compact switches leave out who was running, as that is whoever was last switched in. */
static void fill_in_prev(struct event *event, const struct thread *prev) {
    fill_in(event, FIELD_PREV_PID, int_value(prev->tid));
    fill_in(event, FIELD_PREV_COMM, known_text(thread_name(prev)));
    if (prev->priority != NO_PRIORITY)
        fill_in(event, FIELD_PREV_PRIO, int_value(prev->priority));
}

static enum task_state decode_state(struct tracker *tracker, struct event *event) {
    struct value *value = event_value(event, FIELD_PREV_STATE);
    enum task_state state =
        task_state_decode(tracker->encoding, value, event_text(event, FIELD_PREV_COMM));
    if (state == STATE_UNKNOWN)
        tracker_note(tracker, STAT_UNKNOWN_TASK_STATES);
    else
        *value = text_value(STATE_NAMES[state]);
    return state;
}

/* Returns whether this switch-out is the late end of a run that has been displaced. */
static bool end_displaced_run(struct tracker *tracker, struct occurrence *occurrence,
                              struct thread *prev, enum task_state state) {
    struct cpu *cpu = occurrence->cpu;
    bool is_late = cpu->displaced.utid && cpu->displaced.utid == prev->utid &&
                   tracker->now - cpu->displaced.until <= LONGEST_CLOCK_SKEW;
    if (!is_late)
        return false;
    int64_t since = cpu->displaced.since, until = cpu->displaced.until;
    state_count(tracker, prev, TIME_RUNNING, occurrence->event->cpu, since, until);
    if (cpu->displaced.row && until <= tracker->window.to)
        timeline_close(&tracker->storage->timeline, cpu->displaced.row,
                       window_dur(tracker->window, since, until), (int)state);
    return true;
}

static void end_run(struct tracker *tracker, struct occurrence *occurrence, struct thread *prev,
                    enum task_state state) {
    struct thread *expected = occurrence->cpu->current;
    int32_t priority = priority_of(event_int(occurrence->event, FIELD_PREV_PRIO));
    if (expected && expected != prev) {
        tracker_note(tracker, STAT_MISMATCHED_SWITCHES);
        state_miss_end(tracker, expected);
    }
    if (priority != NO_PRIORITY)
        prev->priority = priority;
    if (prev->phase == PHASE_RUNNING && prev->cpu == occurrence->event->cpu)
        state_end(tracker, prev, state);
    else if (expected || occurrence->event->cpu < 0)
        state_miss_end(tracker, prev);
    else /* The recording of this CPU has only just begun. */
        state_cut(tracker, prev);
}

static enum phase phase_after(enum task_state state) {
    if (state_is_runnable(state))
        return PHASE_PREEMPTED;
    return state_is_dead(state) ? PHASE_DEAD : PHASE_ASLEEP;
}

static void switch_out(struct tracker *tracker, struct occurrence *occurrence, struct thread *prev,
                       enum task_state state) {
    struct event *event = occurrence->event;
    if (end_displaced_run(tracker, occurrence, prev, state)) {
        store_instant(tracker, occurrence, prev);
        return;
    }
    end_run(tracker, occurrence, prev, state);
    if (!prev->tid || state == STATE_UNKNOWN) {
        prev->phase = PHASE_UNKNOWN;
        store_instant(tracker, occurrence, prev);
        return;
    }
    if (prev->has_unsettled_wait)
        wait_settle_at_switch_out(tracker, prev, state);
    enum phase phase = phase_after(state);
    prev->state = state;
    prev->has_early_waking &= phase == PHASE_ASLEEP;
    state_begin(tracker, prev, phase,
                (struct timeline_row){
                    .role = ROW_SWITCH_OUT,
                    .detail = (uint8_t)state,
                    .cpu = (int16_t)event->cpu,
                    .link = tracker->in_window ? storage_arg_set(tracker->storage, event) : 0});
    occurrence->is_stored = true;
    if (phase == PHASE_DEAD)
        thread_leave(tracker, prev);
    if (phase == PHASE_ASLEEP)
        wait_begin_sleep(tracker, occurrence, prev);
}

/* A waking just before the switch-out, and none since: the thread never really slept. */
static void wake_at_switch_out(struct tracker *tracker, struct thread *thread) {
    int64_t now = tracker->now;
    bool in_window = tracker->in_window;
    /* A row from the start of a window is for all the time since, so it has to end there. */
    tracker->now = in_window ? window_start(tracker->window, thread->since) : thread->since;
    state_wake(tracker, thread, thread->waker);
    tracker->now = now;
}

static void switch_in(struct tracker *tracker, int32_t cpu, struct thread *next, int64_t priority) {
    if (next->phase == PHASE_RUNNING) {
        struct cpu *other = &tracker->cpus[next->cpu];
        other->displaced = (__typeof__(other->displaced)){next->tid ? next->utid : 0, next->row,
                                                          next->since, tracker->now};
        state_cut(tracker, next);
    }
    if (next->phase == PHASE_ASLEEP && next->has_early_waking && next->since >= tracker->gap_until)
        wake_at_switch_out(tracker, next);
    if (next->priority == NO_PRIORITY)
        next->priority = priority_of(priority);
    state_end(tracker, next, STATE_UNKNOWN);
    /* With no CPU column, the idle tasks cannot be told apart. */
    if (next->tid || cpu >= 0)
        state_begin_run(tracker, next, cpu, priority);
}

static void on_switch(struct tracker *tracker, struct occurrence *occurrence) {
    struct event *event = occurrence->event;
    struct cpu *cpu = occurrence->cpu;
    int32_t prev_tid = event_tid(event, FIELD_PREV_PID),
            next_tid = event_tid(event, FIELD_NEXT_PID);
    if (next_tid < 0 || !event_value(event, FIELD_PREV_STATE)) {
        tracker_note(tracker, STAT_MALFORMED_EVENTS);
        if (cpu->current)
            state_cut(tracker, cpu->current);
        return;
    }
    struct thread *prev =
        prev_tid < 0 ? occurrence->emitter
                     : thread_for(tracker, cpu, prev_tid, event_text(event, FIELD_PREV_COMM));
    if (prev && prev_tid < 0)
        fill_in_prev(event, prev);
    occurrence->emitter = prev;
    enum task_state state = decode_state(tracker, event);
    if (prev)
        switch_out(tracker, occurrence, prev, state);
    else
        store_instant(tracker, occurrence, NULL);
    cpu->displaced.utid = 0;
    cpu->in_hardirq = false;
    cpu->in_softirq = false;
    cpu->switched_out_utid = prev ? prev->utid : 0;

    struct thread *next = thread_for(tracker, cpu, next_tid, event_text(event, FIELD_NEXT_COMM));
    if (next)
        switch_in(tracker, event->cpu, next, event_int(event, FIELD_NEXT_PRIO));
}

/*
 * perf's own records follow sched_switch, and then add nothing. But a recording of some tasks has
 * the tracepoint only as they leave the CPU, and others have none. They do not tell S from D.
 */
static void on_perf_switch(struct tracker *tracker, struct occurrence *occurrence) {
    const struct event *event = occurrence->event;
    struct thread *thread = occurrence->emitter;
    if (!thread || (event->tid < 0 && tracker->records_switches))
        return;
    bool runs_here = thread->phase == PHASE_RUNNING && thread->cpu == event->cpu;
    bool is_out = event_int(event, FIELD_OUT) == 1;
    if (!is_out && !runs_here) {
        if (occurrence->cpu->current)
            state_miss_end(tracker, occurrence->cpu->current);
        switch_in(tracker, event->cpu, thread, thread->priority);
    } else if (is_out && runs_here) {
        thread->state = event_int(event, FIELD_PREEMPT) == 1 ? STATE_RUNNABLE : STATE_UNKNOWN;
        state_end(tracker, thread, thread->state);
        thread->phase = PHASE_UNKNOWN;
        if (thread->tid && thread->state == STATE_RUNNABLE)
            state_begin(tracker, thread, PHASE_PREEMPTED,
                        (struct timeline_row){.role = ROW_STATE, .detail = STATE_RUNNABLE});
    }
}

/* A preempted thread may have been about to sleep. Perfetto starts a new row then, and so do we. */
static bool can_be_woken(const struct thread *thread) {
    if (thread->phase == PHASE_PREEMPTED)
        return thread->state != STATE_RUNNABLE;
    return thread->tid && thread->phase != PHASE_RUNNING && thread->phase != PHASE_WOKEN;
}

enum wake_event { WAKING, WAKEUP, WAKEUP_NEW };
static const enum wake_event WAKE_EVENTS[] = {WAKING, WAKEUP, WAKEUP_NEW};

static int64_t store_wake_event(struct tracker *tracker, struct occurrence *occurrence,
                                struct thread *thread) {
    return *(const enum wake_event *)occurrence->rule == WAKEUP_NEW
               ? store_event(tracker, occurrence)
               : store_instant(tracker, occurrence, thread);
}

static void wake(struct tracker *tracker, struct occurrence *occurrence, struct thread *thread) {
    enum wake_event kind = *(const enum wake_event *)occurrence->rule;
    struct waker waker = waker_of(occurrence, 0);
    /* sched_wakeup may fire on the target CPU. The waking before it names the real waker. */
    bool follows_waking = kind == WAKEUP && thread->has_early_waking;
    if (!waker.row || follows_waking || kind == WAKEUP_NEW) {
        waker = waker_of(occurrence, store_wake_event(tracker, occurrence, thread));
        state_wake(tracker, thread, follows_waking ? thread->waker : waker);
        return;
    }
    /* The usual case, in which the event and the state share a row. */
    state_end_by_waker(tracker, thread, waker);
    struct timeline_row row = woken_row(tracker, waker);
    row.role = ROW_WAKING;
    row.detail |= kind == WAKEUP ? DETAIL_IS_WAKEUP : 0;
    row.cpu = (int16_t)occurrence->event->cpu;
    row.link = tracker->in_window ? storage_arg_set(tracker->storage, occurrence->event) : 0;
    state_begin(tracker, thread, PHASE_WOKEN, row);
    occurrence->is_stored = true;
}

static void on_wake(struct tracker *tracker, struct occurrence *occurrence) {
    const struct event *event = occurrence->event;
    struct thread *thread = thread_for(tracker, occurrence->cpu, event_tid(event, FIELD_PID),
                                       event_text(event, FIELD_COMM));
    if (!thread) {
        tracker_note(tracker, STAT_MALFORMED_EVENTS);
        return;
    }
    if (thread->priority == NO_PRIORITY)
        thread->priority = priority_of(event_int(event, FIELD_PRIO));
    /* A thread that is behind its own waking is running, even if we did not see it start. */
    bool is_itself = thread == occurrence->emitter;
    if (event_int(event, FIELD_SUCCESS) != 0 && !is_itself && can_be_woken(thread)) {
        wake(tracker, occurrence, thread);
        return;
    }
    int64_t row = store_wake_event(tracker, occurrence, thread);
    if (thread->phase == PHASE_RUNNING) {
        thread->has_early_waking =
            *(const enum wake_event *)occurrence->rule == WAKING && !is_itself;
        thread->waker = waker_of(occurrence, row);
    }
}

const struct handler SCHED_HANDLERS[] = {
    {"sched_switch", on_switch, NULL},
    {EVENT_PERF_SWITCH, on_perf_switch, NULL},
    {"sched_waking", on_wake, &WAKE_EVENTS[WAKING]},
    {"sched_wakeup", on_wake, &WAKE_EVENTS[WAKEUP]},
    {"sched_wakeup_new", on_wake, &WAKE_EVENTS[WAKEUP_NEW]},
    {0},
};
