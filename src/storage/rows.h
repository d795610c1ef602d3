/*
 * The rows of every table but the timeline and the args. In them an id of 0, a utid or upid of -1,
 * a number that is UNKNOWN and a text whose `at` is NULL all become NULL.
 */
#pragma once

#include "storage/storage.h"

/* What a thread's time goes to. INDIRECT is the part of SLEEP and BLOCKED behind others' I/O. */
enum time_use {
    USE_RUNNING,
    USE_RUNNABLE,
    USE_SLEEP,
    USE_IOWAIT,
    USE_BLOCKED,
    USE_INDIRECT,
    USE_COUNT
};

struct time_by_use {
    int64_t of[USE_COUNT];
};

/* These numbers are stored, and sql/ names them. */
enum time_state { TIME_RUNNING, TIME_PREEMPTED, TIME_WAKEUP, TIME_SLEEP, TIME_BLOCKED, TIME_IDLE };
enum evidence { EVIDENCE_NONE, EVIDENCE_STACK, EVIDENCE_BLOCKED_REASON, EVIDENCE_STAT_IOWAIT };

struct total {
    int64_t count, dur, max_dur, max_ts;
};

static inline void total_add(struct total *total, int64_t ts, int64_t dur) {
    if (!total->count++ || dur > total->max_dur) {
        total->max_dur = dur;
        total->max_ts = ts;
    }
    total->dur = MIN(total->dur, TS_LIMIT - 1) + dur;
}

struct time_total {
    int32_t priority;
    enum time_state state;
    struct total total;
};

enum { NO_PRIORITY = INT32_MIN };

struct thread_row {
    int32_t utid, tid, upid;
    struct str name;
    int64_t start_ts, end_ts, is_main_thread, machine_id;
    bool is_kernel_thread;
};

struct process_row {
    int32_t upid, pid, parent_upid;
    struct str name, cmdline;
    int64_t start_ts, end_ts, uid, machine_id;
};

struct wait_row {
    int64_t id, ts, dur;
    bool unfinished;
    int32_t utid, waker_utid;
    enum context waker_context;
    int64_t io_wait;
    enum evidence evidence;
    enum task_state state; /* STATE_UNKNOWN where the trace shows no sleep. */
    int64_t state_id, state_ts, state_dur, indirect_dur;
    uint32_t function, kind, file_evidence, syscall;
    int64_t stack_id, file_id, disk_id, slice_id;
};

struct chain_row {
    int64_t state_id, ts, dur, iowait_id, overlap;
    int32_t utid, waker_utid, depth;
    enum task_state state;
};

struct file_op_row {
    int64_t ts, dur, file_id;
    int32_t utid;
    uint32_t op;
    const struct time_by_use *time;
};

struct request_row {
    int64_t disk_id, sector, bytes, queue_ts, issue_ts, complete_ts, error, requeues;
    int32_t utid;
    char rwbs[12];
};

struct slice_row {
    int64_t id, ts, dur, track_id, depth, parent_id;
    int64_t known_dur; /* Up to the end of the trace if it is open; UNKNOWN if it is cut. */
    struct str name;
    const struct time_by_use *time;
};

struct syscall_key {
    int64_t nr;
    int32_t utid;
    uint32_t name;
};

struct lock_total {
    int64_t acquired, contended, averaged_over;
    struct total waits;
};

void store_thread(struct storage *storage, const struct thread_row *row);
void store_process(struct storage *storage, const struct process_row *row);
/* For a thread, or else for a CPU. */
void store_time_total(struct storage *storage, int32_t utid, int64_t machine_id, int64_t cpu,
                      const struct time_total *row);
void store_blocked_state(struct storage *storage, int64_t state_id, int64_t io_wait,
                         uint32_t function);
/* With frames of its own, or else as a user stack and a kernel stack. */
void store_stack(struct storage *storage, int64_t id, struct str frames, int64_t user_id,
                 int64_t kernel_id);
void store_wait(struct storage *storage, const struct wait_row *row);
void store_chain(struct storage *storage, const struct chain_row *row);
void store_file(struct storage *storage, int64_t id, int64_t machine_id, struct file_key file,
                struct str path);
void store_file_op(struct storage *storage, const struct file_op_row *row);
void store_disk(struct storage *storage, int64_t id, int64_t machine_id, int64_t dev,
                int64_t busy_dur, int64_t max_depth);
void store_latency(struct storage *storage, int64_t disk_id, int64_t latency, int64_t at_most);
void store_request(struct storage *storage, const struct request_row *row);
void store_track(struct storage *storage, int64_t id, const char *type, struct str name,
                 int32_t utid, int32_t upid);
void store_slice(struct storage *storage, const struct slice_row *row);
void store_counter(struct storage *storage, int64_t ts, int64_t track_id, struct str number);
void store_syscall(struct storage *storage, struct syscall_key key, int64_t ts, int64_t dur,
                   int64_t ret);
void store_syscall_total(struct storage *storage, struct syscall_key key, const struct total *total,
                         int64_t errors);
void store_lock_wait(struct storage *storage, int32_t utid, struct str lock, uint32_t type,
                     int64_t ts, int64_t dur);
void store_lock_total(struct storage *storage, int32_t utid, struct str lock, uint32_t type,
                      const struct lock_total *total);
void store_data_loss(struct storage *storage, int64_t machine_id, const struct gap *gap, int64_t ts,
                     int64_t dur);
void store_metadata(struct storage *storage, int64_t machine_id, const char *name,
                    struct value value);
void store_bounds(struct storage *storage, int64_t start_ts, int64_t end_ts);
void store_stats(struct storage *storage, const struct stats *stats);
