#include "importers/perfetto/bundle.h"

/* A bundle's three lists, each in time order, are walked together. */
struct bundle_walk {
    struct bundle_decoder *decoder;
    struct batch *batch;
    const struct bundle_entry *entry;
    const Pb__Bundle *bundle;
    const Pb__CompactSched *compact;
    int32_t cpu;
};

static struct event event_at(const struct bundle_walk *walk, uint64_t ts) {
    return (struct event){.ts = (int64_t)(ts + (uint64_t)walk->entry->clock_offset),
                          .cpu = walk->cpu,
                          .tid = -1,
                          .tgid = -1};
}

static void add_plain(const struct bundle_walk *walk, const Pb__Event *source) {
    struct event event = event_at(walk, source->timestamp);
    event.tid = source->has_tid ? valid_tid(source->tid) : -1;
    if (source->has_common_flags)
        event.context = context_of_flags(source->common_flags);
    if (payload_decode(&walk->decoder->payload, walk->batch, source, walk->entry->symbol_generation,
                       &event))
        batch_add(walk->batch, &event);
}

static struct value compact_name(const Pb__CompactSched *compact, uint32_t index) {
    if (index >= compact->n_names)
        return (struct value){0};
    return text_value(str_first(binary_str(compact->names[index]), MAX_NAME_BYTES));
}

/* Who was running is left out, as in the file. The scheduler tracker knows it. */
static void add_switch(const struct bundle_walk *walk, size_t i, uint64_t ts) {
    const Pb__CompactSched *compact = walk->compact;
    struct value values[] = {{0},
                             {0},
                             {0},
                             int_value(compact->switch_prev_state[i]),
                             compact_name(compact, compact->switch_next_name[i]),
                             int_value(compact->switch_next_pid[i]),
                             int_value(compact->switch_next_prio[i])};
    struct event event = event_at(walk, ts);
    event.type = walk->decoder->switch_type;
    event.values = values;
    batch_add(walk->batch, &event);
}

static void add_waking(const struct bundle_walk *walk, size_t i, uint64_t ts) {
    const Pb__CompactSched *compact = walk->compact;
    struct value values[] = {compact_name(compact, compact->waking_name[i]),
                             int_value(compact->waking_pid[i]), int_value(compact->waking_prio[i]),
                             int_value(compact->waking_target_cpu[i])};
    struct event event = event_at(walk, ts);
    event.type = walk->decoder->waking_type;
    event.values = values;
    if (compact->n_waking_flags)
        event.context = context_of_flags(compact->waking_flags[i]);
    batch_add(walk->batch, &event);
}

static bool columns_agree(const Pb__CompactSched *compact) {
    size_t switches = compact->n_switch_delta, wakings = compact->n_waking_delta;
    return compact->n_switch_prev_state == switches && compact->n_switch_next_pid == switches &&
           compact->n_switch_next_prio == switches && compact->n_switch_next_name == switches &&
           compact->n_waking_pid == wakings && compact->n_waking_target_cpu == wakings &&
           compact->n_waking_prio == wakings && compact->n_waking_name == wakings &&
           (!compact->n_waking_flags || compact->n_waking_flags == wakings);
}

static bool find_compact_types(const struct bundle_walk *walk) {
    struct bundle_decoder *decoder = walk->decoder;
    struct event_types *types = &walk->batch->trace->types;
    if (walk->compact->n_switch_delta && !decoder->switch_type)
        decoder->switch_type = event_type_listed(
            types,
            "sched_switch prev_comm prev_pid prev_prio prev_state next_comm next_pid next_prio");
    if (walk->compact->n_waking_delta && !decoder->waking_type)
        decoder->waking_type = event_type_listed(types, "sched_waking comm pid prio target_cpu");
    return !failed(types->status);
}

static void add_in_time_order(const struct bundle_walk *walk) {
    const Pb__Bundle *bundle = walk->bundle;
    const Pb__CompactSched *compact = walk->compact;
    size_t plain = 0, switches = 0, wakings = 0;
    uint64_t last_switch = 0, last_waking = 0;
    for (;;) {
        uint64_t plain_ts =
            plain < bundle->n_events ? bundle->events[plain]->timestamp : UINT64_MAX;
        uint64_t switch_ts = switches < compact->n_switch_delta
                                 ? last_switch + compact->switch_delta[switches]
                                 : UINT64_MAX;
        if (wakings < compact->n_waking_delta &&
            last_waking + compact->waking_delta[wakings] <= MIN(plain_ts, switch_ts)) {
            last_waking += compact->waking_delta[wakings];
            add_waking(walk, wakings++, last_waking);
        } else if (plain < bundle->n_events && plain_ts <= switch_ts) {
            add_plain(walk, bundle->events[plain++]);
        } else if (switches < compact->n_switch_delta) {
            last_switch = switch_ts;
            add_switch(walk, switches++, switch_ts);
        } else {
            return;
        }
    }
}

static void note_losses(const struct bundle_walk *walk) {
    const Pb__Bundle *bundle = walk->bundle;
    if (bundle->follows_lost_events)
        batch_lose(walk->batch, walk->cpu, UNKNOWN);
    if (bundle->previous_bundle_end)
        batch_expect_last(walk->batch, walk->cpu, event_at(walk, bundle->previous_bundle_end).ts);
    /* Old recorders say that a packet was dropped, but not whose events it held. */
    if (!bundle->has_previous_bundle_end && walk->entry->follows_dropped_packet)
        batch_lose_everywhere(walk->batch);
}

static void decode_bundle(struct bundle_decoder *decoder, struct batch *batch,
                          const struct bundle_entry *entry, struct str bytes) {
    static const Pb__CompactSched NO_COMPACT = PB__COMPACT_SCHED__INIT;
    arena_reset(&decoder->arena);
    const Pb__Bundle *bundle = arena_unpack(&decoder->arena, &pb__bundle__descriptor, bytes);
    if (!bundle || (bundle->compact && !columns_agree(bundle->compact))) {
        batch_note(batch, STAT_DAMAGED_RECORDS);
        batch_lose_everywhere(batch);
        return;
    }
    struct bundle_walk walk = {decoder,
                               batch,
                               entry,
                               bundle,
                               bundle->compact ? bundle->compact : &NO_COMPACT,
                               (int32_t)MIN(bundle->cpu, INT32_MAX)};
    payload_learn_layouts(&decoder->payload, batch, bundle);
    note_losses(&walk);
    if (find_compact_types(&walk))
        add_in_time_order(&walk);
}

void decode_bundles(struct reader *reader, struct piece *piece) {
    struct bundle_decoder *decoder = piece->scratch;
    decoder->arena.status = reader->status;
    for (struct str rest = buffer_str(&piece->bytes); rest.length && !failed(reader->status);) {
        struct bundle_entry entry;
        memcpy(&entry, rest.at, sizeof entry);
        rest = str_after(rest, sizeof entry);
        piece->batch.place = at_byte(entry.offset);
        decode_bundle(decoder, &piece->batch, &entry, str_first(rest, entry.length));
        rest = str_after(rest, entry.length);
    }
}

void bundle_decoder_release(void *decoder) {
    arena_release(&((struct bundle_decoder *)decoder)->arena);
    payload_decoder_release(&((struct bundle_decoder *)decoder)->payload);
}
