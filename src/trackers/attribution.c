/*
 * What an iowait was for: its kind, file and disk. A file event is evidence for one operation only.
 * It is used up by the wait that it leads to, and lapses when the thread sleeps for another reason,
 * enters or leaves a syscall, or runs on for long.
 */
#include "trackers/files.h"
#include "trackers/stacks.h"
#include "trackers/thread_io.h"

/* How long after a completion its waiter may be woken, by way of a worker. */
enum { LONGEST_WAKE_DELAY = 1000 * 1000 };

static bool has_no_file(enum io_kind kind) {
    return kind == KIND_JOURNAL || kind == KIND_METADATA || kind == KIND_SWAP;
}

static bool is_reading(enum io_kind kind) {
    return kind == KIND_READ || kind == KIND_FAULT;
}

static bool is_current(const struct tracker *tracker, const struct thread *thread,
                       struct moment at) {
    const struct wait *wait = &thread->io->wait;
    return at.ts <= wait->start.ts + LONGEST_WAKE_DELAY && is_soon_after(at, wait->start) &&
           (at.ts >= tracker->gap_until || at.ts >= thread->tracked_since);
}

static bool came_during(const struct tracker *tracker, const struct wait *wait, int64_t ts) {
    int64_t end = wait->delay != UNKNOWN ? wait->stat_ts
                  : wait->is_asleep      ? tracker->now
                                         : wait->end;
    return ts && ts >= wait->start.ts && ts <= end;
}

/* What the code that slept, or the request that it sent, shows. */
static enum io_kind kind_shown(const struct thread *thread, const struct submission *submitted) {
    const struct wait *wait = &thread->io->wait;
    if (wait->stack.kind || wait->reason_kind)
        return wait->stack.kind ? wait->stack.kind : wait->reason_kind;
    if (str_starts(thread_name(thread), STR("jbd2/")) ||
        str_starts(thread_name(thread), STR("kjournald")))
        return KIND_JOURNAL;
    return submitted && submitted->is_metadata ? KIND_METADATA : KIND_UNKNOWN;
}

/* A page added for a write, say, does not explain the fsync that follows it. */
static bool contradicts(const struct file_clue *clue, enum io_kind shown,
                        const struct submission *submitted) {
    if (is_reading(clue->kind))
        return shown == KIND_SYNC || shown == KIND_DIRECT ||
               (submitted && (submitted->is_write || submitted->is_flush));
    return (clue->kind == KIND_SYNC || clue->kind == KIND_DIRECT) && is_reading(shown);
}

static bool clue_applies(const struct tracker *tracker, const struct thread *thread,
                         enum io_kind shown, const struct submission *submitted) {
    const struct file_clue *clue = &thread->io->clue;
    if (!clue->event || contradicts(clue, shown, submitted))
        return false;
    if (clue->is_fresh && is_current(tracker, thread, clue->at))
        return true;
    /* One read may take several waits. A later one ends when another of its requests is done. */
    return !submitted && came_during(tracker, &thread->io->wait, clue->completed_ts);
}

static int64_t disk_of(const struct tracker *tracker, const struct thread_io *io,
                       const struct submission *submitted) {
    if (came_during(tracker, &io->wait, io->completion.ts))
        return io->completion.disk_id;
    return submitted && submitted->disk_id ? submitted->disk_id : io->wait.waker_disk_id;
}

static struct open_file_op source_of(struct tracker *tracker, struct thread *thread,
                                     enum io_kind shown, const struct submission *submitted) {
    struct file_clue *clue = &thread->io->clue;
    struct open_file_op op = {0};
    bool in_op = file_op_of(tracker, thread, &op);
    if (!clue_applies(tracker, thread, shown, submitted))
        return op;
    if (!clue->file)
        clue->file = file_for(tracker, clue->key,
                              op.file && op.file->key.ino == clue->key.ino ? str_of(op.file->path)
                                                                           : (struct str){0});
    if (!in_op || !op.file || op.file->key.ino != clue->key.ino)
        return (struct open_file_op){clue->file, clue->event, clue->kind};
    op.file = clue->file;
    op.kind = op.kind && clue->kind != KIND_DIRECT ? op.kind : clue->kind;
    return op;
}

/* A patched kernel names the inode itself, and writes 0 for none. */
static void apply_reported_inode(struct tracker *tracker, int64_t ino,
                                 struct open_file_op *source) {
    if (ino == UNKNOWN)
        return;
    if (!source->file || source->file->key.ino != ino)
        source->file =
            ino ? file_for(tracker, (struct file_key){UNKNOWN, ino}, (struct str){0}) : NULL;
    source->event = storage_name(tracker->storage, STR("sched_stat_iowait"));
}

void attribute_wait(struct tracker *tracker, struct thread *thread, struct wait_row *row) {
    struct thread_io *io = thread->io;
    const struct submission *submitted =
        io->submission.is_fresh && is_current(tracker, thread, io->submission.at) ? &io->submission
                                                                                  : NULL;
    enum io_kind kind = kind_shown(thread, submitted);
    struct open_file_op source = {0};
    /* After lost events, a report with no delay may be of a later sleep than the one we saw. */
    bool in_doubt = io->wait.is_cut && io->wait.delay == UNKNOWN && io->wait.reason_io != UNKNOWN;
    if (!has_no_file(kind) && !in_doubt)
        source = source_of(tracker, thread, kind, submitted);
    if (io->wait.stat_ino || !source.file)
        apply_reported_inode(tracker, io->wait.stat_ino, &source);
    if (!kind)
        kind = !source.kind && submitted && submitted->is_flush ? KIND_SYNC : source.kind;

    row->kind = storage_name(tracker->storage, kind_name(kind));
    row->file_id = source.file ? source.file->id : 0;
    row->file_evidence = source.file ? source.event : 0;
    row->disk_id = in_doubt ? 0 : disk_of(tracker, io, submitted);
    /* Metadata is read on the way to a file's data, so the clue outlasts that wait. */
    io->clue.is_fresh &= kind == KIND_METADATA;
    io->submission.is_fresh = false;
}
