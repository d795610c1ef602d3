#include "trackers/stacks.h"

#include <stdio.h>

/* Past this, stacks are looked up afresh. */
enum { RECORDED_BUDGET = 8 * MIB, ENTRY_OVERHEAD = 128, MOST_STACKS = 4 * MAX_STRINGS };

struct stacks {
    struct map by_recorded_form; /* To a struct stack. */
    size_t recorded_bytes;
    struct map by_hash; /* Of its text, to a struct stack, so that equal stacks share an id. */
    ARRAY(struct str) frames;
    buffer text;
};

bool stacks_open(struct tracker *tracker) {
    return (tracker->stacks = allocate(tracker->status, sizeof(struct stacks))) != NULL;
}

void stacks_close(struct tracker *tracker) {
    struct stacks *stacks = tracker->stacks;
    if (!stacks)
        return;
    map_clear(&stacks->by_recorded_form);
    map_clear(&stacks->by_hash);
    free(stacks->frames.items);
    free(stacks->text.items);
    free(stacks);
}

/* "name+0x1/0x2 [module]" gives "name". Hex digits give an address. */
static struct value plain_symbol(struct str printed) {
    int64_t address;
    struct str digits = printed;
    /* Old trace-cmd leaves the s of %ps behind an address that it cannot name. */
    if (str_starts(digits, STR("0x")) && (str_ends(digits, STR("s")) || str_ends(digits, STR("S"))))
        digits.length--;
    if ((digits.length >= 8 || str_starts(digits, STR("0x"))) && str_to_hex(digits, &address))
        return int_value(address);
    if (str_to_integer(printed, &address))
        return int_value(address);
    const char *offset = str_find(printed, STR("+0x"));
    const char *module = str_ends(printed, STR("]")) ? str_find(printed, STR(" [")) : NULL;
    const char *end = offset ? offset : module;
    /* In "/lib/libc.so[+0x1]" the offset is all that names the code. */
    bool has_name = end && end > printed.at && end[-1] != '[';
    return text_value(has_name ? str_between(printed.at, end) : printed);
}

static struct value named(const struct tracker *tracker, struct value value) {
    const struct symbols *symbols = &tracker->trace->symbols;
    struct str name = {0};
    if (value.kind == VALUE_TEXT)
        value = plain_symbol(value_bytes(&value));
    if (value.kind == VALUE_INT) {
        name = symbols_code_name(symbols, (uint64_t)value.number);
    } else if (value.kind == VALUE_SYMBOL_ID) {
        name = symbols_id_name(symbols, value.number);
        value = int_value(symbol_key_id(value.number));
    }
    return name.at ? text_value(name) : value;
}

static void append_frame(struct tracker *tracker, struct value frame) {
    buffer *text = &tracker->stacks->text;
    char hex[24];
    snprintf(hex, sizeof hex, "0x%llx", frame.kind == VALUE_INT ? (long long)frame.number : 0);
    struct str name = frame.kind == VALUE_INT ? str_of(hex) : value_bytes(&frame);
    if (!name.length || (text->count && !ARRAY_PUSH(tracker->status, text, ';')))
        return;
    size_t start = text->count;
    buffer_append(tracker->status, text, name);
    for (size_t i = start; i < text->count; i++)
        if (text->items[i] == ';')
            text->items[i] = ':';
}

static struct value frame_value(const struct tracker *tracker, enum value_kind kind,
                                struct str frame) {
    int64_t address;
    if (kind == VALUE_FRAMES)
        return named(tracker, text_value(frame));
    memcpy(&address, frame.at, sizeof address);
    return named(tracker, int_value(address));
}

/* Joins the frames outermost first, without the tracer's own at the inner end. */
static void build_text(struct tracker *tracker, const struct value *recorded) {
    struct stacks *stacks = tracker->stacks;
    stacks->frames.count = stacks->text.count = 0;
    for (struct str rest = value_bytes(recorded); rest.length;) {
        struct str frame = str_first(rest, sizeof(uint64_t));
        if (recorded->kind == VALUE_FRAMES)
            frame = str_take_until(&rest, '\n');
        else
            rest = str_after(rest, frame.length);
        struct value name =
            stacks->frames.count ? (struct value){0} : frame_value(tracker, recorded->kind, frame);
        if (name.kind != VALUE_TEXT || !is_tracing_frame(value_bytes(&name)))
            (void)ARRAY_PUSH(tracker->status, &stacks->frames, frame);
    }
    while (stacks->frames.count)
        append_frame(tracker, frame_value(tracker, recorded->kind,
                                          stacks->frames.items[--stacks->frames.count]));
}

/* Returns a stack whose id is 0 if it is new. */
static struct stack *stack_with_hash(struct tracker *tracker, struct str bytes) {
    struct wide_hash hash = hash_bytes_wide(bytes);
    struct map *by_hash = &tracker->stacks->by_hash;
    if (map_count(by_hash) == MOST_STACKS) {
        fail_limit(tracker->status, "the trace", MOST_STACKS, "distinct stacks");
        return NULL;
    }
    return map_get(tracker->status, by_hash, BYTES_OF(hash), sizeof(struct stack));
}

static struct stack stack_of_text(struct tracker *tracker, struct str text) {
    struct stack *stack = text.length ? stack_with_hash(tracker, text) : NULL;
    if (!stack)
        return (struct stack){.is_io = UNKNOWN};
    if (!stack->id) {
        stack->id = storage_new_id(tracker->storage, TABLE_STACK);
        frames_interpret(tracker->storage, text, stack);
        store_stack(tracker->storage, stack->id, text, 0, 0);
    }
    return *stack;
}

static struct stack stack_of(struct tracker *tracker, const struct value *recorded) {
    struct stacks *stacks = tracker->stacks;
    struct stack *known = map_find(&stacks->by_recorded_form, value_bytes(recorded));
    if (known)
        return *known;
    if ((stacks->recorded_bytes += recorded->length + ENTRY_OVERHEAD) > RECORDED_BUDGET) {
        map_clear(&stacks->by_recorded_form);
        stacks->recorded_bytes = 0;
    }
    build_text(tracker, recorded);
    struct stack stack = stack_of_text(tracker, buffer_str(&stacks->text));
    known =
        map_add(tracker->status, &stacks->by_recorded_form, value_bytes(recorded), sizeof stack);
    if (known)
        *known = stack;
    return stack;
}

void stacks_resolve(struct tracker *tracker, struct value *value, struct stack *stack) {
    if (value->kind != VALUE_ADDRESSES && value->kind != VALUE_FRAMES) {
        *value = named(tracker, *value);
        return;
    }
    *stack = stack_of(tracker, value);
    *value = (struct value){.kind = stack->id ? VALUE_STACK_ID : VALUE_NULL, .number = stack->id};
}

struct stack stacks_join(struct tracker *tracker, struct stack user, struct stack kernel) {
    if (!user.id || !kernel.id)
        return user.id ? (struct stack){.id = user.id, .is_io = UNKNOWN} : kernel;
    const int64_t ids[] = {0, user.id, kernel.id}; /* No text starts with a zero byte. */
    struct stack *joined = stack_with_hash(tracker, BYTES_OF(ids));
    if (joined && !joined->id) {
        *joined = kernel;
        joined->id = storage_new_id(tracker->storage, TABLE_STACK);
        store_stack(tracker->storage, joined->id, (struct str){0}, user.id, kernel.id);
    }
    return joined ? *joined : kernel;
}
