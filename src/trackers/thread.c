#include "trackers/thread.h"

#include <utlist.h>

#include "trackers/calls.h"
#include "trackers/process.h"
#include "trackers/states.h"
#include "trackers/thread_io.h"

/* A dying thread may sleep and run again after its last state is logged, but not for long. */
enum { LONGEST_DYING = 100 * 1000 * 1000 };

bool threads_open(struct tracker *tracker) {
    struct threads *threads = tracker->threads = allocate(tracker->status, sizeof *threads);
    if (!threads)
        return false;
    threads->by_tid = allocate(tracker->status, (size_t)(tracker->machine->census.highest_tid + 1) *
                                                    sizeof(struct thread *));
    threads->idle_utid = (int32_t)storage_new_id(tracker->storage, TABLE_THREAD) - 1;
    return !failed(tracker->status);
}

static struct thread *new_thread(struct tracker *tracker, int32_t tid) {
    struct thread *thread = allocate(tracker->status, sizeof *thread);
    if (!thread)
        return NULL;
    *thread = (struct thread){.tid = tid,
                              .utid = -1,
                              .priority = NO_PRIORITY,
                              .start_ts = UNKNOWN,
                              .end_ts = UNKNOWN,
                              .first_seen = tracker->now};
    DL_APPEND(tracker->threads->all, thread);
    if (tid)
        tracker->threads->by_tid[tid] = thread;
    return thread;
}

static void give_utid(struct tracker *tracker, struct thread *thread) {
    thread->utid = (int32_t)storage_new_id(tracker->storage, TABLE_THREAD) - 1;
}

static struct thread *seen(struct tracker *tracker, struct thread *thread) {
    if (thread && thread->utid < 0) {
        /* To the back, so that the order of rows does not depend on what hints a format has. */
        // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): the thread is in the list.
        DL_DELETE(tracker->threads->all, thread);
        DL_APPEND(tracker->threads->all, thread);
        give_utid(tracker, thread);
        thread->first_seen = thread->is_listed ? thread->first_seen : tracker->now;
    }
    return thread;
}

/* Names that only the kernel gives. */
static bool is_kernel_name(struct str name) {
    static const char *const PREFIXES[] = {
        "kworker/",   "ksoftirqd/", "migration/",  "jbd2/",         "rcu_",   "rcuop/",   "rcuog/",
        "kswapd",     "kcompactd",  "khugepaged",  "kthreadd",      "irq/",   "xfsaild/", "cpuhp/",
        "f2fs_ckpt-", "f2fs_gc-",   "f2fs_flush-", "f2fs_discard-", "mmcqd/", "flush-",   NULL};
    return str_starts_any(name, PREFIXES);
}

static bool is_in_window(const struct tracker *tracker, const struct thread *thread) {
    bool died = thread->phase == PHASE_DEAD && thread->since < tracker->window.from;
    bool freed = thread->end_ts != UNKNOWN && thread->end_ts < tracker->window.from;
    return thread->has_rows || (thread->first_seen <= tracker->window.to && !died && !freed);
}

static void store(struct tracker *tracker, struct thread *thread) {
    process_note_main_thread(tracker, thread);
    if ((thread->utid < 0 && !thread->is_listed) || !is_in_window(tracker, thread))
        return;
    if (thread->utid < 0)
        give_utid(tracker, thread);
    struct process *process = process_of(thread);
    bool has_pid = process && process->pid >= 0;
    store_thread(
        tracker->storage,
        &(struct thread_row){
            .utid = thread->utid,
            .tid = thread->tid,
            .upid = process_upid(tracker, process),
            .name = thread_name(thread),
            .start_ts = thread->start_ts,
            .end_ts = thread->end_ts <= tracker->window.to ? thread->end_ts : UNKNOWN,
            .is_main_thread = has_pid ? process->pid == thread->tid : UNKNOWN,
            .is_kernel_thread = thread->is_kernel_thread || is_kernel_name(thread_name(thread)),
            .machine_id = tracker->machine->id});
    ARRAY_FOR_EACH (total, &thread->totals)
        store_time_total(tracker->storage, thread->utid, tracker->machine->id, -1, total);
}

static void finish(struct tracker *tracker, struct thread *thread) {
    state_finish(tracker, thread);
    if (thread->calls) {
        markers_finish_thread(tracker, thread);
        syscalls_finish_thread(tracker, thread);
        locks_finish_thread(tracker, thread);
    }
}

static void retire(struct tracker *tracker, struct thread *thread) {
    struct threads *threads = tracker->threads;
    if (thread->tid)
        store(tracker, thread);
    if (threads->by_tid[thread->tid] == thread)
        threads->by_tid[thread->tid] = NULL;
    DL_DELETE(threads->all, thread);
    process_release(tracker, thread->process);
    thread_io_release(tracker, thread);
    free(thread->calls);
    free(thread->totals.items);
    free(thread);
}

void thread_leave(struct tracker *tracker, struct thread *thread) {
    if (thread->is_leaving || !thread->tid)
        return;
    thread->is_leaving = true;
    (void)ARRAY_PUSH(tracker->status, &tracker->threads->leaving, thread);
}

void threads_retire_oldest(struct tracker *tracker) {
    __typeof__(tracker->threads->leaving) *leaving = &tracker->threads->leaving;
    size_t count = leaving->count / 2;
    for (size_t i = 0; i < count; i++) {
        struct thread *thread = leaving->items[i];
        if (thread->phase != PHASE_DEAD)
            state_cut(tracker, thread);
        finish(tracker, thread);
        retire(tracker, thread);
    }
    leaving->count -= count;
    memmove(leaving->items, leaving->items + count, leaving->count * sizeof(struct thread *));
}

void threads_close(struct tracker *tracker) {
    struct threads *threads = tracker->threads;
    if (!threads)
        return;
    struct thread *thread, *next;
    DL_FOREACH (threads->all, thread)
        finish(tracker, thread);
    file_ops_close(tracker);
    /* The idle thread has a row whenever the trace has events, so that utid 0 is always it. */
    if (tracker->machine->census.events)
        store_thread(tracker->storage, &(struct thread_row){.utid = threads->idle_utid,
                                                            .upid = -1,
                                                            .name = STR("swapper"),
                                                            .start_ts = UNKNOWN,
                                                            .end_ts = UNKNOWN,
                                                            .is_main_thread = UNKNOWN,
                                                            .is_kernel_thread = true,
                                                            .machine_id = tracker->machine->id});
    DL_FOREACH_SAFE (threads->all, thread, next)
        retire(tracker, thread);
    markers_close(tracker);
    map_clear(&threads->processes);
    free(threads->by_tid);
    free(threads->leaving.items);
    free(threads);
}

void thread_rename(struct tracker *tracker, struct thread *thread, struct str name, bool is_sure) {
    bool keeps_name = thread->name_is_sure && (!is_sure || tracker->now > tracker->window.to);
    if (!name.at || keeps_name || str_equal(name, STR("<...>")))
        return;
    name = str_first(name, THREAD_NAME_SIZE - 1);
    memmove(thread->name, name.at, name.length);
    thread->name_length = (uint8_t)name.length;
    thread->has_name = true;
    thread->name_is_sure = is_sure;
}

struct thread *thread_mentioned(struct tracker *tracker, int32_t tid) {
    if (tid <= 0)
        return NULL;
    struct thread *thread = tracker->threads->by_tid[tid];
    return thread ? thread : new_thread(tracker, tid);
}

struct thread *thread_create(struct tracker *tracker, int32_t tid) {
    struct thread *old = tracker->threads->by_tid[tid];
    /* A saved name is of the last thread that had the tid, which may well be this one. */
    if (old && old->utid < 0 && !old->is_listed)
        return seen(tracker, old);
    if (old) {
        if (old->phase != PHASE_DEAD)
            state_cut(tracker, old);
        thread_leave(tracker, old);
    }
    return seen(tracker, new_thread(tracker, tid));
}

static bool is_reused(const struct tracker *tracker, const struct thread *thread, struct str comm) {
    if (thread->phase != PHASE_DEAD)
        return thread->end_ts != UNKNOWN && thread->phase == PHASE_UNKNOWN;
    return thread->end_ts != UNKNOWN || tracker->now - thread->since > LONGEST_DYING ||
           (comm.at && thread->name_is_sure && !str_equal(comm, thread_name(thread)));
}

static struct thread *idle_thread(struct tracker *tracker, struct cpu *cpu) {
    if (!cpu->idle && (cpu->idle = new_thread(tracker, 0)))
        cpu->idle->utid = tracker->threads->idle_utid;
    return cpu->idle;
}

struct thread *thread_look_up(struct tracker *tracker, struct cpu *cpu, int32_t tid,
                              struct str comm) {
    if (tid < 0)
        return NULL;
    struct thread *thread = tid ? thread_mentioned(tracker, tid) : idle_thread(tracker, cpu);
    if (thread && tid)
        thread =
            is_reused(tracker, thread, comm) ? thread_create(tracker, tid) : seen(tracker, thread);
    if (thread)
        thread_rename(tracker, thread, comm, true);
    return thread;
}

struct thread_calls *thread_calls(struct tracker *tracker, struct thread *thread) {
    if (thread && !thread->calls)
        thread->calls = allocate(tracker->status, sizeof *thread->calls);
    return thread ? thread->calls : NULL;
}
