/* Gathers what the trace says of each wait: its sleep, its waker, and the reports of it. */
#include "trackers/calls.h"
#include "trackers/stacks.h"
#include "trackers/thread_io.h"

enum {
    /* Two events of one wakeup, or a sleep's start by two accounts, are no further apart. */
    SAME_MOMENT = 1000 * 1000,
    /* perf repeats a report within this time, if not within the wait's own length. */
    LONGEST_REPEAT_GAP = 100 * 1000,
    LONGEST_COMPLETION_TO_WAKING = 200 * 1000,
};

#define LONGEST_DELAY (INT64_C(1) << 55)

struct thread_io *thread_io(struct tracker *tracker, struct thread *thread) {
    if (!thread || !thread->tid)
        return NULL;
    if (!thread->io)
        thread->io = allocate(tracker->status, sizeof *thread->io);
    return thread->io;
}

void thread_io_release(struct tracker *tracker, struct thread *thread) {
    if (!thread->io)
        return;
    tracker->chain_links -= thread->io->links.count;
    free(thread->io->links.items);
    free(thread->io);
}

static struct wait *begin_wait(struct tracker *tracker, struct thread *thread) {
    wait_settle(tracker, thread);
    struct thread_io *io = thread_io(tracker, thread);
    if (!io)
        return NULL;
    thread->has_unsettled_wait = true;
    io->wait = (struct wait){.start = moment_of(tracker, thread),
                             .end = UNKNOWN,
                             .waker = {.tid = -1, .utid = -1},
                             .delay = UNKNOWN,
                             .stat_ino = UNKNOWN,
                             .reason_io = UNKNOWN,
                             .stack.is_io = UNKNOWN,
                             .syscall = syscalls_open_name(tracker, thread),
                             .slice_id = markers_open_slice(tracker, thread)};
    return &io->wait;
}

static struct wait *unsettled_wait(const struct thread *thread) {
    return thread->has_unsettled_wait ? &thread->io->wait : NULL;
}

/* Some kernels give the reason just before the switch-out. */
static bool is_reason_alone(const struct tracker *tracker, const struct wait *wait) {
    return !wait->state && wait->delay == UNKNOWN && wait->reason_io != UNKNOWN &&
           tracker->now - wait->reason_ts <= SAME_MOMENT && wait->reason_by_itself;
}

void wait_settle_at_switch_out(struct tracker *tracker, struct thread *thread,
                               enum task_state state) {
    if (!state_is_blocked(state) || !is_reason_alone(tracker, &thread->io->wait))
        wait_settle(tracker, thread);
}

void wait_note_activity(struct tracker *tracker, struct thread *thread) {
    const struct wait *wait = &thread->io->wait;
    if (!wait->is_asleep && !is_reason_alone(tracker, wait))
        wait_settle(tracker, thread);
}

void wait_begin_sleep(struct tracker *tracker, const struct occurrence *occurrence,
                      struct thread *thread) {
    if (thread->io)
        thread->io->last_report.delay = UNKNOWN;
    if (!state_is_blocked(thread->state) && thread->state != STATE_IDLE) {
        thread_io_move_on(thread);
        return;
    }
    struct wait *wait = unsettled_wait(thread);
    if (!wait && !(wait = begin_wait(tracker, thread)))
        return;
    wait->state = thread->state;
    wait->start = moment_of(tracker, thread);
    wait->row = thread->row;
    wait->is_asleep = true;
    if (occurrence->stack.id)
        wait->stack = occurrence->stack;
}

void wait_note_waker(struct tracker *tracker, struct thread *thread) {
    struct wait *wait = unsettled_wait(thread);
    struct waker waker = thread->waker;
    if (wait) {
        wait->waker = waker;
        const struct cpu *cpu = &tracker->cpus[waker.cpu];
        if (tracker->now - cpu->last_completion.ts <= LONGEST_COMPLETION_TO_WAKING &&
            cpu->last_completion.ts >= wait->start.ts)
            wait->waker_disk_id = cpu->last_completion.disk_id;
    } else if (waker.context == CONTEXT_TASK && tracker->chain_links &&
               thread->state == STATE_SLEEPING) {
        /* Most sleeps end by a timer, so here a waker of unknown context is not enough. */
        chain_follow(tracker, thread, waker,
                     (struct chain_row){
                         .state_id = thread->row, .ts = thread->since, .state = thread->state},
                     tracker->now);
    }
}

void wait_end_sleep(struct thread *thread, int64_t end) {
    struct wait *wait = &thread->io->wait;
    if (!wait->is_asleep)
        return;
    wait->is_asleep = false;
    wait->is_cut = end == UNKNOWN;
    wait->end = end;
}

static struct thread *subject_of(struct tracker *tracker, struct occurrence *occurrence,
                                 bool is_whole) {
    const struct event *event = occurrence->event;
    struct thread *thread = thread_for(tracker, occurrence->cpu, event_tid(event, FIELD_PID),
                                       event_text(event, FIELD_COMM));
    if (!thread || !is_whole)
        tracker_note(tracker, STAT_MALFORMED_EVENTS);
    return is_whole ? thread : NULL;
}

static bool is_in_doubt(const struct tracker *tracker, const struct wait *wait) {
    return wait->is_cut || (wait->is_asleep && wait->start.ts < tracker->gap_until);
}

/* Whether a report of a delay that ends now is about this wait. */
static bool delay_fits(const struct tracker *tracker, const struct wait *wait, int64_t delay) {
    int64_t start = tracker->now - delay;
    if (wait->state)
        return !is_in_doubt(tracker, wait) || start <= wait->start.ts + SAME_MOMENT;
    return tracker->now - wait->start.ts <= SAME_MOMENT ||
           llabs(start - wait->start.ts) <= SAME_MOMENT;
}

/* A new wait could not have fitted between two reports that are closer than its length. */
static bool is_repeat(const struct tracker *tracker, struct thread_io *io, int64_t delay) {
    bool repeats = io->last_report.delay == delay && io->last_report.ts &&
                   tracker->now - io->last_report.ts < MAX(delay, LONGEST_REPEAT_GAP);
    io->last_report.ts = tracker->now;
    io->last_report.delay = delay;
    return repeats;
}

static void on_stat_iowait(struct tracker *tracker, struct occurrence *occurrence) {
    int64_t delay = event_int(occurrence->event, FIELD_DELAY);
    struct thread *thread = subject_of(tracker, occurrence, delay >= 0 && delay < LONGEST_DELAY);
    store_instant(tracker, occurrence, thread);
    struct thread_io *io = thread_io(tracker, thread);
    if (!io)
        return;
    if (is_repeat(tracker, io, delay)) {
        tracker_note(tracker, STAT_REPEATED_IOWAIT_REPORTS);
        return;
    }
    struct wait *wait = unsettled_wait(thread);
    if (!wait || wait->delay != UNKNOWN || !delay_fits(tracker, wait, delay)) {
        if (!(wait = begin_wait(tracker, thread)))
            return;
        wait->start.ts -= delay;
    }
    wait->delay = delay;
    wait->stat_ts = tracker->now;
    wait->stat_ino = event_int(occurrence->event, FIELD_INO);
}

static void on_stat_blocked(struct tracker *tracker, struct occurrence *occurrence) {
    int64_t delay = event_int(occurrence->event, FIELD_DELAY);
    struct thread *thread = subject_of(tracker, occurrence, delay >= 0 && delay < LONGEST_DELAY);
    struct wait *wait = thread ? unsettled_wait(thread) : NULL;
    if (wait && delay_fits(tracker, wait, delay))
        wait->has_stat_blocked = true;
}

static bool reason_fits(const struct tracker *tracker, const struct wait *wait) {
    if (wait->state)
        return wait->reason_io == UNKNOWN || tracker->now - wait->reason_ts <= SAME_MOMENT ||
               !is_in_doubt(tracker, wait);
    return wait->reason_io == UNKNOWN && tracker->now - wait->stat_ts <= SAME_MOMENT;
}

static void on_blocked_reason(struct tracker *tracker, struct occurrence *occurrence) {
    struct event *event = occurrence->event;
    struct value *io_wait = event_value(event, FIELD_IO_WAIT);
    bool is_whole = io_wait && io_wait->kind == VALUE_INT;
    if (is_whole)
        io_wait->number = io_wait->number != 0;
    struct thread *thread = subject_of(tracker, occurrence, is_whole);
    store_instant(tracker, occurrence, thread);
    if (!is_whole || !thread_io(tracker, thread))
        return;
    struct wait *wait = unsettled_wait(thread);
    if ((!wait || !reason_fits(tracker, wait)) && !(wait = begin_wait(tracker, thread)))
        return;
    wait->reason_io = io_wait->number;
    wait->reason_ts = tracker->now;
    wait->reason_by_itself = thread == occurrence->emitter;
    wait->reason_kind = kind_of_function(event_text(event, FIELD_FUNCTION));
    wait->reason_function = storage_name(tracker->storage, event_text(event, FIELD_FUNCTION));
}

static struct wait *wait_just_begun(const struct occurrence *occurrence) {
    const struct thread *thread = occurrence->emitter;
    struct wait *wait = thread ? unsettled_wait(thread) : NULL;
    return wait && wait->state && occurrence->cpu->switched_out_utid == thread->utid ? wait : NULL;
}

static void on_kernel_stack(struct tracker *tracker, struct occurrence *occurrence) {
    (void)tracker;
    struct wait *wait = wait_just_begun(occurrence);
    if (wait && !wait->stack.id)
        wait->stack = occurrence->stack;
}

static void on_user_stack(struct tracker *tracker, struct occurrence *occurrence) {
    struct wait *wait = wait_just_begun(occurrence);
    if (wait && !wait->has_user_stack) {
        wait->has_user_stack = true;
        wait->stack = stacks_join(tracker, occurrence->stack, wait->stack);
    }
}

const struct handler WAIT_HANDLERS[] = {
    {"sched_stat_iowait", on_stat_iowait, NULL},
    {"sched_stat_blocked", on_stat_blocked, NULL},
    {"sched_blocked_reason", on_blocked_reason, NULL},
    {"kernel_stack", on_kernel_stack, NULL},
    {"user_stack", on_user_stack, NULL},
    {0},
};
