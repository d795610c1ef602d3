#include "util/map.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#define HASH_NONFATAL_OOM 1
#define HASH_FUNCTION(key, length, hash) ((hash) = (unsigned)XXH3_64bits(key, length))
#include <uthash.h>

struct map_entry {
    UT_hash_handle hh;
    int64_t value[]; /* The key follows the value. */
};

static struct map_entry *entry_of(const void *value) {
    return (struct map_entry *)((char *)value - offsetof(struct map_entry, value));
}

static void *value_of(struct map_entry *entry) {
    return entry ? entry->value : NULL;
}

void *map_find(const struct map *map, struct str key) {
    struct map_entry *entry;
    HASH_FIND(hh, map->head, key.length ? key.at : "", (unsigned)key.length, entry);
    return value_of(entry);
}

void *map_add(struct status *status, struct map *map, struct str key, size_t value_size) {
    size_t words = (value_size + sizeof(int64_t) - 1) / sizeof(int64_t);
    struct map_entry *entry =
        allocate(status, sizeof *entry + words * sizeof(int64_t) + key.length + 1);
    if (!entry)
        return NULL;
    char *own_key = (char *)(entry->value + words);
    str_store(own_key, key.length + 1, key);
    HASH_ADD_KEYPTR(hh, map->head, own_key, (unsigned)key.length, entry);
    if (!entry->hh.tbl) {
        free(entry);
        fail_memory(status);
        return NULL;
    }
    return entry->value;
}

void *map_get(struct status *status, struct map *map, struct str key, size_t value_size) {
    void *value = map_find(map, key);
    return value ? value : map_add(status, map, key, value_size);
}

void map_remove(struct map *map, void *value) {
    struct map_entry *entry = entry_of(value);
    HASH_DELETE(hh, map->head, entry);
    free(entry);
}

void map_clear(struct map *map) {
    struct map_entry *entry = map->head;
    HASH_CLEAR(hh, map->head);
    while (entry) {
        struct map_entry *next = entry->hh.next;
        free(entry);
        entry = next;
    }
}

size_t map_count(const struct map *map) {
    return HASH_COUNT(map->head);
}

struct str map_key(const void *value) {
    const struct map_entry *entry = entry_of(value);
    return (struct str){entry->hh.key, entry->hh.keylen};
}

void *map_oldest(const struct map *map) {
    return value_of(map->head);
}

void *map_next(const void *value) {
    return value_of(entry_of(value)->hh.next);
}

uint64_t hash_bytes(struct str bytes) {
    return XXH3_64bits(bytes.at, bytes.length);
}

struct wide_hash hash_bytes_wide(struct str bytes) {
    XXH128_hash_t hash = XXH3_128bits(bytes.at, bytes.length);
    return (struct wide_hash){hash.low64, hash.high64};
}
