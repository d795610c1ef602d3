/* A thread's passage from state to state: its rows in the timeline, and its totals. */
#pragma once

#include "trackers/thread.h"

/* Ends the open state now. `end_state` is for a run. */
void state_end(struct tracker *tracker, struct thread *thread, enum task_state end_state);
/* Leaves the open state without an end, because events are missing. */
void state_cut(struct tracker *tracker, struct thread *thread);
/* The same where an event shows it to be over, though nothing was reported lost. */
void state_miss_end(struct tracker *tracker, struct thread *thread);
/* Counts the open state up to the end of the trace. */
void state_finish(struct tracker *tracker, struct thread *thread);

/* Begins a state, with its row if the window is open. `row` needs no time or thread. */
void state_begin(struct tracker *tracker, struct thread *thread, enum phase phase,
                 struct timeline_row row);
void state_begin_run(struct tracker *tracker, struct thread *thread, int32_t cpu, int64_t priority);
/* NO_PRIORITY for a number that is none. */
int32_t priority_of(int64_t number);
/* The first half of state_wake. */
void state_end_by_waker(struct tracker *tracker, struct thread *thread, struct waker waker);
/* Ends a sleep, and begins the wait for a CPU. */
void state_wake(struct tracker *tracker, struct thread *thread, struct waker waker);
/* The row that begins a wait for a CPU. */
struct timeline_row woken_row(const struct tracker *tracker, struct waker waker);
/* Who is behind an event. `event_row` serves if that thread's run has no row. */
struct waker waker_of(const struct occurrence *occurrence, int64_t event_row);

/* Adds a finished time to the totals of the thread, and of the CPU if it is a run. */
void state_count(struct tracker *tracker, struct thread *thread, enum time_state state, int32_t cpu,
                 int64_t start, int64_t end);
/* Gives rows to the states that hold at the start of the window. */
void states_enter_window(struct tracker *tracker);

/* The thread's time so far, by what it went to. */
struct time_by_use state_clocks(const struct tracker *tracker, const struct thread *thread);
/* The time since `before`, or NULL in a trace that does not tell. */
const struct time_by_use *state_time_since(const struct tracker *tracker,
                                           const struct thread *thread, struct time_by_use *before);
