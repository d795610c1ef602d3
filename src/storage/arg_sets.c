/*
 * Stores each event's fields as a set of args, and finds equal sets again.
 *
 * That is asked for every event, and a hash map's chains would cost more than all the rest of the
 * work. So this is a cache of fixed size, one line for each look-up, that knows a set by 96 bits
 * of its hash. A set that has dropped out of it is stored a second time.
 */
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "events/record.h"
#include "storage/storage.h"

enum { WAYS = 4, MOST_LINES = 1 << 16 };

struct cached_set {
    uint64_t low;
    uint32_t high, id;
};

/* The most recently used set comes first. */
struct cache_line {
    _Alignas(64) struct cached_set sets[WAYS];
};

struct keyed_field {
    uint32_t key;
    int index;
};

struct arg_sets {
    char *memory;
    struct cache_line *lines;
    size_t line_count;
    buffer encoded;
    uint32_t last_id;
    size_t type_count;
    struct keyed_field *fields_by_key[]; /* For each type that has been stored. */
};

bool arg_sets_open(struct storage *storage, const struct trace *trace) {
    /* Trackers may make one more type from each. */
    size_t type_count = 2 * trace->types.count;
    struct arg_sets *sets = storage->arg_sets =
        allocate(storage->status, sizeof *sets + type_count * sizeof(struct keyed_field *));
    if (!sets)
        return false;
    sets->type_count = type_count;
    sets->line_count = 1;
    while (sets->line_count < MOST_LINES && (int64_t)sets->line_count < trace->event_count)
        sets->line_count *= 2;
    sets->memory = allocate(storage->status, (sets->line_count + 1) * sizeof *sets->lines);
    sets->lines =
        (struct cache_line *)(sets->memory + (-(uintptr_t)sets->memory % sizeof *sets->lines));
    return sets->memory != NULL;
}

void arg_sets_release(struct arg_sets *sets) {
    if (!sets)
        return;
    for (size_t i = 0; i < sets->type_count; i++)
        free(sets->fields_by_key[i]);
    free(sets->memory);
    free(sets->encoded.items);
    free(sets);
}

static int compare_keys(const void *left, const void *right) {
    const struct keyed_field *a = left, *b = right;
    return a->key != b->key ? COMPARE(a->key, b->key) : COMPARE(a->index, b->index);
}

/* In the order of the table's key, so that each row is appended. */
static const struct keyed_field *fields_by_key(struct storage *storage,
                                               const struct event_type *type) {
    struct keyed_field **fields = &storage->arg_sets->fields_by_key[type->id];
    if (*fields ||
        !(*fields = allocate(storage->status, (size_t)type->field_count * sizeof **fields)))
        return *fields;
    for (int i = 0; i < type->field_count; i++)
        (*fields)[i] = (struct keyed_field){storage_name(storage, type->fields[i].name), i};
    qsort(*fields, (size_t)type->field_count, sizeof **fields, compare_keys);
    return *fields;
}

static uint32_t add_set(struct storage *storage, const struct event *event) {
    const struct keyed_field *fields = fields_by_key(storage, event->type);
    uint32_t id = storage->arg_sets->last_id + 1;
    for (int i = 0; fields && i < event->type->field_count; i++) {
        const struct value *value = &event->values[fields[i].index];
        if (value->kind == VALUE_NULL)
            continue;
        storage->arg_sets->last_id = id;
        WRITE_ROW(&storage->writer, TABLE_ARG, int_value(id), int_value(fields[i].key), *value);
    }
    return storage->arg_sets->last_id == id ? id : 0;
}

uint32_t storage_arg_set(struct storage *storage, const struct event *event) {
    struct arg_sets *sets = storage->arg_sets;
    int count = event->type->field_count;
    if (!ARRAY_RESERVE(storage->status, &sets->encoded, values_size_bound(event->values, count)))
        return 0;
    char *end = sets->encoded.items;
    for (int i = 0; i < count; i++)
        end = encode_value(end, &event->values[i]);
    XXH128_hash_t hash = XXH3_128bits_withSeed(
        sets->encoded.items, (size_t)(end - sets->encoded.items), event->type->hash);

    struct cached_set *line = sets->lines[hash.high64 >> 32 & (sets->line_count - 1)].sets;
    struct cached_set set = {hash.low64, (uint32_t)hash.high64, 0};
    int way = 0;
    while (way < WAYS && (line[way].low != set.low || line[way].high != set.high))
        way++;
    if (way == 0)
        return line->id;
    set.id = way < WAYS ? line[way].id : add_set(storage, event);
    for (way = MIN(way, WAYS - 1); way > 0; way--)
        line[way] = line[way - 1];
    *line = set;
    return set.id;
}
