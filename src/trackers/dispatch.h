/* Takes each event to its handler, and stores it. */
#pragma once

#include "trackers/tracker.h"

/* What has been worked out about an event type. There is room for all of them. */
struct binding {
    bool is_bound, has_addresses, is_switch_sequel, has_recorders_tid;
    uint32_t name;
    const struct handler *handler;
    const struct event_type *with_function;
};

/* The event's values need room for one more. */
void dispatch(struct tracker *tracker, struct binding *bindings, struct event *event);
