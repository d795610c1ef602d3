/* Decodes raw tracepoint records, from trace.dat's pages or perf.data's samples. */
#pragma once

#include "importers/tracepoints/layout.h"
#include "importers/tracepoints/tracing_data.h"
#include "merge/batch.h"

/* A file has thousands of formats and uses a few, so each is parsed when a record needs it. */
struct tracepoints {
    struct trace *trace;
    const char *extra_field;
    bool big_endian;
    int long_size; /* The kernel's. */
    struct tracepoint *by_id;
    int highest_id;
    struct map texts; /* Kernel address to struct str. */
    pthread_mutex_t lock;
};

/* One for each thread. */
struct tracepoint_scratch {
    struct value values[MAX_FIELDS + 1];
    uint64_t frames[MAX_STACK_FRAMES];
    char hex[16 * KIB];
};

/* The data's bytes have to outlive this. See layout_parse for `extra_field`. */
void tracepoints_load(struct tracepoints *tracepoints, struct batch *batch,
                      const struct tracing_data *data, const char *extra_field);
/* Notes that the event with this id was enabled. */
void tracepoints_declare(const struct tracepoints *tracepoints, uint64_t id);
/* Sets the type, values, tid and context. Returns false, having counted it, for a bad record. */
bool tracepoints_decode(struct tracepoints *tracepoints, struct tracepoint_scratch *scratch,
                        struct batch *batch, struct str record, struct event *event);
void tracepoints_release(struct tracepoints *tracepoints);
