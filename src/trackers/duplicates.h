/* Events that two ftrace instances both recorded. */
#pragma once

#include "trackers/tracker.h"

/* Each instance reads the clock for itself, so a copy has the same fields and nearly the same time.
 */
bool is_duplicate(struct tracker *tracker, struct cpu *cpu, const struct event *event);
