/* The columns that lead an event's line, in ftrace text, trace-cmd report and perf script. */
#pragma once

#include "events/event.h"

struct line {
    struct str comm; /* Empty when the line has none, or a placeholder. */
    struct str body; /* What follows the timestamp. */
    int64_t ts;
    int32_t cpu, tid, tgid;
    enum context context;
    int instance;
    bool from_perf;
    bool has_bare_counter; /* The timestamp counts something other than seconds. */
};

/* Returns whether the text is an event's line. */
bool line_parse(struct str text, struct line *line);
