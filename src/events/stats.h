/* Counts of what an import skipped or could not explain. Each becomes a row of `stats`. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum stat_id {
    STAT_TRUNCATED,
    STAT_DAMAGED_WRAPPER,
    STAT_DAMAGED_RECORDS,
    STAT_UNPARSED_LINES,
    STAT_UNKNOWN_EVENT_FORMATS,
    STAT_MALFORMED_EVENTS,
    STAT_DATA_LOSS,
    STAT_LOST_EVENTS,
    STAT_UNPARSED_INODE_LINES,
    STAT_UNKNOWN_TYPED_EVENTS,
    STAT_UNKNOWN_TASK_STATES,
    STAT_MISMATCHED_SWITCHES,
    STAT_DUPLICATE_INSTANCE_EVENTS,
    STAT_DISAGREEING_INSTANCES,
    STAT_REPEATED_IOWAIT_REPORTS,
    STAT_UNMATCHED_ENDS,
    STAT_FORGOTTEN_OPEN_ITEMS,
    STAT_COUNT
};

enum place_unit { PLACE_NONE, PLACE_BYTE, PLACE_LINE, PLACE_TIME };

struct place {
    enum place_unit unit;
    int64_t number;
};

struct stats {
    struct {
        int64_t value;
        struct place first;
    } of[STAT_COUNT];
};

struct stat_kind {
    const char *name;
    const char *severity; /* Perfetto's words: info, error or data_loss. */
    bool warns;
    const char *description;
};

extern const struct stat_kind STAT_KINDS[STAT_COUNT];

enum { PLACE_TEXT_SIZE = 48 };

static inline struct place at_byte(int64_t offset) {
    return (struct place){PLACE_BYTE, offset};
}

static inline struct place at_line(int64_t line) {
    return (struct place){PLACE_LINE, line};
}

static inline struct place at_time(int64_t ts) {
    return (struct place){PLACE_TIME, ts};
}

void stats_add(struct stats *stats, enum stat_id id, int64_t count, struct place place);

static inline void stats_note(struct stats *stats, enum stat_id id, struct place place) {
    stats_add(stats, id, 1, place);
}

/* Adds the counts of a later part of the input, whose lines are numbered from `lines_before`. */
void stats_merge(struct stats *stats, const struct stats *later, int64_t lines_before);

/* Such as "line 12". NULL for no place. */
const char *place_text(struct place place, char text[PLACE_TEXT_SIZE]);
