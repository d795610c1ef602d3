#include "merge/merge.h"

#include "events/record.h"
#include "util/file.h"

enum { READ_BUDGET = 16 * MIB, SMALLEST_READ = KIB, LARGEST_READ = 128 * KIB };

struct run_reader {
    const char *at, *end;
    int64_t offset, unread; /* The part that is still in the file. */
    buffer bytes;
};

static int compare_times(const void *left, const void *right) {
    return COMPARE(*(const int64_t *)left, *(const int64_t *)right);
}

static size_t most_open_at_once(struct status *status, const struct run *runs, size_t count) {
    int64_t *ends = allocate(status, count * sizeof *ends);
    if (!ends)
        return count;
    for (size_t i = 0; i < count; i++)
        ends[i] = runs[i].last_ts;
    qsort(ends, count, sizeof *ends, compare_times);
    size_t most = 1, ended = 0;
    for (size_t i = 0; i < count; i++) {
        while (ends[ended] < runs[i].first_ts)
            ended++;
        most = MAX(most, i + 1 - ended);
    }
    free(ends);
    return most;
}

void merge_init(struct merge *merge, struct status *status, int fd, const struct run *runs,
                size_t count) {
    *merge = (struct merge){
        .status = status, .fd = fd, .next_run = runs, .runs_end = count ? runs + count : runs};
    if (fd >= 0 && count) {
        size_t share = READ_BUDGET / most_open_at_once(status, runs, count);
        merge->read_size = MAX(SMALLEST_READ, MIN(LARGEST_READ, share));
    }
}

/* Makes at least `wanted` bytes available. The run is known to have them. */
static bool refill(struct merge *merge, struct run_reader *reader, size_t wanted) {
    buffer *bytes = &reader->bytes;
    buffer_drop(bytes, bytes->count - (size_t)(reader->end - reader->at));
    size_t length = MIN(MAX(wanted, merge->read_size) - bytes->count, (size_t)reader->unread);
    if (!ARRAY_RESERVE(merge->status, bytes, length + RECORD_SLACK) ||
        !file_read(merge->status, merge->fd, "the scratch file", bytes->items + bytes->count,
                   length, reader->offset))
        return false;
    bytes->count += length;
    reader->offset += (int64_t)length;
    reader->unread -= (int64_t)length;
    reader->at = bytes->items;
    reader->end = bytes->items + bytes->count;
    return true;
}

static inline bool load_record(struct merge *merge, struct run_reader *reader) {
    if (!reader->unread)
        return reader->at != reader->end;
    size_t header_size = sizeof(struct record_header);
    if ((size_t)(reader->end - reader->at) < header_size && !refill(merge, reader, header_size))
        return false;
    size_t size = record_header_at(reader->at).size;
    return (size_t)(reader->end - reader->at) >= size || refill(merge, reader, size);
}

static void close_reader(struct run_reader *reader) {
    free(reader->bytes.items);
    free(reader);
}

static inline bool before(const struct merge_entry *a, const struct merge_entry *b) {
    return a->ts < b->ts || (a->ts == b->ts && a->order < b->order);
}

static inline void sift_down(struct merge *merge, struct merge_entry entry) {
    struct merge_entry *heap = merge->heap.items;
    size_t hole = 0;
    for (size_t child = 1; child < merge->heap.count; child = 2 * hole + 1) {
        child += child + 1 < merge->heap.count && before(&heap[child + 1], &heap[child]);
        if (!before(&heap[child], &entry))
            break;
        heap[hole] = heap[child];
        hole = child;
    }
    heap[hole] = entry;
}

static bool open_run(struct merge *merge, const struct run *run) {
    struct run_reader *reader = allocate(merge->status, sizeof *reader);
    if (!reader)
        return false;
    if (run->memory)
        *reader = (struct run_reader){.at = run->memory, .end = run->memory + run->size};
    else
        *reader = (struct run_reader){.offset = run->offset, .unread = run->size};
    if (!load_record(merge, reader) || !ARRAY_RESERVE(merge->status, &merge->heap, 1)) {
        close_reader(reader);
        return false;
    }
    struct merge_entry entry = {run->first_ts, run->order, reader}, *heap = merge->heap.items;
    size_t hole = merge->heap.count++;
    for (; hole && before(&entry, &heap[(hole - 1) / 2]); hole = (hole - 1) / 2)
        heap[hole] = heap[(hole - 1) / 2];
    heap[hole] = entry;
    return true;
}

static inline void advance_top(struct merge *merge) {
    struct merge_entry top = merge->heap.items[0];
    top.reader->at += record_header_at(top.reader->at).size;
    if (load_record(merge, top.reader)) {
        top.ts = record_header_at(top.reader->at).ts;
    } else {
        close_reader(top.reader);
        top = merge->heap.items[--merge->heap.count];
    }
    sift_down(merge, top);
}

const char *merge_next(struct merge *merge) {
    if (merge->top_was_given)
        advance_top(merge);
    merge->top_was_given = false;
    for (; merge->next_run != merge->runs_end; merge->next_run++) {
        struct merge_entry start = {merge->next_run->first_ts, merge->next_run->order, NULL};
        if (merge->heap.count && before(&merge->heap.items[0], &start))
            break;
        if (!open_run(merge, merge->next_run))
            return NULL;
    }
    if (!merge->heap.count || failed(merge->status))
        return NULL;
    merge->top_was_given = true;
    return merge->heap.items[0].reader->at;
}

void merge_release(struct merge *merge) {
    ARRAY_FOR_EACH (entry, &merge->heap)
        close_reader(entry->reader);
    free(merge->heap.items);
}
