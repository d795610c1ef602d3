#include "storage/storage.h"

#include "events/record.h"
#include "storage/scripts.h"

/* Memory for finding arg sets again. One that has been forgotten is stored a second time. */
enum { ARG_SET_BUDGET = 12 * MIB, ARG_SET_OVERHEAD = 96 };

struct arg_set {
    uint32_t id;
    bool was_reused;
};

bool storage_open(struct storage *storage, struct database *database, const struct trace *trace) {
    *storage = (struct storage){.status = database->status};
    writer_init(&storage->writer, database);
    return database_run(database, SQL_TABLES) &&
           timeline_create(&storage->timeline, &storage->writer, trace) &&
           database_run(database, SQL_VIEWS);
}

void storage_finish(struct storage *storage) {
    struct timeline *timeline = &storage->timeline;
    timeline_write_oldest(timeline, timeline->last_id - timeline->last_written_id);
    for (int state = STATE_UNKNOWN + 1; state < STATE_COUNT; state++)
        WRITE_ROW(&storage->writer, TABLE_STATE, int_value(state), text_value(STATE_NAMES[state]));
    /* Here this overlaps with the inserting of the last rows. */
    map_clear(&storage->arg_sets);
}

void storage_release(struct storage *storage) {
    writer_release(&storage->writer);
    timeline_release(&storage->timeline);
    map_clear(&storage->arg_sets);
    map_clear(&storage->names);
    free(storage->key.items);
}

/* The oldest set goes, unless it has been used again: then it moves to the back of the line. */
static void forget_an_arg_set(struct storage *storage) {
    struct arg_set *oldest = map_oldest(&storage->arg_sets);
    if (oldest->was_reused) {
        oldest->was_reused = false;
        map_make_newest(&storage->arg_sets, oldest);
        return;
    }
    storage->arg_set_bytes -= map_key(oldest).length + ARG_SET_OVERHEAD;
    map_remove(&storage->arg_sets, oldest);
}

static uint32_t add_arg_set(struct storage *storage, const struct event *event, struct str key) {
    const struct event_type *type = event->type;
    uint32_t id = storage->last_arg_set + 1;
    /* In the order of the table's key, so that each row is appended. */
    for (int i = 0; i < type->field_count; i++) {
        int field = type->fields_by_name[i];
        if (event->values[field].kind == VALUE_NULL)
            continue;
        storage->last_arg_set = id;
        WRITE_ROW(&storage->writer, TABLE_ARG, int_value(id), text_value(type->fields[field].name),
                  event->values[field]);
    }
    if (storage->last_arg_set != id)
        return 0;
    while (storage->arg_set_bytes > ARG_SET_BUDGET)
        forget_an_arg_set(storage);
    struct arg_set *set = map_add(storage->status, &storage->arg_sets, key, sizeof *set);
    if (set) {
        set->id = id;
        storage->arg_set_bytes += key.length + ARG_SET_OVERHEAD;
    }
    return id;
}

uint32_t storage_arg_set(struct storage *storage, const struct event *event) {
    int count = event->type->field_count;
    if (!ARRAY_RESERVE(storage->status, &storage->key, values_size_bound(event->values, count)))
        return 0;
    char *end = encode_int(storage->key.items, event->type->id);
    for (int i = 0; i < count; i++)
        end = encode_value(end, &event->values[i]);
    struct str key = str_between(storage->key.items, end);
    struct arg_set *set = map_find(&storage->arg_sets, key);
    if (!set)
        return add_arg_set(storage, event, key);
    set->was_reused = true;
    return set->id;
}

uint32_t storage_name(struct storage *storage, struct str name) {
    if (!name.at)
        return 0;
    name = str_first(name, MAX_NAME_BYTES);
    uint32_t *id = map_find(&storage->names, name);
    if (id)
        return *id;
    if (map_count(&storage->names) == MAX_STRINGS)
        return fail_limit(storage->status, "the trace", MAX_STRINGS, "distinct strings");
    if (!(id = map_add(storage->status, &storage->names, name, sizeof *id)))
        return 0;
    *id = (uint32_t)storage_new_id(storage, TABLE_NAME);
    WRITE_ROW(&storage->writer, TABLE_NAME, int_value(*id), text_value(name));
    return *id;
}
