#include "merge/spill.h"

#include <unistd.h>

#include "events/record.h"
#include "util/file.h"

enum { MEMORY_BUDGET = 8 * MIB };

void spill_init(struct spill *spill, struct status *status, const char *temp_dir) {
    *spill = (struct spill){
        .status = status, .temp_dir = temp_dir, .lock = PTHREAD_MUTEX_INITIALIZER, .fd = -1};
}

static char *keep_in_memory(struct spill *spill, struct str records) {
    char *block = ARRAY_RESERVE(spill->status, &spill->blocks, 1)
                      ? allocate(spill->status, records.length + RECORD_SLACK)
                      : NULL;
    if (block) {
        memcpy(block, records.at, records.length);
        spill->blocks.items[spill->blocks.count++] = block;
        spill->memory_bytes += records.length;
    }
    return block;
}

void spill_add(struct spill *spill, struct str records, const struct run *runs, size_t count) {
    pthread_mutex_lock(&spill->lock);
    char *block = NULL;
    int64_t offset = spill->file_bytes;
    if (spill->memory_bytes + records.length <= MEMORY_BUDGET) {
        block = keep_in_memory(spill, records);
    } else {
        if (spill->fd < 0)
            spill->fd = scratch_file_open(spill->status, spill->temp_dir);
        spill->file_bytes += (int64_t)records.length;
    }
    for (size_t i = 0; i < count; i++) {
        struct run run = runs[i];
        run.memory = block ? block + run.offset : NULL;
        run.offset += offset;
        (void)ARRAY_PUSH(spill->status, &spill->runs, run);
    }
    int fd = spill->fd;
    pthread_mutex_unlock(&spill->lock);
    if (!block && !failed(spill->status))
        scratch_file_write(spill->status, fd, spill->temp_dir, records, offset);
}

int compare_runs(const void *left, const void *right) {
    const struct run *a = left, *b = right;
    if (a->machine != b->machine)
        return COMPARE(a->machine, b->machine);
    return a->first_ts != b->first_ts ? COMPARE(a->first_ts, b->first_ts)
                                      : COMPARE(a->order, b->order);
}

void spill_sort(struct spill *spill) {
    ARRAY_SORT(&spill->runs, compare_runs);
}

void spill_release(struct spill *spill) {
    ARRAY_FOR_EACH (block, &spill->blocks)
        free(*block);
    free(spill->blocks.items);
    free(spill->runs.items);
    if (spill->fd >= 0)
        close(spill->fd);
    spill_init(spill, spill->status, spill->temp_dir);
}
