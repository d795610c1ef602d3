/* An event's fields as the kernel would print them, by the patterns that the text reader matches.
 */
#pragma once

#include <stdio.h>

#include "events/event.h"

struct printed_field {
    struct str name;
    struct value value;
    bool is_used;
};

struct printed_fields {
    struct printed_field items[MAX_FIELDS + 3];
    int count;
};

bool is_stack_event(struct str event);
/* The event's stack, if it has one, which print_payload then leaves out. */
struct str take_frames(struct str event, struct printed_fields *fields);
/* Prints what follows the timestamp, with no line end. */
void print_payload(FILE *out, struct str event, struct printed_fields *fields);
