#include "importers/tracepoints/tracepoints.h"

enum { ID_COUNT = 1 << 16, LONGEST_HEX_BYTES = 256 };

struct tracepoint {
    struct str format; /* Emptied once it has been parsed. */
    _Atomic(struct layout *) layout;
};

static struct str name_in(struct str format) {
    return str_after(str_take_until(&format, '\n'), strlen("name: "));
}

struct loading {
    struct tracepoints *tracepoints;
    struct machine *machine;
};

static void index_format(void *context, struct str format) {
    struct loading *loading = context;
    struct str rest = format;
    int64_t id;
    str_take_until(&rest, '\n');
    if (!str_take(&rest, STR("ID: ")) || !str_take_decimal(&rest, &id) || id < 0 || id >= ID_COUNT)
        return;
    loading->tracepoints->by_id[id].format = format;
    loading->tracepoints->highest_id = MAX(loading->tracepoints->highest_id, (int)id);
    if (str_equal(name_in(format), STR("sched_switch")) && str_find(format, STR("\"D\"")))
        loading->machine->format_has_idle_state = str_find(format, STR("\"I\"")) != NULL;
}

/* Lines are: 0xffff8100 : "text" */
static void index_texts(struct tracepoints *tracepoints, struct str table) {
    while (table.length && map_count(&tracepoints->texts) < MAX_STRINGS) {
        struct str line = str_take_until(&table, '\n');
        int64_t address;
        if (!str_take_hex(&line, &address) || !str_take(&line, STR(" : \"")) ||
            !str_ends(line, STR("\"")))
            continue;
        struct str *text = map_get(tracepoints->trace->status, &tracepoints->texts,
                                   BYTES_OF(address), sizeof *text);
        if (!text)
            return;
        *text = str_first(line, line.length - 1);
    }
}

void tracepoints_load(struct tracepoints *tracepoints, struct batch *batch,
                      const struct tracing_data *data, const char *extra_field) {
    int64_t kernel_long = tracing_page_field(data, " commit;", "size:");
    *tracepoints = (struct tracepoints){
        .trace = batch->trace,
        .extra_field = extra_field,
        .big_endian = data->big_endian,
        .long_size = kernel_long == 4 || kernel_long == 8 ? (int)kernel_long : data->long_size,
        .by_id = allocate(batch->trace->status, ID_COUNT * sizeof(struct tracepoint)),
        .lock = PTHREAD_MUTEX_INITIALIZER};
    if (!tracepoints->by_id)
        return;
    tracing_visit_formats(data, index_format, &(struct loading){tracepoints, batch->machine});
    index_texts(tracepoints, data->printk_formats);
}

void tracepoints_declare(const struct tracepoints *tracepoints, uint64_t id) {
    if (tracepoints->by_id && id < ID_COUNT && tracepoints->by_id[id].format.length)
        event_types_declare(&tracepoints->trace->types, name_in(tracepoints->by_id[id].format));
}

static const struct layout *parse_once(struct tracepoints *tracepoints,
                                       struct tracepoint *tracepoint) {
    pthread_mutex_lock(&tracepoints->lock);
    if (tracepoint->format.length)
        tracepoint->layout = layout_parse(&tracepoints->trace->types, tracepoint->format,
                                          tracepoints->long_size, tracepoints->extra_field);
    tracepoint->format.length = 0;
    pthread_mutex_unlock(&tracepoints->lock);
    return tracepoint->layout;
}

struct decoding {
    const struct tracepoints *tracepoints;
    struct tracepoint_scratch *scratch;
    const struct layout *layout;
    struct str record;
    size_t hex_used;
};

static inline int64_t number_in(const struct decoding *decoding, const struct field_layout *field) {
    uint64_t number = load_number(decoding->record.at + field->offset, field->size,
                                  decoding->tracepoints->big_endian);
    unsigned unused_bits = 64 - 8 * field->size;
    return field->encoding == ENCODED_SIGNED ? (int64_t)(number << unused_bits) >> unused_bits
                                             : (int64_t)number;
}

static inline struct str bytes_in(const struct decoding *decoding,
                                  const struct field_layout *field) {
    if (field->extent == EXTENT_FIXED)
        return (struct str){decoding->record.at + field->offset, field->size};
    if (field->extent == EXTENT_TO_END)
        return str_after(decoding->record, field->offset);
    uint32_t location = (uint32_t)number_in(decoding, field);
    size_t base = field->extent == EXTENT_RELATIVE ? field->offset + field->size : 0;
    return str_first(str_after(decoding->record, base + (location & 0xffff)), location >> 16);
}

static struct value hex_of(struct decoding *decoding, struct str bytes) {
    char *start = decoding->scratch->hex + decoding->hex_used, *at = start;
    bytes = str_first(
        bytes, MIN(LONGEST_HEX_BYTES, (sizeof decoding->scratch->hex - decoding->hex_used) / 2));
    for (size_t i = 0; i < bytes.length; i++) {
        *at++ = "0123456789abcdef"[(uint8_t)bytes.at[i] >> 4];
        *at++ = "0123456789abcdef"[bytes.at[i] & 15];
    }
    decoding->hex_used += 2 * bytes.length;
    return text_value(str_between(start, at));
}

static struct value stack_in(struct decoding *decoding, const struct field_layout *field) {
    struct str bytes = bytes_in(decoding, field);
    uint64_t *frames = decoding->scratch->frames, end_mark = UINT64_MAX >> (64 - 8 * field->size);
    size_t depth = bytes.length / field->size, count = 0;
    /* Old kernels leave the depth at 0, and end the stack with a mark. */
    int64_t declared = decoding->layout->stack_depth.size
                           ? number_in(decoding, &decoding->layout->stack_depth)
                           : 0;
    if (declared > 0)
        depth = MIN(depth, (size_t)declared);
    for (; count < depth; count++) {
        uint64_t frame = load_number(bytes.at + count * field->size, field->size,
                                     decoding->tracepoints->big_endian);
        if (!frame || frame == end_mark)
            break;
        if (count == MAX_STACK_FRAMES) {
            fail_limit(decoding->tracepoints->trace->status, "a stack", MAX_STACK_FRAMES, "frames");
            break;
        }
        frames[count] = frame;
    }
    return bytes_value(VALUE_ADDRESSES, (struct str){(const char *)frames, count * sizeof *frames});
}

static struct value text_at(const struct tracepoints *tracepoints, int64_t address) {
    const struct str *text = map_find(&tracepoints->texts, BYTES_OF(address));
    return text ? text_value(*text) : int_value(address);
}

static inline struct value value_in(struct decoding *decoding, const struct field_layout *field) {
    switch (field->encoding) {
    case ENCODED_TEXT: {
        struct str bytes = bytes_in(decoding, field);
        return text_value(str_in_field(bytes.at, bytes.length));
    }
    case ENCODED_DEVICE:
        return int_value(device_from_kernel(number_in(decoding, field)));
    case ENCODED_BYTES:
        return hex_of(decoding, bytes_in(decoding, field));
    case ENCODED_TEXT_POINTER:
        return text_at(decoding->tracepoints, number_in(decoding, field));
    case ENCODED_STACK:
        return stack_in(decoding, field);
    default:
        return int_value(number_in(decoding, field));
    }
}

bool tracepoints_decode(struct tracepoints *tracepoints, struct tracepoint_scratch *scratch,
                        struct batch *batch, struct str record, struct event *event) {
    const struct layout *layout = NULL;
    if (tracepoints->by_id && record.length >= 2) {
        struct tracepoint *tracepoint =
            &tracepoints->by_id[load_number(record.at, 2, tracepoints->big_endian)];
        layout = atomic_load_explicit(&tracepoint->layout, memory_order_acquire);
        if (!layout)
            layout = parse_once(tracepoints, tracepoint);
    }
    if (!layout || record.length < layout->fixed_size) {
        batch_note(batch, layout ? STAT_DAMAGED_RECORDS : STAT_UNKNOWN_EVENT_FORMATS);
        return false;
    }
    struct decoding decoding = {tracepoints, scratch, layout, record, 0};
    for (int i = 0; i < layout->field_count; i++)
        scratch->values[i] = value_in(&decoding, &layout->fields[i]);
    event->type = layout->type;
    event->values = scratch->values;
    event->tid = layout->pid.size ? valid_tid(number_in(&decoding, &layout->pid)) : -1;
    event->context = layout->flags.size
                         ? context_of_flags((uint64_t)number_in(&decoding, &layout->flags))
                         : CONTEXT_UNKNOWN;
    return true;
}

void tracepoints_release(struct tracepoints *tracepoints) {
    for (int id = 0; tracepoints->by_id && id <= tracepoints->highest_id; id++)
        free(tracepoints->by_id[id].layout);
    free(tracepoints->by_id);
    map_clear(&tracepoints->texts);
}
