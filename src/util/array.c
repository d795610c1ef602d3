#include "util/array.h"

bool array_grow(struct status *status, void *items, size_t *capacity, size_t needed, size_t size) {
    size_t grown = *capacity + *capacity / 2 + 2;
    if (grown < needed)
        grown = needed;
    void *memory;
    memcpy(&memory, items, sizeof memory);
    memory = reallocarray(memory, grown, size);
    if (!memory) {
        fail_memory(status);
        return false;
    }
    memcpy(items, &memory, sizeof memory);
    *capacity = grown;
    return true;
}

void buffer_drop(buffer *bytes, size_t count) {
    bytes->count -= count;
    if (count && bytes->count)
        memmove(bytes->items, bytes->items + count, bytes->count);
}
