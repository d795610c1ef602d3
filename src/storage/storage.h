/* What trackers store through: the timeline, arg sets and names here, and rows.h for the rest. */
#pragma once

#include "storage/timeline.h"
#include "util/map.h"

struct storage {
    struct status *status;
    struct writer writer;
    struct timeline timeline;
    struct arg_sets *arg_sets;
    struct map names;
    int64_t last_id[TABLE_COUNT];
};

/* Creates the tables and views. Release it even if this fails. */
bool storage_open(struct storage *storage, struct database *database, const struct trace *trace);
/* The last thing for the producer of rows to call. */
void storage_finish(struct storage *storage);
void storage_release(struct storage *storage);

/* Returns the id of the event's fields as a set of args, or 0 if it has none. */
uint32_t storage_arg_set(struct storage *storage, const struct event *event);
/* Returns the id of a text in _name, or 0 for no text. */
uint32_t storage_name(struct storage *storage, struct str name);

/* For rows that others refer to before they are written. Ids start at 1. */
static inline int64_t storage_new_id(struct storage *storage, enum table table) {
    return ++storage->last_id[table];
}

/* For storage.c. */
bool arg_sets_open(struct storage *storage, const struct trace *trace);
void arg_sets_release(struct arg_sets *sets);
