/*
 * Perfetto protobuf. What depends on earlier packets (symbols, clocks, machines) is settled here,
 * in file order. The bundles of events are then independent, and bundle.c decodes them.
 */
#include "importers/perfetto/bundle.h"
#include "importers/perfetto/packets.h"

enum {
    SEQUENCE_STATE_CLEARED = 1,
    UNKNOWN_CLOCK = 1,
    MOST_SEQUENCES = 65536,
    /* A byte of compact_sched becomes several bytes of records. */
    BUNDLE_BYTES_PER_PIECE = PIECE_BYTES / 4,
};

struct machine_clock {
    bool known;
    int64_t offset;
};

struct perfetto {
    struct reader reader;
    struct packets packets;
    const Pb__Packet *held; /* Read, but of another machine than the last piece. */
    bool follows_damage, is_cut, found_packet;
    struct map generations; /* Of symbol ids, by machine and sequence. */
    uint32_t last_generation;
    struct machine_clock clocks[MAX_MACHINES];
    buffer cmdline;
};

/* The first byte is also a newline, but text has no other control characters. */
static bool recognise(struct str head) {
    int controls = 0;
    for (size_t i = 0; i < head.length && i < KIB; i++)
        controls +=
            (unsigned char)head.at[i] < ' ' && !is_blank(head.at[i]) && head.at[i] != '\033';
    return str_starts(head, STR("\n")) && controls >= 2;
}

static int64_t optional(protobuf_c_boolean present, int64_t number) {
    return present ? number : UNKNOWN;
}

static void add_process_list(struct perfetto *perfetto, struct batch *batch, int64_t ts,
                             const Pb__ProcessList *list) {
    for (size_t i = 0; i < list->n_processes; i++) {
        const Pb__ProcessList__Process *process = list->processes[i];
        buffer *cmdline = &perfetto->cmdline;
        cmdline->count = 0;
        for (size_t word = 0; word < process->n_words; word++) {
            buffer_append(perfetto->reader.status, cmdline, word ? STR(" ") : STR(""));
            buffer_append(perfetto->reader.status, cmdline, str_of(process->words[word]));
        }
        struct str name = str_of(process->n_words && *process->words[0] ? process->words[0] : NULL);
        batch_add_listed_process(
            batch, ts, process->pid, optional(process->has_parent_pid, process->parent_pid),
            optional(process->has_uid, process->uid), name, name.at ? buffer_str(cmdline) : name);
    }
    for (size_t i = 0; i < list->n_threads; i++) {
        const Pb__ProcessList__Thread *thread = list->threads[i];
        batch_add_listed_thread(batch, ts, thread->tid, optional(thread->has_pid, thread->pid),
                                str_of(thread->name));
    }
}

static void add_inode_map(struct batch *batch, const Pb__InodeMap *map) {
    for (size_t i = 0; i < map->n_entries; i++)
        if (map->entries[i]->n_paths)
            machine_add_path(
                batch->trace->status, batch->machine,
                (struct file_key){(int64_t)map->device, (int64_t)map->entries[i]->inode},
                str_of(map->entries[i]->paths[0]));
}

/* Only this event's silence means something, and it exists wherever sched_stat_blocked does. */
static void read_config(struct trace *trace, const Pb__Config *config) {
    const struct str iowait = STR("sched_stat_iowait");
    for (size_t i = 0; i < config->n_sources; i++) {
        const Pb__Config__Settings *settings = config->sources[i]->settings;
        for (size_t e = 0; settings && settings->ftrace && e < settings->ftrace->n_events; e++) {
            struct str name = str_of(settings->ftrace->events[e]);
            if (str_ends(name, iowait) || str_equal(name, STR("sched/*")))
                event_types_declare(&trace->types, iowait);
        }
    }
}

/* One offset serves the whole trace: following each bundle's would blur durations. */
static int64_t clock_offset(struct perfetto *perfetto, struct batch *batch, struct str bytes) {
    static const char *const CLOCK_NAMES[] = {"boot", NULL, "global", "local", "mono_raw"};
    struct machine_clock *clock = &perfetto->clocks[batch->machine->index];
    const Pb__Bundle *bundle =
        clock->known ? NULL
                     : arena_unpack(&perfetto->packets.arena, &pb__bundle__descriptor, bytes);
    if (!bundle || (!bundle->n_events && !bundle->compact))
        return clock->offset;
    clock->known = true;
    if (bundle->clock == UNKNOWN_CLOCK || (unsigned)bundle->clock >= COUNT_OF(CLOCK_NAMES)) {
        fail(perfetto->reader.status, TPIMPORT_BAD_INPUT,
             "byte %lld: the events are on ftrace_clock UNKNOWN, which may not be nanoseconds",
             (long long)perfetto->packets.offset);
        return 0;
    }
    bool converts = bundle->clock && bundle->has_now_on_clock && bundle->has_now_on_boot_clock;
    if (converts)
        clock->offset =
            (int64_t)((uint64_t)bundle->now_on_boot_clock - (uint64_t)bundle->now_on_clock);
    if (!*batch->trace->clock)
        str_store(batch->trace->clock, sizeof batch->trace->clock,
                  str_of(CLOCK_NAMES[converts ? 0 : bundle->clock]));
    return clock->offset;
}

/* Returns the generation of the packet's symbol ids. `continued` is whether its sequence is old. */
static uint32_t read_symbols(struct perfetto *perfetto, const Pb__Packet *packet, bool *continued) {
    struct status *status = perfetto->reader.status;
    uint32_t key[] = {packet->machine, packet->sequence};
    size_t count = packet->interned ? packet->interned->n_kernel_symbols : 0;
    uint32_t *generation = map_find(&perfetto->generations, BYTES_OF(key));
    *continued = generation != NULL;
    if (!generation && (packet->has_bundle || count)) {
        if (map_count(&perfetto->generations) == MOST_SEQUENCES)
            map_remove(&perfetto->generations, map_oldest(&perfetto->generations));
        generation = map_add(status, &perfetto->generations, BYTES_OF(key), sizeof *generation);
    }
    if (!generation)
        return 0;
    if (!*continued || packet->sequence_flags & SEQUENCE_STATE_CLEARED || packet->state_cleared ||
        packet->follows_dropped_packet)
        *generation = ++perfetto->last_generation;
    for (size_t i = 0; i < count; i++) {
        const Pb__Interned__Symbol *symbol = packet->interned->kernel_symbols[i];
        symbols_add_id(status, &perfetto->reader.trace->symbols,
                       symbol_key(*generation, symbol->id), binary_str(symbol->name));
    }
    return *generation;
}

static void read_packet(struct perfetto *perfetto, struct piece *piece, const Pb__Packet *packet) {
    struct batch *batch = &piece->batch;
    bool continued;
    uint32_t generation = read_symbols(perfetto, packet, &continued);
    if (packet->process_list)
        add_process_list(perfetto, batch, (int64_t)packet->timestamp, packet->process_list);
    if (packet->inode_map)
        add_inode_map(batch, packet->inode_map);
    if (packet->config)
        read_config(batch->trace, packet->config);
    if (packet->system && packet->system->uname) {
        struct machine *machine = batch->machine;
        str_store(machine->release, sizeof machine->release,
                  str_of(packet->system->uname->release));
        str_store(machine->arch, sizeof machine->arch, str_of(packet->system->uname->machine));
    }
    if (packet->has_bundle) {
        struct str bytes = binary_str(packet->bundle);
        /* A sequence's first packet always claims to follow a dropped one. */
        struct bundle_entry entry = {perfetto->packets.offset, clock_offset(perfetto, batch, bytes),
                                     (uint32_t)bytes.length, generation,
                                     continued && packet->follows_dropped_packet};
        buffer_append(perfetto->reader.status, &piece->bytes, BYTES_OF(entry));
        buffer_append(perfetto->reader.status, &piece->bytes, bytes);
    }
}

static bool concerns_a_machine(const Pb__Packet *packet) {
    return packet->has_bundle || packet->process_list || packet->inode_map || packet->system;
}

static bool split(struct reader *reader, struct piece *piece) {
    struct perfetto *perfetto = (struct perfetto *)reader;
    struct batch *batch = &piece->batch;
    perfetto->packets.stream = reader->stream;
    perfetto->packets.arena.status = reader->status;
    if (perfetto->follows_damage) {
        /* The lost bytes may have held any CPU's events, or a fresh start of the symbol ids. */
        batch_lose_everywhere(batch);
        MAP_FOR_EACH (uint32_t, generation, &perfetto->generations)
            *generation = ++perfetto->last_generation;
        perfetto->follows_damage = false;
        return !perfetto->is_cut;
    }
    bool has_machine = false;
    for (int64_t start = reader->stream->offset; piece->bytes.count < BUNDLE_BYTES_PER_PIECE &&
                                                 reader->stream->offset - start < PIECE_BYTES;) {
        const Pb__Packet *packet = perfetto->held;
        enum packet_result result =
            packet ? PACKET_READ : packets_next(&perfetto->packets, &packet);
        perfetto->held = NULL;
        batch->place = at_byte(perfetto->packets.offset);
        if (result == PACKETS_ENDED)
            return false;
        if (result != PACKET_READ) {
            perfetto->follows_damage = true;
            perfetto->is_cut = result == PACKETS_CUT;
            batch_note(batch, perfetto->is_cut ? STAT_TRUNCATED : STAT_DAMAGED_RECORDS);
            break;
        }
        if (concerns_a_machine(packet)) {
            if (has_machine && batch->machine->id != packet->machine) {
                perfetto->held = packet;
                break;
            }
            struct machine *machine = trace_machine(reader->trace, packet->machine);
            if (!machine)
                return false;
            if (!has_machine)
                batch->machine = machine;
            has_machine = true;
        }
        perfetto->found_packet |= has_machine || packet->has_sequence || packet->has_timestamp;
        read_packet(perfetto, piece, packet);
    }
    return true;
}

static void finish(struct reader *reader, struct piece *piece) {
    (void)piece;
    if (!((struct perfetto *)reader)->found_packet)
        fail(reader->status, TPIMPORT_BAD_INPUT,
             "not a trace, or one cut in its first packet: it starts like Perfetto protobuf, but "
             "no packet can be decoded");
}

static void release(struct reader *reader) {
    struct perfetto *perfetto = (struct perfetto *)reader;
    packets_release(&perfetto->packets);
    map_clear(&perfetto->generations);
    free(perfetto->cmdline.items);
}

const struct format PERFETTO_FORMAT = {
    .name = "perfetto",
    .recognise = recognise,
    .reader_size = sizeof(struct perfetto),
    .scratch_size = sizeof(struct bundle_decoder),
    .split = split,
    .decode = decode_bundles,
    .finish = finish,
    .release_scratch = bundle_decoder_release,
    .release = release,
};
