/* Each disk's load: its time busy, its queue depth, and a histogram of its latencies. */
#pragma once

#include "trackers/tracker.h"

struct disk {
    int64_t id;
    int64_t dev;
    int64_t depth, max_depth, busy_dur, settled_until;
    ARRAY(struct window) busy; /* The latest times in which it was, apart and in order. */
    struct map latencies;
};

/* NULL on failure. */
struct disk *disk_for(struct tracker *tracker, int64_t dev);
/* Counts a request that was at the driver from `issued` until now. */
void disk_add_service(struct tracker *tracker, struct disk *disk, int64_t issued);
void disks_close(struct tracker *tracker);

/* block.c */
void requests_close(struct tracker *tracker);
