/*
 * What sched_switch's prev_state means. That differs between kernels, some of which log it
 * wrongly, and many traces name no kernel. So a census of all the switches comes first, and picks
 * the encoding that the trackers then decode with.
 */
#pragma once

#include "events/event.h"

/* These numbers are stored in databases. There is room for 32. */
enum task_state {
    STATE_UNKNOWN,
    STATE_RUNNABLE,
    STATE_PREEMPTED,
    STATE_SLEEPING,
    STATE_BLOCKED,
    STATE_BLOCKED_KILLABLE,
    STATE_IDLE,
    STATE_STOPPED,
    STATE_TRACED,
    STATE_DEAD,
    STATE_ZOMBIE,
    STATE_PARKED,
    STATE_TASK_DEAD,
    STATE_STOPPED_KILLABLE,
    STATE_TRACED_KILLABLE,
    STATE_WAKING,
    STATE_COUNT
};

/* NULL for STATE_UNKNOWN. */
extern const struct str STATE_NAMES[STATE_COUNT];

enum task_kind { TASK_OTHER, TASK_IDLE, TASK_WORKER, TASK_KIND_COUNT };

enum state_sign {
    SIGN_ZERO,
    SIGN_BIT_0,
    SIGN_BIT_3,
    SIGN_BIT_7,
    SIGN_BIT_8,
    SIGN_ORDINARY,
    SIGN_EXIT_SINCE_4_14,
    SIGN_ONLY_AS_INDEX,
    SIGN_BEFORE_4_14,
    SIGN_SINCE_3_9,
    SIGN_LONE_W,
    SIGN_OTHER,
    SIGN_COUNT
};

struct state_census {
    int64_t count[TASK_KIND_COUNT][SIGN_COUNT];
    bool has_letters;
};

enum state_scheme {
    SCHEME_ONE_BIT,    /* 4.14 on. */
    SCHEME_RAW,        /* Before 4.14. */
    SCHEME_AS_PRINTED, /* Letters that could be of either. */
    SCHEME_INDEX,      /* Early 4.14, against its own format. */
    SCHEME_TOO_HIGH,   /* Some 4.14 to 4.19: every bit is one place up. */
};

struct state_encoding {
    enum state_scheme scheme;
    bool has_parked;    /* 3.9 on. Before, its bit meant preemption. */
    bool fixed_letters; /* Printed by an old trace-cmd, with the letters of older kernels. */
};

enum task_kind task_kind_of(int32_t tid, struct str comm);
void state_census_count(struct state_census *census, enum task_kind who, const struct value *state);
void state_census_merge(struct state_census *census, const struct state_census *more);
/* An upper bound on the switches that end a thread. */
int64_t state_census_exits(const struct state_census *census);

/* `release` is `uname -r`, or "". `format_has_idle` is 1, 0, or -1 when no format was seen. */
struct state_encoding state_encoding_pick(const struct state_census *census, const char *release,
                                          int format_has_idle);
const char *state_scheme_name(enum state_scheme scheme);
enum task_state task_state_decode(struct state_encoding encoding, const struct value *state,
                                  struct str comm);

static inline bool state_is_runnable(enum task_state state) {
    return state == STATE_RUNNABLE || state == STATE_PREEMPTED || state == STATE_WAKING;
}

static inline bool state_is_blocked(enum task_state state) {
    return state == STATE_BLOCKED || state == STATE_BLOCKED_KILLABLE;
}

static inline bool state_is_dead(enum task_state state) {
    return state == STATE_DEAD || state == STATE_ZOMBIE || state == STATE_TASK_DEAD;
}
