#include "trackers/duplicates.h"

enum { RECENT_EVENTS = 16, LONGEST_GAP_BETWEEN_COPIES = 1000 * 1000 };

struct recent_events {
    unsigned next;
    struct recent_event {
        uint64_t hash, instances;
        int64_t ts;
    } events[RECENT_EVENTS];
};

static uint64_t hash_of(const struct event *event) {
    uint64_t state[] = {event->type->hash, (uint64_t)event->tid};
    for (int i = 0; i < event->type->field_count; i++) {
        const struct value *value = &event->values[i];
        state[0] = hash_bytes(BYTES_OF(state));
        state[1] =
            value->kind >= VALUE_TEXT ? hash_bytes(value_bytes(value)) : (uint64_t)value->number;
    }
    return hash_bytes(BYTES_OF(state));
}

bool is_duplicate(struct tracker *tracker, struct cpu *cpu, const struct event *event) {
    if (!cpu->recent && !(cpu->recent = allocate(tracker->status, sizeof *cpu->recent)))
        return false;
    struct recent_event copy = {hash_of(event), UINT64_C(1) << event->instance % 64, event->ts};
    for (unsigned age = RECENT_EVENTS; age > 0; age--) {
        struct recent_event *earlier =
            &cpu->recent->events[(cpu->recent->next - age) % RECENT_EVENTS];
        if (earlier->hash == copy.hash && !(earlier->instances & copy.instances) &&
            copy.ts - earlier->ts <= LONGEST_GAP_BETWEEN_COPIES) {
            earlier->instances |= copy.instances;
            return true;
        }
    }
    cpu->recent->events[cpu->recent->next++ % RECENT_EVENTS] = copy;
    return false;
}
