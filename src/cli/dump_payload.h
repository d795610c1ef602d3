/* An event's fields as the kernel would print them, by the patterns that the text reader matches. */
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

/* Prints what follows the timestamp, with no line end; and a stack, if any, in `stack`. */
void print_payload(FILE *out, struct str event, struct printed_fields *fields, struct str *stack);
