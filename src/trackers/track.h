/* The second half of an import: goes through the events in time order, and stores what they mean.
 */
#pragma once

#include "input/lines.h"
#include "merge/spill.h"
#include "trackers/tracker.h"

struct tracking {
    struct trace *trace;
    struct spill *spill; /* Released as soon as its events are used. */
    struct storage *storage;
    struct window window; /* It is open-ended where the user gave no time. */
    struct line_file *inodes;
    _Atomic int64_t events_done;
};

void track(struct tracking *tracking);
