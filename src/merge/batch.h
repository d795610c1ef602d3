/*
 * Where a reader puts what it finds in one piece of the input. Batches are filled in parallel and
 * committed in file order, so the result does not depend on the number of threads.
 */
#pragma once

#include "events/trace.h"
#include "merge/spill.h"

/* Lets numbered pieces of work take turns. */
struct turns {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    int64_t current;
};

/* One CPU's part in a batch. */
struct lane {
    bool used;
    int64_t first_ts;
    struct cpu_trail trail;
};

struct batch {
    struct trace *trace;
    struct machine *machine; /* A reader may change it while the batch is empty. */
    struct stats stats;
    struct place place; /* Where the reader is. Lines count from the batch's start. */
    int64_t lines;

    struct spill *spill;
    struct turns *turns;
    struct sampler *sampler;
    int64_t number, runs_flushed;
    buffer records, sorted;
    ARRAY(struct run) runs;
    struct census census;
    ARRAY(struct lane) lanes;
    ARRAY(int32_t) used_cpus;
    ARRAY(struct gap) gaps;
    const struct event_type *name_hint, *perf_switch;
};

/* For readers. */

void batch_add(struct batch *batch, const struct event *event);
/* The event's thread comes onto its CPU or leaves it. Only its time, CPU and ids need be set. */
void batch_add_perf_switch(struct batch *batch, struct event event, bool is_out, bool is_preempted);
/* A name that the trace gives a tid, which may be stale. It does not make the thread exist. */
void batch_add_name(struct batch *batch, int64_t ts, int32_t tid, int32_t tgid, struct str name);
/* Entries of a list of what was running. Unknown numbers are UNKNOWN. */
void batch_add_listed_thread(struct batch *batch, int64_t ts, int64_t tid, int64_t tgid,
                             struct str name);
void batch_add_listed_process(struct batch *batch, int64_t ts, int64_t pid, int64_t ppid,
                              int64_t uid, struct str name, struct str cmdline);

/* Events are missing between the CPU's last event and its next. */
void batch_lose(struct batch *batch, int64_t cpu, int64_t count);
/* The same if the CPU's last event is earlier than `ts`. */
void batch_expect_last(struct batch *batch, int64_t cpu, int64_t ts);
/* The CPU's events from the start of the trace until `ts` are missing. */
void batch_lose_until(struct batch *batch, int32_t cpu, int64_t ts);
/* For damage that could have held any CPU's events. */
void batch_lose_everywhere(struct batch *batch);

static inline void batch_note(struct batch *batch, enum stat_id stat) {
    stats_note(&batch->stats, stat, batch->place);
}

/* Returns once all earlier batches are committed. */
void batch_await_turn(struct batch *batch);

/* For the pool of decoders. */

void batch_begin(struct batch *batch, int64_t number);
void batch_commit(struct batch *batch);
void batch_release(struct batch *batch);
