#include "importers/text/patterns.h"

#include <sys/param.h>

enum {
    LONGEST_COMM = 15,
    /* Bounds the work on a line that repeats a pattern's words over and over. */
    MOST_ATTEMPTS = 256,
};

const char *const CONTENTION_FLAG_NAMES[] = {"SPIN",   "READ",  "WRITE", "RT",
                                             "PERCPU", "MUTEX", NULL};
const char *const IOPRIO_CLASS_NAMES[] = {"none", "rt", "be", "idle", NULL};

struct match {
    struct str rest;
    int attempts;
};

static int take_listed(struct str *text, const char *const *names) {
    for (int i = 0; names[i]; i++)
        if (str_take(text, str_of(names[i])))
            return i;
    return -1;
}

static bool take_device(struct str *text, int64_t *device) {
    int64_t major, minor;
    if (!str_take_decimal(text, &major) ||
        !(str_take(text, STR(",")) || str_take(text, STR(":"))) || !str_take_decimal(text, &minor))
        return false;
    *device = (int64_t)makedev((unsigned)major, (unsigned)minor);
    return true;
}

static bool take_ioprio(struct str *text, int64_t *ioprio) {
    int64_t class = take_listed(text, IOPRIO_CLASS_NAMES), hint, level;
    if ((class < 0 && !str_take_hex(text, &class)) || !str_take(text, STR(",")) ||
        !str_take_decimal(text, &hint) || !str_take(text, STR(",")) ||
        !str_take_decimal(text, &level))
        return false;
    *ioprio = (uint16_t)((uint64_t) class << IOPRIO_CLASS_SHIFT |
                         (uint64_t)hint << IOPRIO_HINT_SHIFT | (uint64_t)level);
    return true;
}

static int64_t take_contention_flags(struct str *text) {
    int64_t flags = 0, unnamed;
    do {
        int bit = take_listed(text, CONTENTION_FLAG_NAMES);
        if (bit >= 0)
            flags |= 1 << bit;
        else if (str_take_hex(text, &unnamed))
            flags |= unnamed;
    } while (str_take(text, STR("|")));
    return flags;
}

static inline bool take_number(char kind, struct str *text, int64_t *number) {
    switch (kind) {
    case 'x':
        return str_take_hex(text, number);
    case 'D':
    case 'E':
        return take_device(text, number);
    case 'I':
        return take_ioprio(text, number);
    case 'F':
        *number = take_contention_flags(text);
        return true;
    case 'L':
        *number = str_take(text, STR("try ")) ? LOCKDEP_TRY : 0;
        *number |= str_take(text, STR("read ")) ? LOCKDEP_READ : 0;
        return true;
    default:
        if (!str_take_decimal(text, number))
            return false;
        if (kind == 'p')
            *number = (int64_t)((uint64_t)*number >> TEXT_PAGE_SHIFT);
        else if (kind == 'K')
            *number = device_from_kernel(*number);
        return true;
    }
}

static bool match_from(const struct step *step, struct str text, struct value *value,
                       struct match *match);

/* Tries the text's first `length` bytes as the step's field. */
static inline bool match_with(const struct step *step, struct str text, size_t length,
                              struct value *value, struct match *match) {
    struct str next = step[1].text;
    if (next.length && (length == text.length || text.at[length] != *next.at ||
                        !str_starts(str_after(text, length), next)))
        return false;
    if (++match->attempts > MOST_ATTEMPTS ||
        !match_from(step + 1, str_after(text, length), value + (step->field.length > 0), match))
        return false;
    if (step->field.length)
        *value = text_value(str_first(text, length));
    return true;
}

static size_t reach_of(char kind, struct str text) {
    size_t reach = 0;
    if (kind == 'c')
        return MIN(text.length, MAX_NAME_BYTES);
    if (kind == 's')
        return text.length;
    while (reach < text.length && text.at[reach] != ' ' &&
           (kind == 'w' || is_identifier_char(text.at[reach]) || text.at[reach] == '.' ||
            text.at[reach] == '+' || text.at[reach] == '/'))
        reach++;
    return reach;
}

static bool match_text(const struct step *step, struct str text, struct value *value,
                       struct match *match) {
    size_t reach = reach_of(step->kind, text), length = 0;
    if (!step[1].text.length)
        return match_with(step, text, reach, value, match);
    /* A name can imitate the text after it, but not for more than the kernel's 15 bytes. */
    if (step->kind == 'c') {
        length = MIN(reach, LONGEST_COMM) + 1;
        for (size_t shorter = length; shorter--;)
            if (match_with(step, text, shorter, value, match))
                return true;
    }
    for (; length <= reach && match->attempts <= MOST_ATTEMPTS; length++)
        if (match_with(step, text, length, value, match))
            return true;
    return false;
}

static bool match_from(const struct step *step, struct str text, struct value *value,
                       struct match *match) {
    for (; str_take(&text, step->text); step++) {
        if (!step->kind) {
            match->rest = text;
            return !text.length || *text.at == ' ';
        }
        if (step->kind == 'c' || step->kind == 's' || step->kind == 'w' || step->kind == 'y')
            return match_text(step, text, value, match);
        int64_t number;
        if (!take_number(step->kind, &text, &number))
            return false;
        if (step->field.length)
            *value++ = int_value(number);
    }
    return false;
}

bool pattern_match(const struct pattern *pattern, struct str *text, struct value *values) {
    struct match match = {0};
    if (!match_from(pattern->steps, *text, values, &match))
        return false;
    *text = match.rest;
    return true;
}
