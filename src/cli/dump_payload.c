#include "cli/dump_payload.h"

#include "cli/display.h"
#include "events/event_types.h"
#include "importers/text/patterns.h"

static struct printed_field *field_named(struct printed_fields *fields, struct str name) {
    for (int i = 0; i < fields->count; i++)
        if (str_equal(fields->items[i].name, name))
            return &fields->items[i];
    return NULL;
}

static bool fits(const struct pattern *pattern, struct printed_fields *fields) {
    for (const struct step *step = pattern->steps; step->kind; step++) {
        const struct printed_field *field = field_named(fields, step->field);
        if (!field || (field->value.kind != VALUE_INT && !strchr("cswy", step->kind)))
            return false;
    }
    return true;
}

static void print_flags(FILE *out, int64_t flags) {
    const char *separator = "";
    for (int bit = 0; CONTENTION_FLAG_NAMES[bit]; bit++)
        if (flags >> bit & 1) {
            fprintf(out, "%s%s", separator, CONTENTION_FLAG_NAMES[bit]);
            separator = "|";
        }
}

static void print_number(FILE *out, char kind, struct str name, int64_t number) {
    unsigned long long bits = (unsigned long long)number;
    if (kind == 'x')
        fprintf(out, "%llx", bits);
    else if (kind == 'D' || kind == 'E')
        fprintf(out, "%u%c%u", major(bits), kind == 'D' ? ',' : ':', minor(bits));
    else if (field_role_of(name) == ROLE_DEVICE)
        fprintf(out, "%u", major(bits) << KERNEL_MINOR_BITS | minor(bits));
    else if (kind == 'I')
        fprintf(out, "%s,%llu,%llu", IOPRIO_CLASS_NAMES[bits >> IOPRIO_CLASS_SHIFT & 3],
                bits % (1 << IOPRIO_CLASS_SHIFT) >> IOPRIO_HINT_SHIFT,
                bits % (1 << IOPRIO_HINT_SHIFT));
    else if (kind == 'F')
        print_flags(out, number);
    else if (kind == 'L')
        fprintf(out, "%s%s", bits & LOCKDEP_TRY ? "try " : "", bits & LOCKDEP_READ ? "read " : "");
    else if (field_role_of(name) == ROLE_CODE_ADDRESS)
        fprintf(out, "0x%llx", bits);
    else
        fprintf(out, kind == 't' ? "%03lld" : "%lld",
                (long long)(kind == 'p' ? bits << TEXT_PAGE_SHIFT : bits));
}

static void print_field(FILE *out, char kind, struct printed_field *field) {
    struct str text = value_bytes(&field->value);
    field->is_used = true;
    if (field->value.kind == VALUE_INT)
        print_number(out, kind, field->name, field->value.number);
    else if (str_equal(field->name, STR("prev_state")) && text.length == 2 && text.at[1] == 'K')
        fprintf(out, "%c|K", is_identifier_char(*text.at) ? *text.at : '?');
    else
        print_escaped(out, text);
}

/* Returns whether more fields can follow, which they cannot after free text. */
static bool print_by_pattern(FILE *out, const struct pattern *pattern,
                             struct printed_fields *fields) {
    const struct step *step = pattern->steps;
    for (; fwrite(step->text.at, 1, step->text.length, out), step->kind; step++)
        print_field(out, step->kind, field_named(fields, step->field));
    return step->text.length || step[-1].kind != 's';
}

static void supply(struct printed_fields *fields, struct str name, struct value value) {
    if (!field_named(fields, name))
        fields->items[fields->count++] = (struct printed_field){name, value, false};
}

static void prepare(struct str event, struct printed_fields *fields) {
    struct printed_field *function = field_named(fields, STR("function"));
    if (function && str_equal(event, STR("sched_blocked_reason")))
        function->is_used = true;
    /* Each CPU's first compact switch does not say who was running. */
    if (str_equal(event, STR("sched_switch")) && field_named(fields, STR("next_pid"))) {
        supply(fields, STR("prev_comm"), text_value(STR("<...>")));
        supply(fields, STR("prev_pid"), int_value(-1));
        supply(fields, STR("prev_prio"), int_value(-2));
    }
}

bool is_stack_event(struct str event) {
    return str_equal(event, STR("kernel_stack")) || str_equal(event, STR("user_stack"));
}

struct str take_frames(struct str event, struct printed_fields *fields) {
    struct printed_field *frames =
        field_named(fields, is_stack_event(event) ? STR("caller") : STR("callchain"));
    if (!frames || frames->value.kind != VALUE_TEXT)
        return (struct str){0};
    frames->is_used = true;
    return value_bytes(&frames->value);
}

void print_payload(FILE *out, struct str event, struct printed_fields *fields) {
    prepare(event, fields);
    if (str_equal(event, STR("print")))
        event = STR("tracing_mark_write");
    print_escaped(out, event);
    fputs(":", out);

    struct pattern patterns[MOST_PATTERNS];
    int count = patterns_for(event, patterns), index = 0;
    while (index < count && !fits(&patterns[index], fields))
        index++;
    if (index < count && (fputc(' ', out), !print_by_pattern(out, &patterns[index], fields)))
        return;
    for (struct printed_field *field = fields->items; field < fields->items + fields->count;
         field++) {
        if (field->is_used)
            continue;
        fputc(' ', out);
        if (!str_equal(field->name, STR("payload"))) {
            print_escaped(out, field->name);
            fputc('=', out);
        }
        print_field(out, 'd', field);
    }
}
