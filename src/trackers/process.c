#include "trackers/process.h"

enum { LONGEST_CMDLINE = 4 * KIB };

static struct process *resolved(struct process *process) {
    return process && process->merged_into ? process->merged_into : process;
}

struct process *process_of(const struct thread *thread) {
    return resolved(thread->process);
}

struct process *process_hold(struct process *process) {
    if (process)
        process->references++;
    return process;
}

static struct process *with_pid(const struct tracker *tracker, int32_t pid) {
    struct process **entry = map_find(&tracker->threads->processes, BYTES_OF(pid));
    return entry ? *entry : NULL;
}

struct process *process_create(struct tracker *tracker, int32_t pid) {
    struct process *process = allocate(tracker->status, sizeof *process);
    if (!process)
        return NULL;
    *process = (struct process){.pid = pid,
                                .upid = -1,
                                .references = 1,
                                .start_ts = UNKNOWN,
                                .end_ts = UNKNOWN,
                                .uid = UNKNOWN};
    struct process **entry = pid < 0 ? NULL
                                     : map_get(tracker->status, &tracker->threads->processes,
                                               BYTES_OF(pid), sizeof(struct process *));
    if (entry)
        *entry = process;
    return process;
}

struct process *process_for(struct tracker *tracker, int32_t pid) {
    if (pid <= 0)
        return NULL;
    struct process *process = with_pid(tracker, pid);
    return process ? process_hold(process) : process_create(tracker, pid);
}

int32_t process_upid(struct tracker *tracker, struct process *process) {
    process = resolved(process);
    if (!process || process->pid < 0)
        return -1;
    if (process->upid < 0)
        process->upid = (int32_t)storage_new_id(tracker->storage, TABLE_PROCESS);
    return process->upid;
}

void process_set_text(struct tracker *tracker, char **field, struct str text) {
    if (!text.at)
        return;
    free(*field);
    *field = str_copy(tracker->status, str_first(text, LONGEST_CMDLINE));
}

void process_join(struct tracker *tracker, struct thread *thread, int32_t pid) {
    struct process *group = process_of(thread);
    if (!thread->tid || (group && group->pid >= 0))
        return;
    if (group)
        group->merged_into = process_for(tracker, pid);
    else
        thread->process = process_for(tracker, pid);
}

/* A listing can claim any parent, and a loop would never be released. */
void process_set_parent(struct process *process, struct process *parent) {
    parent = resolved(parent);
    if (process->parent || !parent || parent->pid < 0)
        return;
    const struct process *ancestor = parent;
    for (int depth = 0; ancestor && ancestor != process && depth < 256; depth++)
        ancestor = process->references > 1 ? ancestor->parent : NULL;
    if (!ancestor)
        process->parent = process_hold(parent);
}

void process_note_main_thread(struct tracker *tracker, struct thread *thread) {
    if (with_pid(tracker, thread->tid) && tracker->threads->by_tid[thread->tid] == thread)
        process_join(tracker, thread, thread->tid);
    struct process *process = process_of(thread);
    if (!process || process->pid != thread->tid)
        return;
    process_set_text(tracker, &process->main_thread_name, thread_name(thread));
    process->end_ts = thread->end_ts <= tracker->window.to ? thread->end_ts : UNKNOWN;
}

static void store(struct tracker *tracker, struct process *process) {
    const struct thread *main_thread = process->pid <= tracker->machine->census.highest_tid
                                           ? tracker->threads->by_tid[process->pid]
                                           : NULL;
    struct str name =
        str_of(process->listed_name ? process->listed_name : process->main_thread_name);
    if (!name.at && main_thread && !main_thread->process)
        name = thread_name(main_thread);
    store_process(tracker->storage,
                  &(struct process_row){.upid = process->upid,
                                        .pid = process->pid,
                                        .parent_upid = process_upid(tracker, process->parent),
                                        .name = name,
                                        .cmdline = str_of(process->cmdline),
                                        .start_ts = process->start_ts,
                                        .end_ts = process->end_ts,
                                        .uid = process->uid,
                                        .machine_id = tracker->machine->id});
}

void process_release(struct tracker *tracker, struct process *process) {
    while (process && --process->references == 0) {
        /* It has a upid only if some row refers to it. */
        if (process->upid >= 0)
            store(tracker, process);
        struct process **entry = map_find(&tracker->threads->processes, BYTES_OF(process->pid));
        if (entry && *entry == process)
            map_remove(&tracker->threads->processes, entry);
        struct process *next = process->merged_into ? process->merged_into : process->parent;
        free(process->listed_name);
        free(process->main_thread_name);
        free(process->cmdline);
        free(process);
        process = next;
    }
}
