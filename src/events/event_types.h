/* The event types of one trace. Any thread may add to them. */
#pragma once

#include <pthread.h>

#include "events/event.h"
#include "util/map.h"

struct event_types {
    struct status *status;
    pthread_mutex_t lock;
    struct map by_signature;
    struct map names;
    struct event_type **by_id;
    size_t count;
    size_t bytes;
};

bool event_types_init(struct event_types *types, struct status *status);
void event_types_release(struct event_types *types);

/* Builds a signature: the event's name, and then each field's. */
bool signature_add(struct status *status, buffer *signature, struct str name);

/* Returns NULL on failure. */
const struct event_type *event_type_for(struct event_types *types, struct str signature);
/* The same from a list: "name field field". */
const struct event_type *event_type_listed(struct event_types *types, const char *names);

/* Notes that an event was enabled, whether or not it fired. */
void event_types_declare(struct event_types *types, struct str name);
/* Whether an event fired or was declared. For use once reading is over. */
bool event_types_include(const struct event_types *types, const char *name);

enum field_role field_role_of(struct str name);
