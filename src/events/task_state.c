#include "events/task_state.h"

#define NAME(literal)                                                                              \
    { literal, sizeof(literal) - 1 }
const struct str STATE_NAMES[STATE_COUNT] = {
    [STATE_RUNNABLE] = NAME("R"),
    [STATE_PREEMPTED] = NAME("R+"),
    [STATE_SLEEPING] = NAME("S"),
    [STATE_BLOCKED] = NAME("D"),
    [STATE_BLOCKED_KILLABLE] = NAME("DK"),
    [STATE_IDLE] = NAME("I"),
    [STATE_STOPPED] = NAME("T"),
    [STATE_TRACED] = NAME("t"),
    [STATE_DEAD] = NAME("X"),
    [STATE_ZOMBIE] = NAME("Z"),
    [STATE_PARKED] = NAME("P"),
    [STATE_TASK_DEAD] = NAME("x"),
    [STATE_STOPPED_KILLABLE] = NAME("TK"),
    [STATE_TRACED_KILLABLE] = NAME("tK"),
    [STATE_WAKING] = NAME("W"),
};

/* The bits since 4.14. Printed letters are read into these too. */
enum {
    BIT_S = 0x1,
    BIT_D = 0x2,
    BIT_STOPPED = 0x4,
    BIT_TRACED = 0x8,
    BIT_X = 0x10,
    BIT_Z = 0x20,
    BIT_P = 0x40,
    BIT_I = 0x80,
    BIT_PREEMPTED = 0x100,

    LETTER_TASK_DEAD = 0x10000,
    LETTER_K = 0x20000,
    LETTER_W = 0x40000,
    LETTER_N = 0x80000,
    INVALID = 0x100000,
};

/* The bits before 4.14. Preemption took the next free one, so it moved up with each new state. */
enum {
    RAW_Z = 0x10,
    RAW_X = 0x20,
    RAW_TASK_DEAD = 0x40,
    RAW_WAKEKILL = 0x80,
    RAW_WAKING = 0x100,
    RAW_PARKED = 0x200,
    RAW_NOLOAD = 0x400,
    RAW_PREEMPTED_4_2 = 0x800,
    RAW_PREEMPTED_4_8 = 0x1000,
};

static unsigned letter_bit(char letter) {
    switch (letter) {
    case 'R':
    case '|':
        return 0;
    case 'S':
        return BIT_S;
    case 'D':
        return BIT_D;
    case 'T':
        return BIT_STOPPED;
    case 't':
        return BIT_TRACED;
    case 'X':
        return BIT_X;
    case 'Z':
        return BIT_Z;
    case 'P':
        return BIT_P;
    case 'I':
        return BIT_I;
    case '+':
        return BIT_PREEMPTED;
    case 'x':
        return LETTER_TASK_DEAD;
    case 'K':
        return LETTER_K;
    case 'W':
        return LETTER_W;
    case 'N':
        return LETTER_N;
    default:
        return INVALID;
    }
}

static unsigned bits_of(const struct value *state) {
    if (state->kind == VALUE_INT)
        return state->number >= 0 && state->number < LETTER_TASK_DEAD ? (unsigned)state->number
                                                                      : INVALID;
    if (state->kind != VALUE_TEXT || !state->length)
        return INVALID;
    unsigned bits = 0;
    for (uint32_t i = 0; i < state->length; i++)
        bits |= letter_bit(state->text[i]);
    return bits;
}

enum task_kind task_kind_of(int32_t tid, struct str comm) {
    if (tid == 0)
        return TASK_IDLE;
    return str_starts(comm, STR("kworker/")) ? TASK_WORKER : TASK_OTHER;
}

static enum state_sign sign_of(unsigned bits) {
    switch (bits) {
    case 0:
        return SIGN_ZERO;
    case BIT_S:
        return SIGN_BIT_0;
    case BIT_D:
        return SIGN_ORDINARY;
    case BIT_TRACED:
        return SIGN_BIT_3;
    case BIT_I:
        return SIGN_BIT_7;
    case BIT_PREEMPTED:
        return SIGN_BIT_8;
    case BIT_X:
    case BIT_Z:
        return SIGN_EXIT_SINCE_4_14;
    case 3:
    case 5:
    case 6:
    case 7:
        return SIGN_ONLY_AS_INDEX;
    case RAW_WAKEKILL | BIT_D:
    case LETTER_K | BIT_D:
    case RAW_PARKED:
        return SIGN_BEFORE_4_14;
    case RAW_NOLOAD:
    case RAW_NOLOAD | BIT_D:
    case RAW_PREEMPTED_4_2:
    case RAW_PREEMPTED_4_8:
        return SIGN_SINCE_3_9;
    case LETTER_W:
        return SIGN_LONE_W;
    default:
        return SIGN_OTHER;
    }
}

void state_census_count(struct state_census *census, enum task_kind who,
                        const struct value *state) {
    census->count[who][sign_of(bits_of(state))]++;
    census->has_letters |= state->kind == VALUE_TEXT;
}

void state_census_merge(struct state_census *census, const struct state_census *more) {
    census->has_letters |= more->has_letters;
    for (int who = 0; who < TASK_KIND_COUNT; who++)
        for (int sign = 0; sign < SIGN_COUNT; sign++)
            census->count[who][sign] += more->count[who][sign];
}

static int64_t seen(const struct state_census *census, enum state_sign sign) {
    return census->count[TASK_OTHER][sign] + census->count[TASK_IDLE][sign] +
           census->count[TASK_WORKER][sign];
}

int64_t state_census_exits(const struct state_census *census) {
    return seen(census, SIGN_EXIT_SINCE_4_14) + seen(census, SIGN_ONLY_AS_INDEX) +
           seen(census, SIGN_OTHER);
}

#define VERSION(major, minor) ((major)*1000 + (minor))

static int version_of(const char *release) {
    struct str text = str_of(release);
    int64_t major, minor;
    if (!str_take_decimal(&text, &major) || !str_take(&text, STR(".")) ||
        !str_take_decimal(&text, &minor) || major < 2 || major > 999 || minor < 0 || minor > 999)
        return 0;
    return (int)VERSION(major, minor);
}

/* The idle task is always runnable, and workers sleep as idle: on these kernels, S and R+. */
static bool is_one_bit_too_high(const struct state_census *census, bool version_fits) {
    const int64_t *idle = census->count[TASK_IDLE], *workers = census->count[TASK_WORKER];
    if (idle[SIGN_BIT_0] || idle[SIGN_ZERO])
        return idle[SIGN_BIT_0] > idle[SIGN_ZERO];
    /* With no idle time in the trace, it takes more to rule out a few real preemptions. */
    int64_t enough = version_fits ? 2 : 8;
    bool workers_never_sleep = !workers[SIGN_BIT_7] && !workers[SIGN_LONE_W] &&
                               workers[SIGN_BIT_8] + workers[SIGN_ZERO] >= enough &&
                               workers[SIGN_BIT_8] + workers[SIGN_ZERO] > 2 * workers[SIGN_BIT_0];
    return workers_never_sleep && !census->count[TASK_OTHER][SIGN_ZERO] &&
           seen(census, SIGN_ORDINARY) > 0;
}

/* Nobody traces a worker, but the index of the idle state is the bit of the traced one. */
static bool is_index(const struct state_census *census) {
    if (seen(census, SIGN_BIT_7) || seen(census, SIGN_LONE_W))
        return false;
    return census->count[TASK_WORKER][SIGN_BIT_3] > 0 ||
           (seen(census, SIGN_ONLY_AS_INDEX) && !seen(census, SIGN_EXIT_SINCE_4_14) &&
            !seen(census, SIGN_BEFORE_4_14) && !seen(census, SIGN_OTHER));
}

struct state_encoding state_encoding_pick(const struct state_census *census, const char *release,
                                          int format_has_idle) {
    int version = version_of(release);
    struct state_encoding encoding = {.has_parked = version ? version >= VERSION(3, 9)
                                                            : seen(census, SIGN_SINCE_3_9) > 0,
                                      .fixed_letters = seen(census, SIGN_LONE_W) > 0};
    bool may_be_wrong = !version || (version >= VERSION(4, 14) && version < VERSION(4, 20));
    /* Every kernel prints a preemption as R+, whichever bit it is. */
    int64_t new_signs =
        seen(census, SIGN_BIT_7) + seen(census, SIGN_EXIT_SINCE_4_14) +
        (census->has_letters ? seen(census, SIGN_LONE_W) : seen(census, SIGN_BIT_8));
    int64_t old_signs = seen(census, SIGN_BEFORE_4_14) + seen(census, SIGN_SINCE_3_9);
    bool is_new = new_signs > old_signs;
    if (format_has_idle >= 0)
        is_new = format_has_idle;
    else if (version && !new_signs)
        is_new = version >= VERSION(4, 14);

    if (may_be_wrong && format_has_idle && is_one_bit_too_high(census, version != 0))
        encoding.scheme = SCHEME_TOO_HIGH;
    else if (may_be_wrong && format_has_idle && is_index(census))
        encoding.scheme = SCHEME_INDEX;
    else if (!version && format_has_idle < 0 && !new_signs && !old_signs && census->has_letters)
        encoding.scheme = SCHEME_AS_PRINTED;
    else
        encoding.scheme = is_new ? SCHEME_ONE_BIT : SCHEME_RAW;
    return encoding;
}

const char *state_scheme_name(enum state_scheme scheme) {
    static const char *const NAMES[] = {[SCHEME_ONE_BIT] = "one bit",
                                        [SCHEME_RAW] = "raw mask",
                                        [SCHEME_AS_PRINTED] = "as printed",
                                        [SCHEME_INDEX] = "index",
                                        [SCHEME_TOO_HIGH] = "one bit too high"};
    return NAMES[scheme];
}

static enum task_state state_of_letters(unsigned bits) {
    switch (bits) {
    case 0:
        return STATE_RUNNABLE;
    case BIT_S:
        return STATE_SLEEPING;
    case BIT_D:
        return STATE_BLOCKED;
    case BIT_D | LETTER_K:
    case BIT_D | LETTER_W: /* Before 3.9, wakekill is printed as W. */
        return STATE_BLOCKED_KILLABLE;
    case BIT_I:
    case BIT_D | LETTER_N:
        return STATE_IDLE;
    case BIT_STOPPED:
        return STATE_STOPPED;
    case BIT_STOPPED | LETTER_K:
    case BIT_STOPPED | LETTER_W:
        return STATE_STOPPED_KILLABLE;
    case BIT_TRACED:
        return STATE_TRACED;
    case BIT_TRACED | LETTER_K:
    case BIT_TRACED | LETTER_W:
        return STATE_TRACED_KILLABLE;
    case BIT_X:
        return STATE_DEAD;
    case BIT_Z:
        return STATE_ZOMBIE;
    case BIT_P:
        return STATE_PARKED;
    case LETTER_TASK_DEAD:
        return STATE_TASK_DEAD;
    case LETTER_W:
        return STATE_WAKING;
    default:
        return (bits & BIT_PREEMPTED) && !(bits & INVALID) ? STATE_PREEMPTED : STATE_UNKNOWN;
    }
}

static unsigned moved(unsigned bits, unsigned from, unsigned to) {
    return bits & from ? to : 0;
}

static unsigned letters_of_raw(unsigned raw, bool has_parked) {
    if (raw >= 2 * RAW_PREEMPTED_4_8)
        return INVALID;
    if (raw == RAW_NOLOAD || (raw & (RAW_PREEMPTED_4_2 | RAW_PREEMPTED_4_8)))
        return BIT_PREEMPTED;
    return (raw & (RAW_Z - 1)) | moved(raw, RAW_Z, BIT_Z) | moved(raw, RAW_X, BIT_X) |
           moved(raw, RAW_TASK_DEAD, LETTER_TASK_DEAD) | moved(raw, RAW_WAKEKILL, LETTER_K) |
           moved(raw, RAW_WAKING, LETTER_W) | moved(raw, RAW_NOLOAD, LETTER_N) |
           moved(raw, RAW_PARKED, has_parked ? BIT_P : BIT_PREEMPTED);
}

/* Undoes trace-cmd's fixed letters, "SDTtZXxW" for bits 0 to 7, on a kernel since 4.14. */
static unsigned unfix_letters(unsigned bits) {
    return (bits & ~(unsigned)(BIT_X | BIT_Z | LETTER_TASK_DEAD | LETTER_W)) |
           moved(bits, BIT_Z, BIT_X) | moved(bits, BIT_X, BIT_Z) |
           moved(bits, LETTER_TASK_DEAD, BIT_P) | moved(bits, LETTER_W, BIT_I);
}

/* Idle moves onto the bit of preemption, so only who it is can tell the two apart. */
static unsigned letters_of_too_high(unsigned bits, struct str comm) {
    static const char *const IDLE_SLEEPERS[] = {"kworker/", "rcu", NULL};
    if (bits && bits != BIT_PREEMPTED)
        return bits < BIT_PREEMPTED ? bits >> 1 : INVALID;
    return str_starts_any(comm, IDLE_SLEEPERS) ? BIT_I : BIT_PREEMPTED;
}

static unsigned letters_of_index(unsigned index) {
    if (index == BIT_PREEMPTED || index == RAW_PREEMPTED_4_8)
        return BIT_PREEMPTED;
    return index <= 8 ? (1U << index) >> 1 : INVALID;
}

enum task_state task_state_decode(struct state_encoding encoding, const struct value *state,
                                  struct str comm) {
    unsigned bits = bits_of(state);
    bool is_number = state->kind == VALUE_INT;
    if (!is_number &&
        (encoding.fixed_letters || (bits & LETTER_TASK_DEAD && encoding.scheme == SCHEME_TOO_HIGH)))
        bits = unfix_letters(bits);
    if (encoding.scheme == SCHEME_TOO_HIGH)
        bits = letters_of_too_high(bits, comm);
    else if (encoding.scheme == SCHEME_INDEX)
        bits = letters_of_index(bits);
    else if (encoding.scheme != SCHEME_ONE_BIT && is_number)
        bits = letters_of_raw(bits, encoding.has_parked);
    return state_of_letters(bits);
}
