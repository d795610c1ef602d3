#include "trackers/duplicates.h"

enum { RECENT_EVENTS = 16, TELLING_TURNS = 8, LONGEST_GAP_BETWEEN_COPIES = 1000 * 1000 };

struct recent_events {
    unsigned next;
    int switch_instance;       /* Of the last switch that was no copy. */
    int64_t unexplained_turns; /* How often that changed, less the copies found. */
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

static bool find_copy(struct recent_events *recent, const struct event *event) {
    struct recent_event copy = {hash_of(event), UINT64_C(1) << event->instance % 64, event->ts};
    for (unsigned age = RECENT_EVENTS; age > 0; age--) {
        struct recent_event *earlier = &recent->events[(recent->next - age) % RECENT_EVENTS];
        if (earlier->hash == copy.hash && !(earlier->instances & copy.instances) &&
            copy.ts - earlier->ts <= LONGEST_GAP_BETWEEN_COPIES) {
            earlier->instances |= copy.instances;
            return true;
        }
    }
    recent->events[recent->next++ % RECENT_EVENTS] = copy;
    return false;
}

/* trace-cmd labels every instance with one clock, even where the kernel gave them different ones.
 */
static void check_agreement(struct tracker *tracker, struct recent_events *recent, int instance,
                            bool is_copy) {
    if (recent->unexplained_turns == TELLING_TURNS)
        return;
    if (is_copy) {
        recent->unexplained_turns--;
    } else if (instance != recent->switch_instance) {
        recent->switch_instance = instance;
        if (++recent->unexplained_turns == TELLING_TURNS)
            stats_note(&tracker->trace->stats, STAT_DISAGREEING_INSTANCES, at_time(tracker->now));
    }
}

bool is_duplicate(struct tracker *tracker, struct cpu *cpu, const struct event *event) {
    if (!cpu->recent && !(cpu->recent = allocate(tracker->status, sizeof *cpu->recent)))
        return false;
    bool is_copy = find_copy(cpu->recent, event);
    if (event->type->class == CLASS_SWITCH)
        check_agreement(tracker, cpu->recent, event->instance, is_copy);
    return is_copy;
}
