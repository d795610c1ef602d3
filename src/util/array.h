/*
 * Arrays that grow by realloc. They start zeroed and are released with free(items). Unlike
 * utarray's, they are unchanged when an allocation fails.
 */
#pragma once

#include <stdlib.h>
#include <sys/param.h>

#include "util/str.h"

#define ARRAY(type)                                                                                \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count, capacity;                                                                    \
    }

bool array_grow(struct status *status, void *items, size_t *capacity, size_t needed, size_t size);

/* Makes room for `extra` more items. */
#define ARRAY_RESERVE(status, array, extra)                                                        \
    ((array)->count + (extra) <= (array)->capacity ||                                              \
     array_grow(status, &(array)->items, &(array)->capacity, (array)->count + (extra),             \
                sizeof(__typeof__(*(array)->items))))

#define ARRAY_PUSH(status, array, ...)                                                             \
    (ARRAY_RESERVE(status, array, 1) && ((array)->items[(array)->count++] = (__VA_ARGS__), true))

#define ARRAY_FOR_EACH(item, array)                                                                \
    for (__typeof__((array)->items)(item) = (array)->items;                                        \
         (item) && (item) < (array)->items + (array)->count; (item)++)

#define ARRAY_SORT(array, compare)                                                                 \
    ((array)->count ? qsort((array)->items, (array)->count, sizeof *(array)->items, compare)       \
                    : (void)0)

typedef ARRAY(char) buffer;

static inline struct str buffer_str(const buffer *bytes) {
    return (struct str){bytes->items, bytes->count};
}

static inline bool buffer_append(struct status *status, buffer *bytes, struct str more) {
    if (!ARRAY_RESERVE(status, bytes, more.length))
        return false;
    if (more.length && more.at)
        memcpy(bytes->items + bytes->count, more.at, more.length);
    bytes->count += more.length;
    return true;
}

/* Removes bytes from the front. */
void buffer_drop(buffer *bytes, size_t count);

#define BYTES_OF(object) ((struct str){(const char *)&(object), sizeof(object)})
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
