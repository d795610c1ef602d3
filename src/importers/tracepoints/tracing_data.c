#include "importers/tracepoints/tracing_data.h"

bool tracing_read_start(struct cursor *cursor, struct tracing_data *data) {
    if (!str_equal(cursor_bytes(cursor, TRACING_MAGIC.length), TRACING_MAGIC))
        return false;
    data->version = cursor_string(cursor);
    data->big_endian = cursor->big_endian = cursor_number(cursor, 1) != 0;
    data->long_size = cursor_number(cursor, 1) == 4 ? 4 : 8;
    data->page_size = cursor_u32(cursor);
    return !cursor->overrun;
}

static struct str sized_bytes(struct cursor *cursor, size_t size_of_size) {
    return cursor_bytes(cursor, cursor_number(cursor, size_of_size));
}

static void walk_formats(struct cursor *cursor, format_visitor visit, void *context) {
    for (uint32_t count = cursor_u32(cursor); count && !cursor->overrun; count--) {
        struct str format = sized_bytes(cursor, 8);
        if (visit)
            visit(context, format);
    }
}

static void walk_systems(struct cursor *cursor, format_visitor visit, void *context) {
    for (uint32_t count = cursor_u32(cursor); count && !cursor->overrun; count--) {
        cursor_string(cursor);
        walk_formats(cursor, visit, context);
    }
}

void tracing_read_part(struct cursor *cursor, enum tracing_part part, struct tracing_data *data) {
    struct str start = cursor->rest;
    switch (part) {
    case PART_HEADERS:
        cursor_string(cursor);
        data->header_page = sized_bytes(cursor, 8);
        cursor_string(cursor);
        sized_bytes(cursor, 8);
        break;
    case PART_FTRACE_FORMATS:
        walk_formats(cursor, NULL, NULL);
        data->ftrace_formats = str_first(start, start.length - cursor->rest.length);
        break;
    case PART_EVENT_FORMATS:
        walk_systems(cursor, NULL, NULL);
        data->event_formats = str_first(start, start.length - cursor->rest.length);
        break;
    case PART_KALLSYMS:
        data->kallsyms = sized_bytes(cursor, 4);
        break;
    case PART_PRINTK_FORMATS:
        data->printk_formats = sized_bytes(cursor, 4);
        break;
    case PART_CMDLINES:
        data->cmdlines = sized_bytes(cursor, 8);
        break;
    }
}

void tracing_visit_formats(const struct tracing_data *data, format_visitor visit, void *context) {
    walk_formats(&(struct cursor){data->ftrace_formats, data->big_endian, false}, visit, context);
    walk_systems(&(struct cursor){data->event_formats, data->big_endian, false}, visit, context);
}

int64_t tracing_page_field(const struct tracing_data *data, const char *field, const char *key) {
    for (struct str rest = data->header_page; rest.length;) {
        struct str line = str_take_until(&rest, '\n');
        const char *found = str_find(line, str_of(field)) ? str_find(line, str_of(key)) : NULL;
        int64_t number;
        if (found && str_take_decimal(&(struct str){found + strlen(key),
                                                    (size_t)(str_end(line) - found) - strlen(key)},
                                      &number))
            return number;
    }
    return -1;
}
