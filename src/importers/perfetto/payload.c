#include "importers/perfetto/payload.h"

#include <stdio.h>

#include "typed_events.pb-c.h"

enum {
    NAMED_EVENT_NUMBER = 327,
    FIRST_DENSE_NUMBER = 65536,
    HIGHEST_FIELD_NUMBER = 63,
    REPEATED_ITEMS = 6, /* The one repeated field is a syscall's arguments. */
    /* Perfetto writes small ids for kernel pointers; old recorders wrote the addresses. */
    HIGHEST_SYMBOL_ID = 0xffffff,
};

/* Where each field number's value goes. */
struct layout {
    const struct event_type *type;
    struct {
        uint8_t first, count;
    } slots[HIGHEST_FIELD_NUMBER + 1];
    uint8_t used;
};

static void add_field(struct payload_decoder *decoder, struct layout *layout, int64_t number,
                      const char *name, int items) {
    if (number < 1 || number > HIGHEST_FIELD_NUMBER || layout->slots[number].count || !name)
        return;
    layout->slots[number].first = layout->used;
    layout->slots[number].count = (uint8_t)items;
    layout->used += (uint8_t)items;
    for (int i = 0; i < items; i++) {
        char item[MAX_NAME_BYTES];
        snprintf(item, sizeof item, items > 1 ? "%s[%d]" : "%s", name, i);
        signature_add(decoder->arena.status, &decoder->signature, str_of(item));
    }
}

static void begin_signature(struct payload_decoder *decoder, struct batch *batch,
                            const char *name) {
    decoder->arena.status = batch->trace->status;
    decoder->signature.count = 0;
    signature_add(decoder->arena.status, &decoder->signature, str_of(name));
}

static const struct event_type *finish_signature(struct payload_decoder *decoder,
                                                 struct batch *batch) {
    return event_type_for(&batch->trace->types, buffer_str(&decoder->signature));
}

void payload_learn_layouts(struct payload_decoder *decoder, struct batch *batch,
                           const Pb__Bundle *bundle) {
    map_clear(&decoder->dense);
    for (size_t i = 0; i < bundle->n_dense_layouts; i++) {
        const Pb__DenseLayout__Description *description = bundle->dense_layouts[i]->description;
        uint32_t number = (uint32_t)bundle->dense_layouts[i]->number;
        if (!description || !description->name || map_find(&decoder->dense, BYTES_OF(number)))
            continue;
        struct layout *layout =
            map_add(batch->trace->status, &decoder->dense, BYTES_OF(number), sizeof *layout);
        if (!layout)
            return;
        begin_signature(decoder, batch, description->name);
        for (size_t f = 0; f < description->n_fields; f++)
            add_field(decoder, layout, description->fields[f]->number, description->fields[f]->name,
                      1);
        layout->type = finish_signature(decoder, batch);
    }
}

static const struct layout *typed_layout(struct payload_decoder *decoder, struct batch *batch,
                                         uint32_t number) {
    struct layout *layout = map_find(&decoder->typed, BYTES_OF(number));
    if (layout)
        return layout;
    const ProtobufCFieldDescriptor *event =
        protobuf_c_message_descriptor_get_field(&pb__typed_events__descriptor, number);
    if (!event || !(layout = map_add(batch->trace->status, &decoder->typed, BYTES_OF(number),
                                     sizeof *layout)))
        return NULL;
    const ProtobufCMessageDescriptor *message = event->descriptor;
    begin_signature(decoder, batch, event->name);
    for (unsigned i = 0; i < message->n_fields; i++) {
        const ProtobufCFieldDescriptor *field = &message->fields[i];
        add_field(decoder, layout, field->id, field->name,
                  field->label == PROTOBUF_C_LABEL_REPEATED ? REPEATED_ITEMS : 1);
    }
    layout->type = finish_signature(decoder, batch);
    return layout;
}

/* An event that our schema lacks is kept, with numbers for names. */
static const struct layout *numbered_layout(struct payload_decoder *decoder, struct batch *batch,
                                            uint32_t number, const ProtobufCMessage *fields,
                                            struct layout *layout) {
    char name[32];
    *layout = (struct layout){0};
    snprintf(name, sizeof name, "unknown_%u", number);
    begin_signature(decoder, batch, name);
    for (unsigned i = 0; i < fields->n_unknown_fields; i++) {
        snprintf(name, sizeof name, "field_%u", fields->unknown_fields[i].tag);
        add_field(decoder, layout, fields->unknown_fields[i].tag, name, 1);
    }
    layout->type = finish_signature(decoder, batch);
    batch_note(batch, STAT_UNKNOWN_TYPED_EVENTS);
    return layout;
}

static void place_field(const struct layout *layout, const ProtobufCMessageUnknownField *field,
                        struct value *values) {
    if (field->tag > HIGHEST_FIELD_NUMBER)
        return;
    struct value *value = values + layout->slots[field->tag].first;
    struct value *end = value + layout->slots[field->tag].count;
    bool repeated = end - value > 1;
    while (value < end && value->kind != VALUE_NULL)
        value++;
    struct str bytes = unknown_field_bytes(field);
    if (value < end && !repeated && field->wire_type == PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED)
        *value = text_value(str_in_field(bytes.at, bytes.length));
    else if (repeated || field->wire_type == PROTOBUF_C_WIRE_TYPE_VARINT)
        for (uint64_t number; value < end && take_varint(&bytes, &number);)
            *value++ = int_value((int64_t)number);
}

static const struct event_type *decode_numbered(struct payload_decoder *decoder,
                                                struct batch *batch, uint32_t number,
                                                struct str bytes) {
    const ProtobufCMessage *fields =
        arena_unpack(&decoder->arena, &pb__any_fields__descriptor, bytes);
    if (!fields)
        return NULL;
    struct layout unknown;
    const struct layout *layout = number >= FIRST_DENSE_NUMBER
                                      ? map_find(&decoder->dense, BYTES_OF(number))
                                      : typed_layout(decoder, batch, number);
    if (!layout)
        layout = numbered_layout(decoder, batch, number, fields, &unknown);
    memset(decoder->values, 0, layout->used * sizeof *decoder->values);
    for (unsigned i = 0; i < fields->n_unknown_fields; i++)
        place_field(layout, &fields->unknown_fields[i], decoder->values);
    return layout->type;
}

static const struct event_type *decode_named(struct payload_decoder *decoder, struct batch *batch,
                                             struct str bytes) {
    const Pb__NamedEvent *named =
        arena_unpack(&decoder->arena, &pb__named_event__descriptor, bytes);
    if (!named || !named->name)
        return NULL;
    begin_signature(decoder, batch, named->name);
    for (size_t i = 0; i < named->n_fields; i++)
        signature_add(decoder->arena.status, &decoder->signature, str_of(named->fields[i]->name));
    const struct event_type *type = finish_signature(decoder, batch);
    for (int i = 0; type && i < type->field_count; i++) {
        const Pb__NamedEvent__Field *field = named->fields[i];
        struct str text = binary_str(field->text);
        decoder->values[i] = field->has_text ? text_value(str_in_field(text.at, text.length))
                             : field->has_signed_number ? int_value(field->signed_number)
                             : field->has_unsigned_number
                                 ? int_value((int64_t)field->unsigned_number)
                                 : (struct value){0};
    }
    return type;
}

static void mark_symbol_ids(struct event *event, uint32_t generation) {
    const struct value *lock = event_value(event, FIELD_LOCK);
    for (int i = 0; i < event->type->field_count; i++) {
        struct value *value = &event->values[i];
        if ((event->type->fields[i].role == ROLE_CODE_ADDRESS || value == lock) &&
            value->kind == VALUE_INT && (uint64_t)value->number <= HIGHEST_SYMBOL_ID)
            *value = (struct value){.kind = VALUE_SYMBOL_ID,
                                    .number = symbol_key(generation, (uint64_t)value->number)};
    }
}

bool payload_decode(struct payload_decoder *decoder, struct batch *batch, const Pb__Event *source,
                    uint32_t symbol_generation, struct event *event) {
    const ProtobufCMessageUnknownField *payload = NULL;
    for (unsigned i = 0; i < source->base.n_unknown_fields; i++)
        if (source->base.unknown_fields[i].wire_type == PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED)
            payload = &source->base.unknown_fields[i];
    /* The recorder leaves out the payload of an event that it failed to parse. */
    if (!payload) {
        batch_note(batch, STAT_UNKNOWN_EVENT_FORMATS);
        return false;
    }
    decoder->arena.status = batch->trace->status;
    arena_reset(&decoder->arena);
    struct str bytes = unknown_field_bytes(payload);
    event->values = decoder->values;
    event->type = payload->tag == NAMED_EVENT_NUMBER
                      ? decode_named(decoder, batch, bytes)
                      : decode_numbered(decoder, batch, payload->tag, bytes);
    if (event->type)
        mark_symbol_ids(event, symbol_generation);
    else
        batch_note(batch, STAT_DAMAGED_RECORDS);
    return event->type != NULL;
}

void payload_decoder_release(struct payload_decoder *decoder) {
    arena_release(&decoder->arena);
    map_clear(&decoder->typed);
    map_clear(&decoder->dense);
    free(decoder->signature.items);
}
