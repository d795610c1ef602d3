/*
 * Merges runs into one sequence, by time and then by place in the input. A run is opened only when
 * its time comes, so memory depends on how many overlap and not on how many there are.
 */
#pragma once

#include "merge/spill.h"

struct run_reader;

struct merge_entry {
    int64_t ts, order;
    struct run_reader *reader;
};

struct merge {
    struct status *status;
    int fd;
    const struct run *next_run, *runs_end;
    ARRAY(struct merge_entry) heap;
    size_t read_size;
    bool top_was_given;
};

/* The runs are in the order of compare_runs. `fd` holds those that are not in memory. */
void merge_init(struct merge *merge, struct status *status, int fd, const struct run *runs,
                size_t count);
/* Returns the next record, valid until the next call, or NULL. */
const char *merge_next(struct merge *merge);
void merge_release(struct merge *merge);
