#include "trackers/disks.h"

enum { MOST_DISKS = 65536, MOST_BUSY_TIMES = 1024, LATENCY_BITS = 8 };

struct disks {
    struct map by_dev;
};

/* Latencies that agree in their first LATENCY_BITS. */
struct latency_bucket {
    int64_t longest, count;
};

struct disk *disk_for(struct tracker *tracker, int64_t dev) {
    if (!tracker->disks && !(tracker->disks = allocate(tracker->status, sizeof *tracker->disks)))
        return NULL;
    struct map *by_dev = &tracker->disks->by_dev;
    struct disk *disk = map_find(by_dev, BYTES_OF(dev));
    if (!disk && map_count(by_dev) == MOST_DISKS)
        fail_limit(tracker->status, "the trace", MOST_DISKS, "disks");
    else if (!disk && (disk = map_add(tracker->status, by_dev, BYTES_OF(dev), sizeof *disk)))
        *disk = (struct disk){.id = storage_new_id(tracker->storage, TABLE_DISK), .dev = dev};
    return disk;
}

/* Only requests that complete count, so one whose completion was lost cannot keep a disk busy. */
static void add_busy_time(struct tracker *tracker, struct disk *disk, struct window time) {
    for (; disk->busy.count && disk->busy.items[disk->busy.count - 1].to >= time.from;
         disk->busy.count--) {
        struct window joined = disk->busy.items[disk->busy.count - 1];
        disk->busy_dur -= window_dur(tracker->window, joined.from, joined.to);
        time.from = MIN(time.from, joined.from);
    }
    if (disk->busy.count == MOST_BUSY_TIMES) {
        disk->busy.count /= 2;
        disk->settled_until = disk->busy.items[disk->busy.count - 1].to;
        memmove(disk->busy.items, disk->busy.items + disk->busy.count,
                disk->busy.count * sizeof time);
    }
    time.from = MAX(time.from, disk->settled_until);
    disk->busy_dur += window_dur(tracker->window, time.from, time.to);
    (void)ARRAY_PUSH(tracker->status, &disk->busy, time);
}

void disk_add_service(struct tracker *tracker, struct disk *disk, int64_t issued) {
    add_busy_time(tracker, disk, (struct window){issued, tracker->now});
    if (!window_overlaps(tracker->window, issued, tracker->now))
        return;
    int64_t latency = tracker->now - issued;
    int dropped_bits = MAX(0, 64 - __builtin_clzll((uint64_t)latency | 1) - LATENCY_BITS);
    int64_t lowest = latency >> dropped_bits << dropped_bits;
    struct latency_bucket *bucket =
        map_get(tracker->status, &disk->latencies, BYTES_OF(lowest), sizeof *bucket);
    if (bucket)
        *bucket = (struct latency_bucket){MAX(bucket->longest, latency), bucket->count + 1};
}

static int compare_buckets(const void *left, const void *right) {
    return COMPARE(((const struct latency_bucket *)left)->longest,
                   ((const struct latency_bucket *)right)->longest);
}

static void store(struct tracker *tracker, const struct disk *disk) {
    ARRAY(struct latency_bucket) buckets = {0};
    MAP_FOR_EACH (struct latency_bucket, bucket, &disk->latencies)
        (void)ARRAY_PUSH(tracker->status, &buckets, *bucket);
    ARRAY_SORT(&buckets, compare_buckets);
    int64_t count = 0;
    ARRAY_FOR_EACH (bucket, &buckets)
        store_latency(tracker->storage, disk->id, bucket->longest, count += bucket->count);
    store_disk(tracker->storage, disk->id, tracker->machine->id, disk->dev,
               count ? disk->busy_dur : UNKNOWN, count ? disk->max_depth : UNKNOWN);
    free(buckets.items);
}

void disks_close(struct tracker *tracker) {
    if (!tracker->disks)
        return;
    MAP_FOR_EACH (struct disk, disk, &tracker->disks->by_dev) {
        store(tracker, disk);
        map_clear(&disk->latencies);
        free(disk->busy.items);
    }
    map_clear(&tracker->disks->by_dev);
    free(tracker->disks);
}
