/* Threads' births, names and ends, and the hints that readers pass on. */
#include "trackers/process.h"
#include "trackers/states.h"

enum { CLONE_THREAD_FLAG = 0x10000, KTHREADD = 2 };

static void start_in_process(struct tracker *tracker, struct thread *child, struct thread *parent,
                             bool is_thread) {
    process_release(tracker, child->process);
    child->process = NULL;
    if (!is_thread && (child->process = process_create(tracker, child->tid))) {
        child->process->start_ts = tracker->now;
        process_set_parent(child->process, parent ? process_of(parent) : NULL);
    } else if (is_thread && parent && parent->tid && parent != child) {
        if (!parent->process)
            parent->process = process_create(tracker, -1);
        child->process = process_hold(process_of(parent));
    }
}

static struct thread *start_thread(struct tracker *tracker, struct occurrence *occurrence,
                                   int32_t tid, struct str comm) {
    struct thread *child = tid > 0 ? thread_create(tracker, tid) : NULL;
    if (tid <= 0)
        tracker_note(tracker, STAT_MALFORMED_EVENTS);
    if (!child)
        return NULL;
    child->start_ts = tracker->now;
    child->is_kernel_thread = occurrence->emitter && occurrence->emitter->tid == KTHREADD &&
                              str_equal(thread_name(occurrence->emitter), STR("kthreadd"));
    thread_rename(tracker, child, comm, true);
    return child;
}

static void on_new_task(struct tracker *tracker, struct occurrence *occurrence) {
    const struct event *event = occurrence->event;
    struct thread *child = start_thread(tracker, occurrence, event_tid(event, FIELD_PID),
                                        event_text(event, FIELD_COMM));
    int64_t flags = event_int(event, FIELD_CLONE_FLAGS);
    if (!child)
        return;
    if (flags != UNKNOWN)
        start_in_process(tracker, child, occurrence->emitter, flags & CLONE_THREAD_FLAG);
    state_wake(tracker, child, waker_of(occurrence, store_event(tracker, occurrence)));
}

/* task_newtask says more, and comes first. */
static void on_fork(struct tracker *tracker, struct occurrence *occurrence) {
    const struct event *event = occurrence->event;
    int32_t tid = event_tid(event, FIELD_CHILD_PID);
    const struct thread *known = tid > 0 ? tracker->threads->by_tid[tid] : NULL;
    if (!known || known->start_ts == UNKNOWN || known->is_leaving || known->totals.count)
        start_thread(tracker, occurrence, tid, event_text(event, FIELD_CHILD_COMM));
}

static void on_rename(struct tracker *tracker, struct occurrence *occurrence) {
    const struct event *event = occurrence->event;
    /* The newest kernels leave the pid out. */
    struct thread *thread =
        event_int(event, FIELD_PID) == UNKNOWN
            ? occurrence->emitter
            : thread_for(tracker, occurrence->cpu, event_tid(event, FIELD_PID), (struct str){0});
    if (thread)
        thread_rename(tracker, thread, event_text(event, FIELD_NEWCOMM), true);
}

/* Whichever thread calls exec, it is the main one afterwards. */
static void on_exec(struct tracker *tracker, struct occurrence *occurrence) {
    int32_t pid = event_tid(occurrence->event, FIELD_PID);
    if (occurrence->emitter && occurrence->emitter->tid == pid)
        process_join(tracker, occurrence->emitter, pid);
}

static void on_named_task(struct tracker *tracker, struct occurrence *occurrence) {
    const struct event *event = occurrence->event;
    thread_for(tracker, occurrence->cpu, event_tid(event, FIELD_PID),
               event_text(event, FIELD_COMM));
}

static void on_free(struct tracker *tracker, struct occurrence *occurrence) {
    const struct event *event = occurrence->event;
    int32_t tid = event_tid(event, FIELD_PID);
    struct thread *thread = thread_mentioned(tracker, tid);
    /* A task is freed some time after its death, and by then its tid may have a new owner. */
    if (!thread || (thread->start_ts != UNKNOWN && !thread->is_leaving &&
                    tracker->records_switches && thread->phase != PHASE_UNKNOWN))
        return;
    if (thread->utid < 0 || thread->end_ts != UNKNOWN)
        thread = thread_for(tracker, occurrence->cpu, tid, event_text(event, FIELD_COMM));
    if (!thread)
        return;
    thread->end_ts = tracker->now;
    if (thread->phase == PHASE_ASLEEP || thread->phase == PHASE_WOKEN)
        state_cut(tracker, thread);
    thread_leave(tracker, thread);
}

static struct thread *hinted_thread(struct tracker *tracker, const struct event *event) {
    struct thread *thread = thread_mentioned(tracker, event_tid(event, FIELD_PID));
    if (thread) {
        thread_rename(tracker, thread, event_text(event, FIELD_COMM), false);
        process_join(tracker, thread, event_tid(event, FIELD_TGID));
    }
    return thread;
}

static void on_name_hint(struct tracker *tracker, struct occurrence *occurrence) {
    if (!tracker->has_foreign_names)
        hinted_thread(tracker, occurrence->event);
}

static void on_listed_thread(struct tracker *tracker, struct occurrence *occurrence) {
    struct thread *thread = hinted_thread(tracker, occurrence->event);
    if (thread)
        thread->is_listed = true;
}

static void on_listed_process(struct tracker *tracker, struct occurrence *occurrence) {
    const struct event *event = occurrence->event;
    int32_t pid = event_tid(event, FIELD_PID), ppid = event_tid(event, FIELD_PPID);
    struct thread *main_thread = thread_mentioned(tracker, pid);
    if (!main_thread)
        return;
    main_thread->is_listed = true;
    main_thread->is_kernel_thread |= ppid == KTHREADD;
    process_join(tracker, main_thread, pid);
    struct process *process = process_of(main_thread);
    if (!process || process->pid != pid)
        return;
    process_set_text(tracker, &process->listed_name, event_text(event, FIELD_NAME));
    process_set_text(tracker, &process->cmdline, event_text(event, FIELD_CMDLINE));
    if (event_int(event, FIELD_UID) != UNKNOWN)
        process->uid = event_int(event, FIELD_UID);
    struct process *parent = process_for(tracker, ppid);
    process_set_parent(process_hold(process), parent);
    process_release(tracker, process);
    process_release(tracker, parent);
}

const struct handler LIFECYCLE_HANDLERS[] = {
    {"task_newtask", on_new_task, NULL},
    {"sched_process_fork", on_fork, NULL},
    {"task_rename", on_rename, NULL},
    {"sched_process_exec", on_exec, NULL},
    {"sched_process_exit sched_stat_sleep sched_stat_wait sched_stat_runtime sched_migrate_task",
     on_named_task, NULL},
    {"sched_process_free", on_free, NULL},
    {HINT_THREAD_NAME, on_name_hint, NULL},
    {HINT_LISTED_THREAD, on_listed_thread, NULL},
    {HINT_LISTED_PROCESS, on_listed_process, NULL},
    {0},
};
