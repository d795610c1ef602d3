#include "importers/perfetto/wire.h"

#include "util/bounds.h"

enum { BLOCK_BYTES = 512 * KIB, MOST_UNPACKED_BYTES = 4 * MAX_PACKET_BYTES };

static void *take_memory(void *context, size_t size) {
    struct arena *arena = context;
    size = roundup(size + 1, sizeof(uint64_t));
    if (size > arena->free_bytes) {
        size_t block_bytes = MAX(size, BLOCK_BYTES);
        if ((arena->total_bytes += block_bytes) > MOST_UNPACKED_BYTES) {
            fail_limit(arena->status, "a packet", MOST_UNPACKED_BYTES / MIB, "MiB when unpacked");
            return NULL;
        }
        char *block = ARRAY_RESERVE(arena->status, &arena->blocks, 1)
                          ? allocate(arena->status, block_bytes)
                          : NULL;
        if (!block)
            return NULL;
        arena->free_at = arena->blocks.items[arena->blocks.count++] = block;
        arena->free_bytes = block_bytes;
    }
    arena->free_at += size;
    arena->free_bytes -= size;
    return arena->free_at - size;
}

static void keep_memory(void *context, void *memory) {
    (void)context;
    (void)memory;
}

void *arena_unpack(struct arena *arena, const ProtobufCMessageDescriptor *type, struct str bytes) {
    ProtobufCAllocator allocator = {take_memory, keep_memory, arena};
    return protobuf_c_message_unpack(type, &allocator, bytes.length, (const uint8_t *)bytes.at);
}

void arena_reset(struct arena *arena) {
    while (arena->blocks.count > 1)
        free(arena->blocks.items[--arena->blocks.count]);
    arena->free_at = arena->blocks.count ? arena->blocks.items[0] : NULL;
    arena->free_bytes = arena->total_bytes = arena->blocks.count ? BLOCK_BYTES : 0;
}

void arena_release(struct arena *arena) {
    ARRAY_FOR_EACH (block, &arena->blocks)
        free(*block);
    free(arena->blocks.items);
}
