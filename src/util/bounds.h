/* What an input may ask of us. docs/reliability.md states each of these for users. */
#pragma once

enum {
    KIB = 1 << 10,
    MIB = 1 << 20,

    MAX_CPUS = 8192,
    MAX_DECOMPRESSION_RATIO = 500,
    FREE_DECOMPRESSION_BYTES = 64 * MIB, /* The ratio applies to output beyond this. */
    MAX_EVENT_TYPES = 32768,
    MAX_EVENTS = 1000 * 1000 * 1000,
    MAX_FIELDS = 250,
    MAX_LINE_BYTES = 8 * MIB,
    MAX_MACHINES = 256,
    MAX_NAME_BYTES = 255,
    MAX_PACKET_BYTES = 32 * MIB,
    MAX_SECTION_BYTES = 64 * MIB,
    MAX_SLICE_DEPTH = 65536,
    MAX_STACK_FRAMES = 2048,
    MAX_STRINGS = 1000 * 1000,
    MAX_STRING_BYTES = 128 * MIB, /* All distinct strings together. */
    MAX_WINDOW_MIB = 128,         /* libzstd's own default, which we give xz too. */
    MAX_WRAPPERS = 8,

    TID_LIMIT = 1 << 22, /* The kernel's PID_MAX_LIMIT. */
};
