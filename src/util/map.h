/*
 * A map from bytes to values of the caller's type, on uthash. It starts zeroed. Values never move,
 * and iteration is in order of insertion.
 */
#pragma once

#include "util/array.h"

struct map {
    struct map_entry *head;
};

void *map_find(const struct map *map, struct str key);
/* Adds a key that is absent. Returns its zeroed value, or NULL with the failure set. */
void *map_add(struct status *status, struct map *map, struct str key, size_t value_size);
/* Finds the key or adds it. */
void *map_get(struct status *status, struct map *map, struct str key, size_t value_size);
void map_remove(struct map *map, void *value);
void map_clear(struct map *map);

size_t map_count(const struct map *map);
/* The map's copy of the key. It is terminated, and aligned for any integer. */
struct str map_key(const void *value);
void *map_oldest(const struct map *map);
void *map_next(const void *value);

#define MAP_FOR_EACH(type, value, map)                                                             \
    for (type * (value) = map_oldest(map); (value); (value) = map_next(value))

uint64_t hash_bytes(struct str bytes);

/* Wide enough to stand in for the bytes themselves. */
struct wide_hash {
    uint64_t low, high;
};

struct wide_hash hash_bytes_wide(struct str bytes);
