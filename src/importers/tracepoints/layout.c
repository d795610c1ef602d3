#include "importers/tracepoints/layout.h"

#include <errno.h>
#include <event-parse.h>
#include <stdio.h>

enum { LONGEST_FORMAT_LINE = 512, LARGEST_RECORD = MIB, MOST_ARRAY_ITEMS = 16 };
enum { PARSER_HEADROOM = 64 * KIB };

/*
 * libtraceevent's parser keeps its position in static variables, so all the imports of a process
 * have to take turns with it. This lock holds no state of ours.
 */
static pthread_mutex_t parser_lock = PTHREAD_MUTEX_INITIALIZER;

static bool is_made_of(struct str text, const char *punctuation) {
    for (size_t i = 0; i < text.length; i++)
        if (!is_identifier_char(text.at[i]) && !(text.at[i] && strchr(punctuation, text.at[i])))
            return false;
    return text.length > 0;
}

static bool take_attribute(struct str *line, struct str key) {
    int64_t number;
    *line = str_trim_start(*line);
    return str_take(line, key) && str_take_decimal(line, &number) && number >= 0 &&
           number <= LARGEST_RECORD && str_take(line, STR(";"));
}

/* "type name", "type name[length]" or "__data_loc type[] name". */
static bool is_declaration(struct str text) {
    bool is_array = str_ends(text, STR("]"));
    if (is_array) {
        const char *opening = memrchr(text.at, '[', text.length);
        struct str length = opening ? str_between(opening + 1, str_end(text) - 1) : STR("?");
        if (length.length && !is_made_of(length, " +-*/()<"))
            return false;
        text = str_between(text.at, opening);
    }
    const char *space = text.length ? memrchr(text.at, ' ', text.length) : NULL;
    if (!space)
        return false;
    struct str type = str_between(text.at, space), name = str_between(space + 1, str_end(text));
    bool is_located = str_take(&type, STR("__data_loc ")) || str_take(&type, STR("__rel_loc "));
    if (is_located && str_ends(type, STR("[]")))
        type.length -= 2;
    str_take(&name, STR("*"));
    return !(is_array && is_located) && is_made_of(name, "") && !is_digit(*name.at) &&
           is_made_of(type, " *") && is_identifier_char(*type.at) && !is_digit(*type.at);
}

static bool is_field_line(struct str line) {
    line = str_trim_start(line);
    return (str_take(&line, STR("field:")) || str_take(&line, STR("field special:"))) &&
           is_declaration(str_trim_start(str_take_until(&line, ';'))) &&
           take_attribute(&line, STR("offset:")) && take_attribute(&line, STR("size:")) &&
           (!line.length || (take_attribute(&line, STR("signed:")) && !line.length));
}

/*
 * libtraceevent trusts its input. It gets only the lines that have the shape that kernels write,
 * and never the print format, which we have no use for. A field left out is an arg left out.
 */
static bool copy_safe_part(struct status *status, struct str format, buffer *safe) {
    struct str name = str_take_until(&format, '\n');
    if (!str_take(&name, STR("name: ")) || !is_made_of(name, "") || name.length > MAX_NAME_BYTES)
        return false;
    buffer_append(status, safe, STR("name: event\nID: 1\nformat:\n"));
    int common = 0, own = 0;
    while (format.length && !str_starts(format, STR("print fmt:"))) {
        struct str line = str_trim_end(str_take_until(&format, '\n'));
        if (line.length > LONGEST_FORMAT_LINE || !is_field_line(line))
            continue;
        if (!own && str_find(line, STR(" common_")))
            common++;
        else if (!own++)
            buffer_append(status, safe, STR("\n"));
        if (own > MAX_FIELDS || common > MAX_FIELDS)
            return fail_limit(status, "an event", MAX_FIELDS, "fields");
        buffer_append(status, safe, line);
        buffer_append(status, safe, STR("\n"));
    }
    buffer_append(status, safe, own ? STR("\nprint fmt: \"\"\n") : STR("\n\nprint fmt: \"\"\n"));
    return common && !failed(status);
}

static bool is_number_size(uint32_t size) {
    return size == 1 || size == 2 || size == 4 || size == 8;
}

static struct field_layout number_field(const struct tep_format_field *field) {
    if (!field || !is_number_size((uint32_t)field->size))
        return (struct field_layout){0};
    bool is_signed = field->flags & TEP_FIELD_IS_SIGNED;
    return (struct field_layout){(uint32_t)field->offset, (uint32_t)field->size,
                                 is_signed ? ENCODED_SIGNED : ENCODED_UNSIGNED, EXTENT_FIXED};
}

struct builder {
    struct status *status;
    struct layout *layout;
    buffer signature;
};

static void require(struct layout *layout, struct field_layout field) {
    uint32_t size = field.extent == EXTENT_TO_END ? 0 : field.size;
    layout->fixed_size = MAX(layout->fixed_size, field.offset + size);
}

static void add(struct builder *builder, const char *name, struct field_layout field) {
    /* The signature still grows, so that making the type refuses it. */
    signature_add(builder->status, &builder->signature, str_of(name));
    if (builder->layout->field_count == MAX_FIELDS)
        return;
    builder->layout->fields[builder->layout->field_count++] = field;
    require(builder->layout, field);
}

static void add_array(struct builder *builder, const struct tep_format_field *field) {
    bool is_text = strstr(field->type, "char") && !strstr(field->type, "unsigned");
    struct field_layout whole = {(uint32_t)field->offset, (uint32_t)field->size,
                                 is_text ? ENCODED_TEXT : ENCODED_BYTES,
                                 field->size ? EXTENT_FIXED : EXTENT_TO_END};
    uint32_t items = field->arraylen, item_size = items ? whole.size / items : 0;
    if (field->flags & TEP_FIELD_IS_DYNAMIC) {
        whole.extent = field->flags & TEP_FIELD_IS_RELATIVE ? EXTENT_RELATIVE : EXTENT_LOCATED;
        if (whole.size == 4)
            add(builder, field->name, whole);
    } else if (!is_text && items <= MOST_ARRAY_ITEMS && item_size > 1 &&
               is_number_size(item_size)) {
        for (uint32_t i = 0; i < items; i++) {
            char name[LONGEST_FORMAT_LINE + 16];
            snprintf(name, sizeof name, "%s[%u]", field->name, i);
            add(builder, name,
                (struct field_layout){whole.offset + i * item_size, item_size,
                                      field->flags & TEP_FIELD_IS_SIGNED ? ENCODED_SIGNED
                                                                         : ENCODED_UNSIGNED,
                                      EXTENT_FIXED});
        }
    } else {
        add(builder, field->name, whole);
    }
}

static void add_field(struct builder *builder, const struct tep_format_field *field) {
    struct field_layout number = number_field(field);
    if (!number.size || field->flags & (TEP_FIELD_IS_ARRAY | TEP_FIELD_IS_DYNAMIC)) {
        add_array(builder, field);
        return;
    }
    if (field->flags & TEP_FIELD_IS_POINTER)
        number.encoding =
            strstr(field->type, "const char") ? ENCODED_TEXT_POINTER : ENCODED_UNSIGNED;
    else if (field_role_of(str_of(field->name)) == ROLE_DEVICE && strstr(field->type, "dev_t"))
        number.encoding = ENCODED_DEVICE;
    add(builder, field->name, number);
}

static void add_fields(struct builder *builder, struct str name, struct tep_event *event,
                       int long_size) {
    struct layout *layout = builder->layout;
    layout->pid = number_field(tep_find_common_field(event, "common_pid"));
    layout->flags = number_field(tep_find_common_field(event, "common_flags"));
    const struct tep_format_field *caller = tep_find_field(event, "caller");
    if (caller && (str_equal(name, STR("kernel_stack")) || str_equal(name, STR("user_stack")))) {
        /* The record holds as many frames as there were, whatever the format declares. */
        layout->stack_depth = number_field(tep_find_field(event, "size"));
        add(builder, caller->name,
            (struct field_layout){(uint32_t)caller->offset, (uint32_t)long_size, ENCODED_STACK,
                                  EXTENT_TO_END});
    } else {
        for (const struct tep_format_field *field = event->format.fields; field;
             field = field->next)
            add_field(builder, field);
    }
    require(layout, layout->pid);
    require(layout, layout->flags);
    require(layout, layout->stack_depth);
}

static bool build(struct builder *builder, struct str name, struct str safe, int long_size) {
    /* The parser can crash when malloc fails, so see first that there is more than it can need. */
    void *volatile headroom = malloc(PARSER_HEADROOM + 4 * safe.length);
    struct tep_handle *tep = headroom ? tep_alloc() : NULL;
    free(headroom);
    if (!tep)
        return fail_memory(builder->status);
    tep_set_long_size(tep, long_size);
    struct tep_event *event = NULL;
    errno = 0;
    enum tep_errno result = tep_parse_format(tep, &event, safe.at, safe.length, "tpimport");
    /* It may also leave fields out and report success. */
    if (result == TEP_ERRNO__MEM_ALLOC_FAILED || errno == ENOMEM)
        fail_memory(builder->status);
    bool parsed = !result && !failed(builder->status);
    if (parsed)
        add_fields(builder, name, event, long_size);
    tep_free(tep);
    return parsed;
}

struct layout *layout_parse(struct event_types *types, struct str format, int long_size,
                            const char *extra_field) {
    struct status *status = types->status;
    buffer safe = {0};
    struct builder builder = {.status = status};
    if (copy_safe_part(status, format, &safe))
        builder.layout =
            allocate(status, sizeof(struct layout) + MAX_FIELDS * sizeof(struct field_layout));
    if (builder.layout) {
        struct str name = str_after(str_take_until(&format, '\n'), strlen("name: "));
        signature_add(status, &builder.signature, name);
        pthread_mutex_lock(&parser_lock);
        bool built = build(&builder, name, buffer_str(&safe), long_size);
        pthread_mutex_unlock(&parser_lock);
        if (extra_field)
            signature_add(status, &builder.signature, str_of(extra_field));
        if (built)
            builder.layout->type = event_type_for(types, buffer_str(&builder.signature));
        if (!builder.layout->type) {
            free(builder.layout);
            builder.layout = NULL;
        }
    }
    free(safe.items);
    free(builder.signature.items);
    return builder.layout;
}
