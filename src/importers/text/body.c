#include "importers/text/body.h"

#include <stdio.h>

#include "importers/text/frames.h"
#include "importers/text/patterns.h"

/* An event's name as printed, and what we have worked out about it. */
struct printed_name {
    int pattern_count;
    int last_pattern;
    int64_t last_piece;
    struct known_pattern {
        const struct event_type *type;
        struct pattern pattern;
    } patterns[];
};

static void add_field(struct body_parser *parser, struct str name, struct value value) {
    /* One past the limit is kept, so that making the type refuses it. */
    if (parser->count > MAX_FIELDS)
        return;
    parser->names[parser->count] = name;
    parser->values[parser->count++] = value;
}

static bool has_field(const struct body_parser *parser, struct str name) {
    for (int i = 0; i < parser->count; i++)
        if (str_equal(parser->names[i], name))
            return true;
    return false;
}

/* "12", "0xc", "12 [ns]", or "0xffffffff (-1)" under the kernel's trace option `fields`. */
static bool read_number(struct str text, int64_t *number) {
    struct str word = str_take_word(&text);
    int64_t decimal;
    if (!str_to_integer(word, number))
        return false;
    if (!str_starts(word, STR("0x")) || !str_take(&text, STR(" (")))
        return !text.length || (str_starts(text, STR(" [")) && str_ends(text, STR("]")));
    if (!str_take_decimal(&text, &decimal) || !str_equal(text, STR(")")))
        return false;
    *number = decimal < 0 ? decimal : *number;
    return true;
}

static struct value value_of(struct str key, struct str text) {
    text = str_trim_end(text);
    if (str_ends(text, STR(",")))
        text.length--;
    else if (str_ends(text, STR(" ==>")))
        text.length -= strlen(" ==>");
    int64_t number;
    if (str_ends(key, STR("comm")) || !read_number(text, &number))
        return text_value(text);
    return int_value(field_role_of(key) == ROLE_DEVICE ? device_from_kernel(number) : number);
}

/* The key of a key=value at the start of the text, or nothing. */
static struct str key_at(struct str text) {
    size_t length = 0;
    while (length < text.length && length < MAX_NAME_BYTES &&
           (is_identifier_char(text.at[length]) ||
            (length && (text.at[length] == '[' || text.at[length] == ']'))))
        length++;
    bool is_key = length && !is_digit(*text.at) && str_starts(str_after(text, length), STR("="));
    return str_first(text, is_key ? length : 0);
}

/* A value runs up to the next new key, so it may hold spaces. */
static void add_pairs(struct body_parser *parser, struct str text) {
    struct str key = key_at(text);
    if (text.length && (!key.length || has_field(parser, key))) {
        add_field(parser, STR("payload"), text_value(text));
        return;
    }
    while (key.length && parser->count <= MAX_FIELDS) {
        struct str value = str_after(text, key.length + 1), next_key = {0};
        add_field(parser, key, (struct value){0});
        for (text = value; text.length && !next_key.length;) {
            str_take_until(&text, ' ');
            next_key = key_at(text);
            if (has_field(parser, next_key))
                next_key.length = 0;
        }
        value.length -= text.length;
        parser->values[parser->count - 1] = value_of(key, value);
        key = next_key;
    }
}

/* "fd: 3, buf: 0x7f00", all in hex. */
static bool add_syscall_arguments(struct body_parser *parser, struct str text) {
    while (text.length) {
        struct str name = str_trim_start(str_take_until(&text, ':'));
        int64_t number;
        if (!str_to_hex(str_trim_start(str_take_until(&text, ',')), &number) ||
            has_field(parser, name)) {
            parser->count = 0;
            return false;
        }
        add_field(parser, name, int_value(number));
    }
    return true;
}

static bool add_syscall_fields(struct body_parser *parser, struct str name, struct str text) {
    int64_t ret;
    if (str_starts(name, STR("sys_enter_")))
        return add_syscall_arguments(parser, text);
    if (!str_starts(name, STR("sys_exit_")) || !str_to_hex(text, &ret))
        return false;
    add_field(parser, STR("ret"), int_value(ret));
    return true;
}

static const struct event_type *type_of_fields(struct body_parser *parser, struct str name) {
    struct status *status = parser->types->status;
    bool is_marker = str_equal(name, STR("tracing_mark_write")) || str_equal(name, STR("0"));
    parser->signature.count = 0;
    signature_add(status, &parser->signature, is_marker ? STR("print") : name);
    for (int i = 0; i < parser->count; i++)
        signature_add(status, &parser->signature, parser->names[i]);
    const struct event_type **type =
        map_get(status, &parser->known_types, buffer_str(&parser->signature), sizeof(void *));
    if (type && !*type)
        *type = event_type_for(parser->types, buffer_str(&parser->signature));
    return type ? *type : NULL;
}

static struct printed_name *printed_name_of(struct body_parser *parser, struct str name) {
    struct printed_name *printed = map_find(&parser->printed_names, name);
    if (printed)
        return printed;
    struct pattern patterns[MOST_PATTERNS];
    int count = patterns_for(name, patterns);
    printed = map_add(parser->types->status, &parser->printed_names, name,
                      sizeof *printed + (size_t)count * sizeof *printed->patterns);
    for (int i = 0; printed && i < count; i++)
        printed->patterns[printed->pattern_count++].pattern = patterns[i];
    return printed;
}

static void name_pattern_fields(struct body_parser *parser, const struct pattern *pattern) {
    for (const struct step *step = pattern->steps; step->kind; step++)
        if (step->field.length)
            parser->names[parser->count++] = step->field;
}

/* A module's name after a symbol, or a unit, says nothing more. */
static struct str skip_bracketed(struct str text) {
    text = str_trim_start(text);
    if (str_starts(text, STR("[")))
        str_take_until(&text, ']');
    return str_trim_start(text);
}

static enum body_result parse_payload(struct body_parser *parser, struct str name, struct str text,
                                      struct value callchain, struct event *event) {
    struct printed_name *printed = printed_name_of(parser, name);
    if (!printed)
        return BODY_NOT_AN_EVENT;
    int index = 0;
    while (index < printed->pattern_count &&
           !pattern_match(&printed->patterns[index].pattern, &text, parser->values))
        index++;
    struct known_pattern *known = index < printed->pattern_count ? &printed->patterns[index] : NULL;
    /* With no earlier line to go by, expect the kernel's own form, which is the first. */
    bool is_usual = index == (printed->last_piece == parser->piece ? printed->last_pattern : 0);
    printed->last_piece = parser->piece;
    printed->last_pattern = index;

    if (known)
        text = skip_bracketed(text);
    bool only_pattern = known && !text.length && !callchain.kind;
    if (only_pattern && known->type) {
        event->type = known->type;
    } else {
        if (known)
            name_pattern_fields(parser, &known->pattern);
        if (known || !add_syscall_fields(parser, name, text))
            add_pairs(parser, text);
        if (callchain.kind)
            add_field(parser, STR("callchain"), callchain);
        event->type = type_of_fields(parser, name);
        if (only_pattern)
            known->type = event->type;
    }
    if (!event->type)
        return BODY_NOT_AN_EVENT;
    return is_usual ? BODY_EVENT : BODY_UNLIKE_THE_REST;
}

/* The kernel prints these two as "sys_read(fd: 3)" and "sys_read -> 0x24". */
static enum body_result parse_syscall(struct body_parser *parser, struct str text,
                                      struct event *event) {
    if (!str_take(&text, STR("sys_")))
        return BODY_NOT_AN_EVENT;
    size_t length = 0;
    while (length < text.length && length < 64 && is_identifier_char(text.at[length]))
        length++;
    struct str rest = str_after(text, length);
    bool enters = str_ends(rest, STR(")")) && str_take(&rest, STR("("));
    if (!enters && !str_take(&rest, STR(" -> ")))
        return BODY_NOT_AN_EVENT;
    rest.length -= enters;
    char name[80];
    snprintf(name, sizeof name, "sys_%s_%.*s", enters ? "enter" : "exit", (int)length, text.at);
    return parse_payload(parser, str_of(name), rest, (struct value){0}, event);
}

static bool is_perf_modifier(struct str text) {
    for (size_t i = 0; i < text.length; i++)
        if (!text.at[i] || !strchr("ukhpPGHSDI", text.at[i]))
            return false;
    return true;
}

/* Takes "name:", or perf's "group:name:" with the period that may come first. */
static struct str take_event_name(struct str *text, bool from_perf) {
    struct str rest = *text, word = str_take_word(&rest);
    int64_t period;
    /* trace-cmd report --ts-diff adds "(+123)". */
    if (from_perf ? str_to_integer(word, &period) : str_starts(word, STR("(+")))
        word = str_take_word(&rest);
    if (word.length < 2 || word.length > MAX_NAME_BYTES || !str_ends(word, STR(":")) ||
        !is_identifier_char(*word.at) || memchr(word.at, '(', word.length))
        return (struct str){0};
    word.length--;
    struct str first = str_take_until(&word, ':');
    *text = str_trim_start(rest);
    return is_perf_modifier(word) ? first : word;
}

/* Drops the "ffffffff81000000 symbol+0x2a ([kernel.kallsyms])" that perf may add. */
static struct str without_sample_address(struct str text) {
    struct str rest = text;
    for (int words = 0; words < 3; words++) {
        const char *space = rest.length ? memrchr(rest.at, ' ', rest.length) : NULL;
        if (!space)
            break;
        struct str word = str_between(space + 1, str_end(rest));
        rest = str_trim_end(str_between(rest.at, space));
        int64_t address;
        bool is_kernel = (word.length == 16 && str_starts(word, STR("ff"))) ||
                         (words == 2 && str_ends(text, STR("([kernel.kallsyms])")));
        if (is_kernel && str_to_hex(word, &address))
            return rest;
    }
    return text;
}

static struct str stack_event_name(struct str name, struct str text) {
    if (str_equal(name, STR("kernel_stack")) || (!name.at && str_starts(text, STR("<stack trace"))))
        return STR("kernel_stack");
    if (str_equal(name, STR("user_stack")) ||
        (!name.at && str_starts(text, STR("<user stack trace"))))
        return STR("user_stack");
    return (struct str){0};
}

enum body_result body_parse(struct body_parser *parser, const struct line *line,
                            struct str *following, int64_t *lines_taken, struct event *event) {
    struct status *status = parser->types->status;
    struct str text = line->body, name = take_event_name(&text, line->from_perf);
    parser->count = 0;
    parser->frames.count = 0;
    event->values = parser->values;

    struct str stack_name = stack_event_name(name, text);
    if (stack_name.at &&
        (!key_at(text).length || frames_add_array(status, &parser->frames, text))) {
        frames_add_ftrace_line(status, &parser->frames, text);
        *lines_taken += frames_take(status, &parser->frames, following, frames_add_ftrace_line);
        add_field(parser, STR("caller"), bytes_value(VALUE_FRAMES, buffer_str(&parser->frames)));
        event->type = type_of_fields(parser, stack_name);
        return event->type ? BODY_EVENT : BODY_NOT_AN_EVENT;
    }
    if (!name.at)
        return parse_syscall(parser, text, event);
    struct value callchain = {0};
    if (line->from_perf) {
        text = without_sample_address(text);
        *lines_taken += frames_take(status, &parser->frames, following, frames_add_perf_line);
        if (parser->frames.count)
            callchain = bytes_value(VALUE_FRAMES, buffer_str(&parser->frames));
    }
    return parse_payload(parser, name, text, callchain, event);
}

void body_parser_release(struct body_parser *parser) {
    map_clear(&parser->printed_names);
    map_clear(&parser->known_types);
    free(parser->signature.items);
    free(parser->frames.items);
}
