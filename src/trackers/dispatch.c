#include "trackers/dispatch.h"

#include "trackers/duplicates.h"
#include "trackers/process.h"
#include "trackers/stacks.h"
#include "trackers/thread_io.h"

static const struct handler *const FAMILIES[] = {
    SCHED_HANDLERS, LIFECYCLE_HANDLERS, WAIT_HANDLERS,    INTERRUPT_HANDLERS, FILE_HANDLERS,
    BLOCK_HANDLERS, MARKER_HANDLERS,    SYSCALL_HANDLERS, LOCK_HANDLERS};

static bool handles(const struct handler *handler, struct str name) {
    for (struct str rest = str_of(handler->events); rest.length;) {
        struct str listed = str_take_until(&rest, ' ');
        if (str_ends(listed, STR("*")) ? str_starts(name, str_first(listed, listed.length - 1))
                                       : str_equal(name, listed))
            return true;
    }
    return false;
}

static const struct handler *handler_for(struct str name) {
    for (size_t family = 0; family < COUNT_OF(FAMILIES); family++)
        for (const struct handler *handler = FAMILIES[family]; handler->events; handler++)
            if (handles(handler, name))
                return handler;
    return NULL;
}

static const struct event_type *with_function(struct tracker *tracker,
                                              const struct event_type *type) {
    buffer signature = {0};
    signature_add(tracker->status, &signature, type->name);
    for (int i = 0; i < type->field_count; i++)
        signature_add(tracker->status, &signature, type->fields[i].name);
    signature_add(tracker->status, &signature, STR("function"));
    type = event_type_for(&tracker->trace->types, buffer_str(&signature));
    free(signature.items);
    return type;
}

static void bind(struct tracker *tracker, struct binding *binding, const struct event_type *type) {
    bool is_reason = str_equal(type->name, STR("sched_blocked_reason"));
    binding->is_bound = true;
    binding->handler = handler_for(type->name);
    if (type->class != CLASS_HINT)
        binding->name = storage_name(tracker->storage, type->name);
    for (int i = 0; i < type->field_count; i++)
        binding->has_addresses |= type->fields[i].role == ROLE_CODE_ADDRESS;
    binding->is_switch_sequel = is_reason || str_equal(type->name, STR("kernel_stack")) ||
                                str_equal(type->name, STR("user_stack"));
    binding->has_recorders_tid = str_equal(type->name, STR(EVENT_PERF_SAMPLE)) ||
                                 str_equal(type->name, STR(EVENT_PERF_SWITCH));
    if (is_reason && type->slot[FIELD_CALLER] && !type->slot[FIELD_FUNCTION])
        binding->with_function = with_function(tracker, type);
}

static void resolve_addresses(struct tracker *tracker, const struct binding *binding,
                              struct occurrence *occurrence) {
    struct event *event = occurrence->event;
    for (int i = 0; i < event->type->field_count; i++)
        if (event->type->fields[i].role == ROLE_CODE_ADDRESS)
            stacks_resolve(tracker, &event->values[i], &occurrence->stack);
    if (binding->with_function) {
        event->values[event->type->field_count] = known_text(event_text(event, FIELD_CALLER));
        event->type = binding->with_function;
    }
}

static int64_t store_row(struct tracker *tracker, struct occurrence *occurrence, enum row_role role,
                         const struct thread *subject) {
    struct event *event = occurrence->event;
    occurrence->is_stored = true;
    if (!tracker->in_window)
        return 0;
    struct value *lock = event_value(event, FIELD_LOCK);
    if (lock && lock->kind == VALUE_SYMBOL_ID)
        *lock = int_value(symbol_key_id(lock->number));
    return timeline_add(
        &tracker->storage->timeline,
        (struct timeline_row){.ts = event->ts,
                              .dur = occurrence->name,
                              .utid = occurrence->emitter ? occurrence->emitter->utid : -1,
                              .link = storage_arg_set(tracker->storage, event),
                              .other = subject ? (uint32_t)subject->utid + 1 : 0,
                              .cpu = (int16_t)event->cpu,
                              .role = (uint8_t)role,
                              .detail = event->type->class == CLASS_SWITCH ? 0 : event->context});
}

int64_t store_event(struct tracker *tracker, struct occurrence *occurrence) {
    return store_row(tracker, occurrence, ROW_EVENT, NULL);
}

int64_t store_instant(struct tracker *tracker, struct occurrence *occurrence,
                      struct thread *subject) {
    return store_row(tracker, occurrence, ROW_INSTANT, subject);
}

static struct thread *emitter_of(struct tracker *tracker, const struct event *event,
                                 struct cpu *cpu) {
    if (event->tid < 0 || tracker->has_foreign_tids)
        return cpu->current;
    struct thread *thread = thread_for(tracker, cpu, event->tid, (struct str){0});
    if (thread && event->tgid > 0)
        process_join(tracker, thread, event->tgid);
    return thread;
}

void dispatch(struct tracker *tracker, struct binding *bindings, struct event *event) {
    struct binding *binding = &bindings[event->type->id];
    if (!binding->is_bound)
        bind(tracker, binding, event->type);
    const struct handler *handler = binding->handler;
    struct cpu *cpu = &tracker->cpus[event->cpu];
    struct occurrence occurrence = {
        .event = event, .cpu = cpu, .rule = handler ? handler->rule : NULL, .name = binding->name};
    if (handler && event->type->class == CLASS_HINT) {
        handler->handle(tracker, &occurrence);
        return;
    }
    if (tracker->machine->census.has_instances && is_duplicate(tracker, cpu, event)) {
        tracker_note(tracker, STAT_DUPLICATE_INSTANCE_EVENTS);
        return;
    }
    if (!event->context && (cpu->in_hardirq || cpu->in_softirq) && event->cpu >= 0)
        event->context = cpu->in_hardirq ? CONTEXT_HARDIRQ : CONTEXT_SOFTIRQ;
    if (binding->has_addresses)
        resolve_addresses(tracker, binding, &occurrence);
    if (binding->has_recorders_tid && tracker->has_foreign_names)
        event->tid = -1;
    struct thread *emitter = occurrence.emitter = emitter_of(tracker, event, cpu);
    /* A thread's last words come after its switch-out. Any other event shows that it runs again. */
    if (!binding->is_switch_sequel || !emitter || emitter->utid != cpu->switched_out_utid) {
        cpu->switched_out_utid = 0;
        if (emitter && emitter->has_unsettled_wait)
            wait_note_activity(tracker, emitter);
    }
    if (handler)
        handler->handle(tracker, &occurrence);
    if (!occurrence.is_stored)
        store_event(tracker, &occurrence);
}
