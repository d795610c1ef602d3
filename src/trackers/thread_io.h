/*
 * What a thread has been doing with files and disks, and the wait that it is in or has just left.
 * Reports of a wait come before, at and after its end, so it is settled only when the thread next
 * does something.
 */
#pragma once

#include "trackers/thread.h"

struct file;
struct file_op;

/* A moment in a thread's life, to tell how long it has run since. */
struct moment {
    int64_t ts, off_cpu;
};

struct wait {
    enum task_state state; /* STATE_UNKNOWN for a report with no sleep to go with it. */
    struct moment start;
    int64_t row, end;
    bool is_asleep, is_cut;
    struct waker waker;
    int64_t waker_disk_id; /* Of a completion that came just before the waking. */

    int64_t delay, stat_ts; /* From sched_stat_iowait, or UNKNOWN. */
    bool has_stat_blocked;
    int64_t reason_io, reason_ts; /* From sched_blocked_reason, or UNKNOWN. */
    uint32_t reason_function;
    enum io_kind reason_kind;
    bool reason_by_itself, has_user_stack;
    int64_t stat_ino;
    struct stack stack;
    uint32_t syscall;
    int64_t slice_id;
};

/* The last file event that may lead to a wait. */
struct file_clue {
    bool is_fresh; /* No wait has used it yet. */
    uint32_t serial, event;
    enum io_kind kind;
    struct moment at;
    struct file_key key;
    struct file *file;    /* NULL until something needs it. */
    int64_t completed_ts; /* When a request that it led to was last done. */
};

/* The thread's last submission to a disk, or its last use of the disk's own cache. */
struct submission {
    bool is_fresh, is_metadata, is_write, is_flush;
    struct moment at;
    int64_t disk_id;
};

/* A time in which the thread was held up by an iowait: its own, or one further down a chain. */
struct chain_link {
    int64_t iowait_id, start, end;
    int32_t depth;
};

struct thread_io {
    struct wait wait;
    struct {
        int64_t ts, delay;
    } last_report;
    struct file_clue clue;
    struct submission submission;
    struct {
        int64_t ts, disk_id;
    } completion; /* Of its own last request. */
    struct file_op *open_op, *ended_ops;
    ARRAY(struct chain_link) links;
    int64_t links_forgotten_until;
};

/* NULL on failure, and for no thread or the idle one. */
struct thread_io *thread_io(struct tracker *tracker, struct thread *thread);
void thread_io_release(struct tracker *tracker, struct thread *thread);

static inline struct moment moment_of(const struct tracker *tracker, const struct thread *thread) {
    return (struct moment){tracker->now, thread->off_cpu};
}

/*
 * A thread that runs for longer than this between a clue and a wait has moved on to other work. An
 * operation takes far less, but in a virtual machine the host can stop a running thread.
 */
static inline bool is_soon_after(struct moment earlier, struct moment later) {
    enum { LONGEST_RUN_IN_ONE_OPERATION = 40 * 1000 * 1000 };
    return (later.ts - earlier.ts) - (later.off_cpu - earlier.off_cpu) <=
           LONGEST_RUN_IN_ONE_OPERATION;
}

/* The thread has finished with whatever it was doing. */
static inline void thread_io_move_on(struct thread *thread) {
    if (thread->io)
        thread->io->clue.is_fresh = thread->io->submission.is_fresh = false;
}

/* waits.c */
void wait_begin_sleep(struct tracker *tracker, const struct occurrence *occurrence,
                      struct thread *thread);
/* Call while the thread is still asleep, with its `waker` set. */
void wait_note_waker(struct tracker *tracker, struct thread *thread);
/* `end` is UNKNOWN for a sleep that is cut. */
void wait_end_sleep(struct thread *thread, int64_t end);
/* Settles the wait if it is over. */
void wait_note_activity(struct tracker *tracker, struct thread *thread);
void wait_settle_at_switch_out(struct tracker *tracker, struct thread *thread,
                               enum task_state state);

/* settle.c: decides what the wait was, and stores it. */
void wait_settle(struct tracker *tracker, struct thread *thread);

/* attribution.c: sets the row's kind, file and disk. */
void attribute_wait(struct tracker *tracker, struct thread *thread, struct wait_row *row);

/* chains.c */
void chain_add_link(struct tracker *tracker, struct thread *thread, struct chain_link link);
/* Links a sleep to the iowaits that held up its waker, and returns the overlap. */
int64_t chain_follow(struct tracker *tracker, struct thread *thread, struct waker waker,
                     struct chain_row sleep, int64_t end);

/* file_ops.c */
struct open_file_op {
    struct file *file;
    uint32_t event;
    enum io_kind kind;
};
/* The operation that the thread is in, if any. */
bool file_op_of(const struct tracker *tracker, const struct thread *thread,
                struct open_file_op *op);
/* Stores the operations that ended during a wait, now that it is known whether that was I/O. */
void file_ops_settle(struct tracker *tracker, struct thread *thread, bool was_io);
void file_ops_close(struct tracker *tracker);
