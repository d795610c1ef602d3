/* Operations on files that have a start and an end event. */
#include <utlist.h>

#include "trackers/files.h"
#include "trackers/states.h"
#include "trackers/thread_io.h"

enum { MOST_OPEN_OPERATIONS = 32768 };

/* Who ends an operation that ends anywhere is unknown, so the offset identifies it. */
struct op_key {
    uint64_t end_event_hash;
    int64_t ino, offset_or_utid;
};

struct file_op {
    struct open_file_op what;
    int32_t tid, utid;
    uint32_t name;
    uint32_t clue_serial;
    int64_t start, end;
    struct time_by_use time;
    int64_t time_in_wait; /* The part of the blocked time whose wait is not settled yet. */
    struct file_op *next;
};

struct file_ops {
    struct map open;
};

static struct op_key key_of(const struct occurrence *occurrence) {
    const struct file_rule *rule = occurrence->rule;
    int64_t utid = occurrence->emitter ? occurrence->emitter->utid : -1;
    return (struct op_key){hash_bytes(str_of(rule->end_event)),
                           event_int(occurrence->event, FIELD_INO),
                           rule->ends_anywhere ? event_int(occurrence->event, FIELD_OFFSET) : utid};
}

static void store(struct tracker *tracker, const struct file_op *op, bool has_time) {
    if (!window_overlaps(tracker->window, op->start, op->end == UNKNOWN ? tracker->now : op->end))
        return;
    store_file_op(
        tracker->storage,
        &(struct file_op_row){.ts = window_start(tracker->window, op->start),
                              .dur = window_dur_or_open(tracker->window, op->start, op->end),
                              .file_id = op->what.file ? op->what.file->id : 0,
                              .utid = op->utid,
                              .op = op->name,
                              .time = has_time ? &op->time : NULL});
}

static void remove_op(struct tracker *tracker, struct thread *thread, struct file_op *op) {
    if (thread && thread->io->open_op == op)
        thread->io->open_op = NULL;
    map_remove(&tracker->file_ops->open, op);
}

static void give_up(struct tracker *tracker, struct file_op *op) {
    struct thread *thread = thread_find(tracker, op->tid, op->utid);
    op->end = UNKNOWN;
    store(tracker, op,
          tracker->is_finishing && thread && op->start >= tracker->gap_until &&
              state_time_since(tracker, thread, &op->time));
    remove_op(tracker, thread, op);
}

void file_op_start(struct tracker *tracker, struct occurrence *occurrence, struct file *file,
                   enum io_kind kind) {
    const struct file_rule *rule = occurrence->rule;
    struct thread *thread = occurrence->emitter;
    if (!tracker->file_ops &&
        !(tracker->file_ops = allocate(tracker->status, sizeof *tracker->file_ops)))
        return;
    struct map *open = &tracker->file_ops->open;
    struct op_key key = key_of(occurrence);
    struct file_op *op = map_find(open, BYTES_OF(key));
    if (!op && map_count(open) == MOST_OPEN_OPERATIONS) {
        tracker_note(tracker, STAT_FORGOTTEN_OPEN_ITEMS);
        op = map_oldest(open);
    }
    if (op)
        give_up(tracker, op);
    if (!(op = map_add(tracker->status, open, BYTES_OF(key), sizeof *op)))
        return;
    bool writes = event_int(occurrence->event, FIELD_RW) & 1;
    *op = (struct file_op){.what = {file, occurrence->name, kind},
                           .tid = thread->tid,
                           .utid = thread->utid,
                           .name =
                               storage_name(tracker->storage, str_of(writes ? "write" : rule->op)),
                           .start = tracker->now,
                           .time = state_clocks(tracker, thread)};
    /* The thread need not be waiting for a read that ends anywhere: it may be readahead. */
    if (!rule->ends_anywhere)
        thread->io->open_op = op;
    else
        op->clue_serial = thread->io->clue.serial;
}

/* An end in an interrupt comes while the thread still sleeps, before we know what that wait was. */
static bool defer(struct tracker *tracker, struct thread *thread, const struct file_op *op) {
    const struct wait *wait = &thread->io->wait;
    if (!thread->has_unsettled_wait || !state_is_blocked(wait->state) || wait->is_cut)
        return false;
    struct file_op *ended = allocate(tracker->status, sizeof *ended);
    if (ended) {
        *ended = *op;
        ended->time_in_wait = window_dur(tracker->window, MAX(op->start, wait->start.ts),
                                         wait->is_asleep ? tracker->now : wait->end);
        LL_PREPEND(thread->io->ended_ops, ended);
    }
    return true;
}

void file_op_end(struct tracker *tracker, struct occurrence *occurrence) {
    struct op_key key = key_of(occurrence);
    struct file_op *op =
        tracker->file_ops ? map_find(&tracker->file_ops->open, BYTES_OF(key)) : NULL;
    struct thread *thread = op ? thread_find(tracker, op->tid, op->utid) : NULL;
    if (!op) {
        tracker_note(tracker, STAT_UNMATCHED_ENDS);
        return;
    }
    if (!thread || thread_lost_since(tracker, thread, op->start)) {
        give_up(tracker, op);
        return;
    }
    if (thread == occurrence->emitter && !in_interrupt(occurrence->event->context))
        thread_io_move_on(thread);
    else if (op->clue_serial == thread->io->clue.serial)
        thread->io->clue.completed_ts = tracker->now;
    op->end = tracker->now;
    bool has_time = state_time_since(tracker, thread, &op->time);
    if (!has_time || !defer(tracker, thread, op))
        store(tracker, op, has_time);
    remove_op(tracker, thread, op);
}

bool file_op_of(const struct tracker *tracker, const struct thread *thread,
                struct open_file_op *op) {
    const struct file_op *open = thread->io->open_op;
    if (!open || thread_lost_since(tracker, thread, open->start))
        return false;
    *op = open->what;
    return true;
}

void file_ops_settle(struct tracker *tracker, struct thread *thread, bool was_io) {
    while (thread->io->ended_ops) {
        struct file_op *op = thread->io->ended_ops;
        thread->io->ended_ops = op->next;
        op->time.of[USE_BLOCKED] -= was_io ? op->time_in_wait : 0;
        op->time.of[USE_IOWAIT] += was_io ? op->time_in_wait : 0;
        store(tracker, op, true);
        free(op);
    }
}

void file_ops_close(struct tracker *tracker) {
    if (!tracker->file_ops)
        return;
    while (map_count(&tracker->file_ops->open))
        give_up(tracker, map_oldest(&tracker->file_ops->open));
    free(tracker->file_ops);
}
