#include "storage/storage.h"

#include "storage/scripts.h"

bool storage_open(struct storage *storage, struct database *database, const struct trace *trace) {
    *storage = (struct storage){.status = database->status};
    writer_init(&storage->writer, database);
    return arg_sets_open(storage, trace) && database_run(database, SQL_TABLES) &&
           timeline_create(&storage->timeline, &storage->writer, trace) &&
           database_run(database, SQL_VIEWS);
}

void storage_finish(struct storage *storage) {
    struct timeline *timeline = &storage->timeline;
    timeline_write_oldest(timeline, timeline->last_id - timeline->last_written_id);
    for (int state = STATE_UNKNOWN + 1; state < STATE_COUNT; state++)
        WRITE_ROW(&storage->writer, TABLE_STATE, int_value(state), text_value(STATE_NAMES[state]));
}

void storage_release(struct storage *storage) {
    writer_release(&storage->writer);
    timeline_release(&storage->timeline);
    arg_sets_release(storage->arg_sets);
    map_clear(&storage->names);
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
