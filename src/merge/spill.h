/*
 * Where decoded events wait: runs of records, each in time order. The first few megabytes stay in
 * memory, and the rest go to a scratch file. Any thread may add runs.
 */
#pragma once

#include <pthread.h>

#include "util/array.h"

struct run {
    int64_t first_ts, last_ts;
    int64_t order;      /* Place in the input, which breaks ties. */
    const char *memory; /* NULL when the run is in the file. */
    int64_t offset, size;
    int machine;
};

struct spill {
    struct status *status;
    const char *temp_dir;
    pthread_mutex_t lock;
    ARRAY(struct run) runs;
    ARRAY(char *) blocks;
    size_t memory_bytes;
    int fd;
    int64_t file_bytes;
};

void spill_init(struct spill *spill, struct status *status, const char *temp_dir);
/* Keeps a copy of the records. Each run's offset is within them. */
void spill_add(struct spill *spill, struct str records, const struct run *runs, size_t count);
/* Orders the runs by machine, then by when they start. */
void spill_sort(struct spill *spill);
int compare_runs(const void *left, const void *right);
/* May be called twice. */
void spill_release(struct spill *spill);
