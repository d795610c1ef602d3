/* Threads and processes: who a tid is now, and what is known of it. */
#pragma once

#include "trackers/tracker.h"

struct waker {
    int64_t row; /* Its run, or else the event. 0 when there is neither. */
    bool row_is_run;
    enum context context;
    int32_t cpu, tid, utid; /* -1 when unknown. */
};

struct process {
    int32_t pid;  /* -1 while we know only which threads belong together. */
    int32_t upid; /* -1 until something needs it. */
    int references;
    struct process *parent, *merged_into;
    char *listed_name, *main_thread_name, *cmdline;
    int64_t start_ts, end_ts, uid;
};

enum { THREAD_NAME_SIZE = 64 };

struct thread {
    int32_t tid;
    int32_t utid; /* -1 while only hints have mentioned it. */

    enum phase phase;
    enum task_state state; /* What it was last switched out in. */
    int32_t cpu, priority;
    int64_t since, row;
    int64_t tracked_since; /* Since then no state is missing. */
    int64_t off_cpu;       /* All the time that it is known not to have run. */
    bool has_early_waking, has_unsettled_wait;
    struct waker waker;
    struct time_by_use time;
    time_totals totals;

    uint8_t name_length;
    bool has_name, name_is_sure;
    char name[THREAD_NAME_SIZE];
    struct process *process;
    int64_t start_ts, end_ts, first_seen;
    bool is_listed, is_kernel_thread, has_rows, is_leaving;
    struct thread *prev, *next;

    /* These are made when first needed. */
    struct thread_io *io;
    struct thread_calls *calls;
};

/* What a thread has open. */
struct thread_calls {
    int64_t track_id;
    ARRAY(struct open_slice) slices;
    struct {
        bool is_open;
        struct syscall_key key;
        int64_t since;
    } syscall;
    ARRAY(struct held_lock) locks;
};

struct threads {
    struct thread **by_tid; /* Up to the highest tid that the census found. */
    struct thread *all;     /* In the order in which they turned up. */
    struct map processes;
    ARRAY(struct thread *) leaving; /* Those that have ended, oldest first. */
    int32_t idle_utid;
};

bool threads_open(struct tracker *tracker);
/* Finishes and stores every thread and process. */
void threads_close(struct tracker *tracker);

enum { MOST_LEAVING_THREADS = 8192 };
/* Stores and frees the half of the ended threads that ended first. For use between events. */
void threads_retire_oldest(struct tracker *tracker);

struct thread *thread_look_up(struct tracker *tracker, struct cpu *cpu, int32_t tid,
                              struct str comm);
void thread_rename(struct tracker *tracker, struct thread *thread, struct str name, bool is_sure);

/* The thread that an event means by a tid, and a name that may be absent. NULL for tid -1. */
static inline struct thread *thread_for(struct tracker *tracker, struct cpu *cpu, int32_t tid,
                                        struct str comm) {
    struct thread *thread = tid > 0 ? tracker->threads->by_tid[tid] : NULL;
    if (!thread || thread->utid < 0 || thread->is_leaving)
        return thread_look_up(tracker, cpu, tid, comm);
    if (comm.at &&
        !(thread->name_is_sure && str_equal(comm, (struct str){thread->name, thread->name_length})))
        thread_rename(tracker, thread, comm, true);
    return thread;
}

static inline struct str thread_name(const struct thread *thread) {
    return thread->has_name ? (struct str){thread->name, thread->name_length} : (struct str){0};
}

/* For a tid kept from earlier. NULL if that thread is gone. */
static inline struct thread *thread_find(const struct tracker *tracker, int32_t tid, int32_t utid) {
    struct thread *thread = tid > 0 ? tracker->threads->by_tid[tid] : NULL;
    return thread && thread->utid == utid ? thread : NULL;
}

/* The last thread with the tid, or a new one that is not yet seen in an event. */
struct thread *thread_mentioned(struct tracker *tracker, int32_t tid);
/* A thread that is known to be new. */
struct thread *thread_create(struct tracker *tracker, int32_t tid);
/* Notes that it has died or been freed. It is kept a while, for events that still mention it. */
void thread_leave(struct tracker *tracker, struct thread *thread);
struct thread_calls *thread_calls(struct tracker *tracker, struct thread *thread);

/* Whether lost events may hide something that the thread did since then. */
static inline bool thread_lost_since(const struct tracker *tracker, const struct thread *thread,
                                     int64_t since) {
    return since < tracker->gap_until &&
           !(thread->phase == PHASE_RUNNING && thread->tracked_since <= since);
}
