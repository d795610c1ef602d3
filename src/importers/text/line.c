/*
 * A thread's name may hold anything, so a line cannot be read from the left. We find the colon
 * after the timestamp, and read the columns backwards from there: what is left over is the name.
 */
#include "importers/text/line.h"

#include "util/map.h"

enum {
    LONGEST_HEADER = 512,
    LONGEST_COMM = 15,
    NARROWEST_FLAGS = 4,
    WIDEST_FLAGS = 12,
    MOST_INSTANCES = 62,
};

static inline char last(struct str text) {
    return (char)(text.length ? text.at[text.length - 1] : 0);
}

static inline bool drop(struct str *text, char c) {
    if (!text->length || last(*text) != c)
        return false;
    text->length--;
    return true;
}

static inline void drop_spaces(struct str *text) {
    while (last(*text) == ' ' || last(*text) == '\t')
        text->length--;
}

static inline struct str drop_digits(struct str *text) {
    const char *end = text->at + text->length;
    while (is_digit(last(*text)))
        text->length--;
    return str_between(text->at + text->length, end);
}

/* For at most 18 digits. */
static inline int64_t number_of(struct str digits) {
    int64_t number = 0;
    for (size_t i = 0; i < digits.length; i++)
        number = number * 10 + (digits.at[i] - '0');
    return number;
}

static inline bool drop_number(struct str *text, int32_t *number) {
    struct str digits = drop_digits(text);
    if (!digits.length || digits.length > 9)
        return false;
    *number = (int32_t)number_of(digits);
    return true;
}

static inline bool is_flag(char c) {
    return c == '.' || (is_identifier_char(c) && c != '_');
}

static inline size_t flags_width(struct str text) {
    size_t width = 0;
    while (width < text.length && is_flag(text.at[text.length - 1 - width]))
        width++;
    return width;
}

/* The kernel's latency layout counts from the trace's start, and marks long pauses: "1234us+". */
static bool drop_microseconds(struct str *text, struct line *line) {
    struct str rest = str_first(*text, text->length - 1);
    if (!last(*text) || !strchr(" +!#*@$", last(*text)) || !drop(&rest, 's') || !drop(&rest, 'u'))
        return false;
    struct str digits = drop_digits(&rest);
    if (!digits.length || digits.length > 15)
        return false;
    line->ts = number_of(digits) * 1000;
    *text = rest;
    return true;
}

/* Returns the number of decimals, or -1. */
static int drop_timestamp(struct str *text, struct line *line) {
    static const int64_t SCALE[] = {0,     100000000, 10000000, 1000000, 100000,
                                    10000, 1000,      100,      10,      1};
    struct str fraction = drop_digits(text);
    if (!fraction.length)
        return drop_microseconds(text, line) ? 0 : -1;
    line->has_bare_counter = !drop(text, '.');
    if (line->has_bare_counter)
        return 0;
    struct str seconds = drop_digits(text);
    /* Where the time touches the flags, their last one, the preemption depth, may be a digit. */
    if (flags_width(*text) == NARROWEST_FLAGS - 1 && seconds.length > 1) {
        text->length++;
        seconds = str_after(seconds, 1);
    }
    if (!seconds.length || seconds.length > 10 || number_of(seconds) >= TS_LIMIT / 1000000000)
        return -1;
    fraction = str_first(fraction, 9);
    line->ts = number_of(seconds) * 1000000000 + number_of(fraction) * SCALE[fraction.length];
    return (int)fraction.length;
}

/* The wall-clock time that perf script -F +tod adds. */
static void drop_time_of_day(struct str *text) {
    const struct str shape = STR("0000-00-00 00:00:00.");
    struct str rest = *text;
    if (drop_digits(&rest).length < 6 || rest.length < shape.length)
        return;
    rest.length -= shape.length;
    for (size_t i = 0; i < shape.length; i++) {
        char c = rest.at[rest.length + i];
        if ((is_digit(c) ? '0' : c) != shape.at[i])
            return;
    }
    drop_spaces(&rest);
    *text = rest;
}

/* Kernels differ in which place holds the interrupt flag, but no other flag is an h or an s. */
static enum context context_of(struct str flags) {
    for (size_t i = 2; i < flags.length; i++) {
        char flag = flags.at[i];
        if (flag == 'h' || flag == 'H' || flag == 'Z' || flag == 'z')
            return CONTEXT_HARDIRQ;
        if (flag == 's')
            return CONTEXT_SOFTIRQ;
    }
    return CONTEXT_TASK;
}

static bool drop_bracketed_cpu(struct str *text, struct line *line) {
    struct str rest = *text;
    int32_t cpu;
    if (!drop(&rest, ']') || !drop_number(&rest, &cpu))
        return false;
    /* perf prints [-01] for samples that have no CPU. */
    bool unknown = drop(&rest, '-');
    if (!drop(&rest, '[') || (rest.length && last(rest) != ' ' && last(rest) != ')'))
        return false;
    line->cpu = unknown ? -1 : cpu;
    *text = rest;
    return true;
}

/* "[001]" or "[001] d..2". The latency layout has "1d..2", or "1-0x9" with trace-cmd report -R. */
static bool drop_cpu_and_flags(struct str *text, struct line *line) {
    size_t width = flags_width(*text);
    struct str flags = str_after(*text, text->length - width);
    struct str rest = str_first(*text, text->length - width);
    drop_spaces(&rest);
    if (width > WIDEST_FLAGS)
        return false;
    int64_t bits;
    if (last(rest) == '-' && str_starts(flags, STR("0x")) && str_to_hex(flags, &bits)) {
        *text = str_first(rest, rest.length - 1);
        line->context = context_of_flags((uint64_t)bits);
        return drop_number(text, &line->cpu);
    }
    if (!drop_bracketed_cpu(&rest, line)) {
        int64_t cpu;
        if (!width || !is_digit(*flags.at) || !str_take_decimal(&flags, &cpu) ||
            flags.length < NARROWEST_FLAGS || cpu > INT32_MAX)
            return false;
        line->cpu = (int32_t)cpu;
    }
    if (flags.length >= NARROWEST_FLAGS)
        line->context = context_of(flags);
    *text = rest;
    return true;
}

/* "(  123)" or "(-----)". */
static void drop_tgid(struct str *text, struct line *line) {
    struct str rest = *text;
    int32_t tgid = -1;
    if (!drop(&rest, ')'))
        return;
    if (!drop_number(&rest, &tgid))
        while (drop(&rest, '-')) {
        }
    drop_spaces(&rest);
    if (!drop(&rest, '('))
        return;
    line->tgid = valid_tid(tgid);
    drop_spaces(&rest);
    *text = rest;
}

/* "comm-tid", or perf's "comm tid" and "comm pid/tid", in which an id may be -1. */
static bool drop_tid(struct str *text, struct line *line) {
    struct str rest = *text;
    int32_t tid;
    if (!drop_number(&rest, &tid))
        return false;
    bool dash = drop(&rest, '-');
    bool perf_minus_one = dash && tid == 1 && (str_ends(rest, STR("-1/")) || last(rest) == ' ');
    line->from_perf = !dash || perf_minus_one;
    if (line->from_perf && drop(&rest, '/')) {
        if (!drop_number(&rest, &line->tgid))
            return false;
        line->tgid = drop(&rest, '-') ? -1 : valid_tid(line->tgid);
    }
    if (line->from_perf && rest.length && last(rest) != ' ')
        return false;
    line->tid = perf_minus_one ? -1 : valid_tid(tid);
    if (line->from_perf)
        drop_spaces(&rest);
    *text = rest;
    return true;
}

/* trace-cmd puts the instance's name, and a colon, at the very start of the line. */
static void take_instance(struct str *text, struct line *line) {
    size_t length = 0;
    while (length < text->length && (is_identifier_char(text->at[length]) ||
                                     text->at[length] == '-' || text->at[length] == '.'))
        length++;
    if (!length || !str_starts(str_after(*text, length), STR(": ")))
        return;
    line->instance = 1 + (int)(hash_bytes(str_first(*text, length)) % MOST_INSTANCES);
    *text = str_after(*text, length + 2);
}

/* "<...>", "<idle>", "<7952>", and perf's ":7952". */
static bool is_placeholder(struct str comm) {
    int64_t number;
    return (str_starts(comm, STR("<")) && last(comm) == '>') ||
           (str_take(&comm, STR(":")) && str_to_integer(comm, &number));
}

static bool names_perf_event(struct str body) {
    struct str word = str_take_word(&body);
    return word.length > 3 && last(word) == ':' && memchr(word.at + 1, ':', word.length - 3);
}

static bool parse_at(struct str text, const char *colon, struct line *line) {
    struct str body = str_between(colon + 1, str_end(text));
    if (body.length && !is_blank(*body.at))
        return false;
    *line = (struct line){.cpu = -1, .tid = -1, .tgid = -1, .body = str_trim_start(body)};
    struct str rest = str_between(text.at, colon);
    int decimals = drop_timestamp(&rest, line);
    if (decimals < 0)
        return false;
    drop_spaces(&rest);
    drop_time_of_day(&rest);
    bool has_cpu = drop_cpu_and_flags(&rest, line);
    drop_spaces(&rest);
    drop_tgid(&rest, line);
    /* Only perf leaves columns out, and it always prints six decimals or more. */
    if (!drop_tid(&rest, line)) {
        if (!names_perf_event(line->body))
            return false;
        line->from_perf = true;
    }
    if (!has_cpu && (!line->from_perf || decimals < 6))
        return false;
    if (!line->from_perf)
        take_instance(&rest, line);
    rest = str_trim_start(rest);
    if (str_equal(rest, STR("<unknown>")))
        line->tid = -1;
    if (!is_placeholder(rest))
        line->comm = rest;
    return true;
}

/* function_graph prints an event as a C comment, after "time | cpu) [comm-tid |] ... |". */
static bool parse_graph_comment(struct str text, struct line *line) {
    const char *opening = str_ends(text, STR(" */")) ? str_find(text, STR(" /* ")) : NULL;
    if (!opening || str_end(text) - opening < (int)strlen(" /*  */"))
        return false;
    *line = (struct line){
        .tid = -1, .tgid = -1, .body = str_between(opening + strlen(" /* "), str_end(text) - 3)};
    struct str columns = str_between(text.at, opening);
    struct str time = str_trim_end(str_take_until(&columns, '|'));
    struct str cpu = str_take_until(&columns, ')');
    if (drop_timestamp(&time, line) < 6 || !drop_number(&cpu, &line->cpu))
        return false;
    /* The name is cut to fit its column, so only the tid is of use. */
    struct str task = str_trim_end(str_take_until(&columns, '|'));
    int32_t tid;
    if (drop_number(&task, &tid) && drop(&task, '-'))
        line->tid = valid_tid(tid);
    return true;
}

static const char *next_colon(struct str text, const char *from) {
    const char *end = str_end(str_first(text, LONGEST_HEADER));
    return from < end ? memchr(from, ':', (size_t)(end - from)) : NULL;
}

bool line_parse(struct str text, struct line *line) {
    if (!text.length)
        return false;
    const char *colon = next_colon(text, text.at);
    while (colon && !parse_at(text, colon, line))
        colon = next_colon(text, colon + 1);
    if (!colon)
        return parse_graph_comment(text, line);
    /* A header this short could be a thread's name that imitates one. */
    if (colon - (line->comm.length ? line->comm.at : text.at) <= LONGEST_COMM) {
        struct line later;
        while ((colon = next_colon(text, colon + 1)))
            if (parse_at(text, colon, &later) && later.comm.length <= LONGEST_COMM) {
                *line = later;
                break;
            }
    }
    return true;
}
