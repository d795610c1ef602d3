/* The kernel's description of its events, which trace.dat and perf.data hold in the same form. */
#pragma once

#include "util/cursor.h"

#define TRACING_MAGIC STR("\x17\x08\x44tracing")

/* The parts point into the caller's bytes. Each is without its leading size. */
struct tracing_data {
    struct str version;
    bool big_endian;
    int long_size; /* User space's. */
    uint32_t page_size;
    struct str header_page;
    struct str ftrace_formats, event_formats; /* With their leading counts. */
    struct str kallsyms, printk_formats, cmdlines;
};

/* Reads from the magic number to the page size, and sets the cursor's byte order. */
bool tracing_read_start(struct cursor *cursor, struct tracing_data *data);

/* The parts, numbered as trace.dat version 7 numbers its sections. */
enum tracing_part {
    PART_HEADERS = 16,
    PART_FTRACE_FORMATS,
    PART_EVENT_FORMATS,
    PART_KALLSYMS,
    PART_PRINTK_FORMATS,
    PART_CMDLINES
};

void tracing_read_part(struct cursor *cursor, enum tracing_part part, struct tracing_data *data);

typedef void (*format_visitor)(void *context, struct str format);
void tracing_visit_formats(const struct tracing_data *data, format_visitor visit, void *context);

/* A number such as "offset:" from the line of header_page that declares a field; or -1. */
int64_t tracing_page_field(const struct tracing_data *data, const char *field, const char *key);
