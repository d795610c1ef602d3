/* Decides what a wait was, from all that has been gathered about it, and stores it. */
#include "trackers/thread_io.h"

/* The kernel's own word outranks what a stack suggests. */
static void judge(const struct tracker *tracker, const struct wait *wait, struct wait_row *row) {
    if (wait->delay != UNKNOWN) {
        row->io_wait = 1;
        row->evidence = EVIDENCE_STAT_IOWAIT;
    } else if (wait->reason_io != UNKNOWN) {
        row->io_wait = wait->reason_io;
        row->evidence = EVIDENCE_BLOCKED_REASON;
    } else if (wait->has_stat_blocked && tracker->records_iowait) {
        row->io_wait = 0;
    } else {
        row->io_wait = wait->stack.is_io;
        row->evidence = EVIDENCE_STACK;
    }
}

struct span {
    int64_t start, end; /* The end is UNKNOWN if it cannot be known. */
};

static struct span sleep_span(const struct tracker *tracker, const struct wait *wait) {
    return (struct span){wait->start.ts, wait->is_asleep ? tracker->now : wait->end};
}

static struct span io_span(const struct tracker *tracker, const struct wait *wait) {
    if (wait->delay != UNKNOWN)
        return (struct span){wait->stat_ts - wait->delay, wait->stat_ts};
    return sleep_span(tracker, wait);
}

static bool is_in_window(const struct tracker *tracker, struct span span) {
    return window_overlaps(tracker->window, span.start,
                           span.end == UNKNOWN ? span.start : span.end);
}

static int64_t dur_of(const struct tracker *tracker, struct span span) {
    return span.end == UNKNOWN ? UNKNOWN : window_dur(tracker->window, span.start, span.end);
}

static void describe(struct tracker *tracker, const struct thread *thread, struct wait_row *row) {
    const struct wait *wait = &thread->io->wait;
    struct span io = io_span(tracker, wait), sleep = sleep_span(tracker, wait);
    row->utid = thread->utid;
    row->ts = window_start(tracker->window, io.start);
    row->dur = dur_of(tracker, io);
    row->unfinished = (wait->is_asleep && wait->delay == UNKNOWN) || io.end > tracker->window.to;
    row->function = wait->reason_function ? wait->reason_function : wait->stack.function;
    row->stack_id = wait->stack.id;
    row->syscall = wait->syscall ? wait->syscall : wait->stack.syscall;
    row->slice_id = wait->slice_id;
    row->waker_context = wait->waker.context;
    /* Only an interrupt can make the idle task wake someone. */
    row->waker_utid = in_interrupt(wait->waker.context) || !wait->waker.tid ? -1 : wait->waker.utid;
    row->state = wait->row ? wait->state : STATE_UNKNOWN;
    row->state_id = wait->row;
    row->state_ts = wait->row ? window_start(tracker->window, sleep.start) : UNKNOWN;
    row->state_dur = wait->row ? dur_of(tracker, sleep) : UNKNOWN;
}

static void settle_iowait(struct tracker *tracker, struct thread *thread, struct wait_row *row) {
    const struct wait *wait = &thread->io->wait;
    struct span io = io_span(tracker, wait);
    attribute_wait(tracker, thread, row);
    if (state_is_blocked(row->state) && row->state_dur != UNKNOWN) {
        thread->time.of[USE_BLOCKED] -= row->state_dur;
        thread->time.of[USE_IOWAIT] += row->state_dur;
    }
    if (!is_in_window(tracker, io) && !wait->row)
        return;
    row->id = storage_new_id(tracker->storage, TABLE_WAIT);
    if (io.end != UNKNOWN)
        chain_add_link(tracker, thread, (struct chain_link){row->id, io.start, io.end, 0});
}

static void settle_other(struct tracker *tracker, struct thread *thread, struct wait_row *row) {
    const struct wait *wait = &thread->io->wait;
    if (wait->state == STATE_IDLE)
        thread_io_move_on(thread);
    if (!state_is_blocked(row->state))
        return;
    row->id = storage_new_id(tracker->storage, TABLE_WAIT);
    if (wait->end == UNKNOWN || row->waker_utid < 0)
        return;
    row->indirect_dur = chain_follow(
        tracker, thread, wait->waker,
        (struct chain_row){.state_id = wait->row, .ts = wait->start.ts, .state = wait->state},
        wait->end);
}

void wait_settle(struct tracker *tracker, struct thread *thread) {
    if (!thread->has_unsettled_wait)
        return;
    thread->has_unsettled_wait = false;
    struct wait *wait = &thread->io->wait;
    /* Another wait is beginning, so this one's end went unseen. */
    if (wait->is_asleep && !tracker->is_finishing)
        wait_end_sleep(thread, UNKNOWN);
    struct wait_row row = {0};
    judge(tracker, wait, &row);
    describe(tracker, thread, &row);
    thread->is_kernel_thread |= wait->stack.of_kernel_thread;
    if (row.io_wait == 1)
        settle_iowait(tracker, thread, &row);
    else
        settle_other(tracker, thread, &row);
    if (wait->row && (row.io_wait != UNKNOWN || row.function))
        store_blocked_state(tracker->storage, wait->row, row.io_wait, row.function);
    if (row.id) {
        store_wait(tracker->storage, &row);
        thread->has_rows = true;
    }
    file_ops_settle(tracker, thread, row.io_wait == 1);
}
