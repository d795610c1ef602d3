/* Stacks and code addresses: their names, and what they say about a wait. */
#pragma once

#include "trackers/tracker.h"

bool stacks_open(struct tracker *tracker);
void stacks_close(struct tracker *tracker);

/* Turns an address, a symbol id or a printed symbol into a name, and a stack into its id. */
void stacks_resolve(struct tracker *tracker, struct value *value, struct stack *stack);
/* The user's frames, and then the kernel's. */
struct stack stacks_join(struct tracker *tracker, struct stack user, struct stack kernel);

/* frames.c: what the kernel's function names mean. */

bool is_tracing_frame(struct str name);
/* Fills in all but the id, from frames joined by ';', outermost first. */
void frames_interpret(struct storage *storage, struct str frames, struct stack *stack);
enum io_kind kind_of_function(struct str name);
/* `at` is NULL for KIND_UNKNOWN. */
struct str kind_name(enum io_kind kind);
