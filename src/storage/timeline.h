/*
 * The one large table. Each row is a thread state, an event, or an event and the state that it
 * starts, in time order. A row's id is known when it starts, and it stays in memory for a while
 * so that its duration can be filled in; one that outlasts that gets a row in _late.
 *
 * Writing costs by the row and the column, so the fields are packed into few integers, with widths
 * that fit the trace. The view _row unpacks them, and sql/events.sql and sql/sched.sql read that.
 */
#pragma once

#include "events/task_state.h"
#include "events/trace.h"
#include "storage/writer.h"

/* The order matters: each public view is a range of roles. */
enum row_role {
    ROW_IDLE_RUN, /* detail: the end state. link: the priority. */
    ROW_RUN,      /* The same for a thread. */
    ROW_STATE,    /* detail: the state. */
    ROW_WOKEN,    /* detail: DETAIL_ bits and a context. other: how far back the waker's row is. */
    ROW_WAKING,   /* The same, with the event that did it. link: its arg set. */
    ROW_SWITCH_OUT, /* detail: the state. link: the switch's arg set. */
    ROW_INSTANT, /* detail: a context. dur: its name. link: its arg set. other: its subject + 1. */
    ROW_EVENT,   /* The same with no subject. */
};

enum { DETAIL_BITS = 5, DETAIL_WAKER_RUNS = 4, DETAIL_IS_WAKEUP = 8 };

struct timeline_row {
    int64_t ts;
    int64_t dur;  /* -1 while it is open. */
    int32_t utid; /* -1 when unknown. */
    uint32_t link, other;
    int16_t cpu;
    uint8_t role, detail;
};

enum {
    PACKED_TAG,
    PACKED_CPU,
    PACKED_TS,
    PACKED_DUR,
    PACKED_UTID,
    PACKED_LINK,
    PACKED_OTHER,
    PACKED_COUNT
};

struct timeline {
    struct writer *writer;
    struct {
        int column, shift;
        int64_t mask;
    } fields[PACKED_COUNT];
    int columns;
    int64_t first_ts;
    struct timeline_row *recent; /* A ring, indexed by id. */
    int64_t last_id, last_written_id;
};

enum { RECENT_ROWS = 1 << 17 };

/* Lays out the table for this trace, and creates it and the view _row. */
bool timeline_create(struct timeline *timeline, struct writer *writer, const struct trace *trace);
void timeline_write_oldest(struct timeline *timeline, int64_t count);
void timeline_close_late(struct timeline *timeline, int64_t id, int64_t dur, int end_state);
void timeline_release(struct timeline *timeline);

/* Returns the id, which is never 0. */
static inline int64_t timeline_add(struct timeline *timeline, struct timeline_row row) {
    if (timeline->last_id - timeline->last_written_id == RECENT_ROWS)
        timeline_write_oldest(timeline, 1024);
    timeline->recent[++timeline->last_id % RECENT_ROWS] = row;
    return timeline->last_id;
}

/* `end_state` is for runs, and is otherwise -1. */
static inline void timeline_close(struct timeline *timeline, int64_t id, int64_t dur,
                                  int end_state) {
    if (id <= timeline->last_written_id) {
        timeline_close_late(timeline, id, dur, end_state);
        return;
    }
    struct timeline_row *row = &timeline->recent[id % RECENT_ROWS];
    row->dur = dur;
    if (end_state >= 0)
        row->detail = (uint8_t)end_state;
}
