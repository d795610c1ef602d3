/*
 * How the kernel, trace-cmd and perf print each event that we interpret. A pattern is text with
 * {field:kind} in it. Reading matches patterns, and `tpimport dump` fills them in.
 *
 *   d decimal       x hex              t three digits     w word         y symbol
 *   c thread name   s any text         D device as 8,0    E as 8:0       p page, printed in bytes
 *   I I/O priority  F contention flags L lockdep flags    K device as the kernel numbers it
 *
 * A field with no name is skipped. After the pattern a line may go on with key=value pairs.
 */
#pragma once

#include "events/event.h"

enum { MOST_STEPS = 16, MOST_PATTERNS = 8 };

/* Text to match, and then a field. The last step has no field, and kind 0. */
struct step {
    struct str text;
    struct str field;
    char kind;
};

struct pattern {
    struct step steps[MOST_STEPS];
    int field_count;
};

/* Compiles the event's patterns, the kernel's own form first. Returns how many. */
int patterns_for(struct str event_name, struct pattern patterns[MOST_PATTERNS]);

/* Sets a value for each named field, and leaves in `text` what follows the pattern. */
bool pattern_match(const struct pattern *pattern, struct str *text, struct value *values);

/* For kind F, from the lowest bit up. NULL-terminated. */
extern const char *const CONTENTION_FLAG_NAMES[];
/* For kind I. */
extern const char *const IOPRIO_CLASS_NAMES[];

enum {
    TEXT_PAGE_SHIFT = 12,
    IOPRIO_CLASS_SHIFT = 13,
    IOPRIO_HINT_SHIFT = 3,
    LOCKDEP_TRY = 1,
    LOCKDEP_READ = 2,
};
