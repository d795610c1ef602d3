/* What follows a line's timestamp, and the stack on the lines after it, as a type and values. */
#pragma once

#include "events/event_types.h"
#include "importers/text/line.h"

struct body_parser {
    struct event_types *types;
    struct map printed_names, known_types;
    buffer signature, frames;
    int64_t piece; /* Changes with each piece of the input. */
    int count;
    struct str names[MAX_FIELDS + 1];
    struct value values[MAX_FIELDS + 1];
};

enum body_result {
    BODY_EVENT,
    BODY_UNLIKE_THE_REST, /* An event, but not in a form known for it, or not in its last one. */
    BODY_NOT_AN_EVENT
};

/* Sets the event's type and values, and takes its stack from the start of `following`. */
enum body_result body_parse(struct body_parser *parser, const struct line *line,
                            struct str *following, int64_t *lines_taken, struct event *event);
void body_parser_release(struct body_parser *parser);
