/* `tpimport dump`: the events as ftrace text, which Perfetto and tpimport both read. */
#include "cli/display.h"
#include "cli/dump_payload.h"
#include "cli/input.h"
#include "cli/table.h"
#include "util/map.h"

enum { MOST_CACHED = 128 * 1024 };
enum { EVENT_TS, EVENT_NAME, EVENT_CPU, EVENT_UTID, EVENT_ARG_SET, EVENT_CONTEXT };

static const struct section HEADER = {"dump_header", NULL, 0, false};
static const struct section LOSSES = {"dump_losses", NULL, 0, false};

/* Text that is printed again and again. */
struct cached {
    char *line, *stack;
    size_t line_size, stack_size;
};

struct dump {
    struct input input;
    struct status status;
    sqlite3_stmt *events, *thread, *args;
    struct map tasks, payloads;
    struct table losses;
    size_t next_loss;
};

static void clear_cache(struct map *cache) {
    MAP_FOR_EACH (struct cached, cached, cache) {
        free(cached->line);
        free(cached->stack);
    }
    map_clear(cache);
}

static struct cached *cache_entry(struct dump *dump, struct map *cache, struct str key) {
    if (map_count(cache) == MOST_CACHED)
        clear_cache(cache);
    return checked(map_get(&dump->status, cache, key, sizeof(struct cached)));
}

/* An event with no CPU has no ftrace form, so it gets perf script's. */
static const struct cached *task_columns(struct dump *dump, bool has_cpu) {
    bool is_known = sqlite3_column_type(dump->events, EVENT_UTID) != SQLITE_NULL;
    int64_t key[] = {is_known ? sqlite3_column_int64(dump->events, EVENT_UTID) : -1, has_cpu};
    struct cached *task = cache_entry(dump, &dump->tasks, BYTES_OF(key));
    if (task->line)
        return task;
    sqlite3_bind_int64(dump->thread, 1, key[0]);
    is_known = sqlite3_step(dump->thread) == SQLITE_ROW;
    struct str name = is_known ? column_str(dump->thread, 0) : STR("<unknown>");
    int tid = sqlite3_column_int(dump->thread, 1), pid = sqlite3_column_int(dump->thread, 2);
    FILE *out = checked(open_memstream(&task->line, &task->line_size));
    fprintf(out, "%*s", MAX(1, 17 - escaped_width(name)), "");
    print_escaped(out, name);
    if (!has_cpu)
        fprintf(out, pid ? " %2$d/%1$d" : " %d", tid, pid);
    else
        fprintf(out, pid ? "-%-7d (%7d)" : "-%-7d (-------)", tid, pid);
    fclose(out);
    sqlite3_reset(dump->thread);
    return task;
}

static void print_frames(FILE *out, struct str frames) {
    while (frames.length) {
        const char *separator = memrchr(frames.at, ';', frames.length);
        const char *start = separator ? separator + 1 : frames.at;
        fputs(" => ", out);
        print_escaped(out, str_between(start, str_end(frames)));
        frames.length = separator ? (size_t)(separator - frames.at) : 0;
    }
}

static void render_payload(struct dump *dump, struct str name, struct cached *payload) {
    struct printed_fields fields = {.count = 0};
    sqlite3_value *copies[2 * MAX_FIELDS];
    int copied = 0;
    sqlite3_bind_value(dump->args, 1, sqlite3_column_value(dump->events, EVENT_ARG_SET));
    while (fields.count < MAX_FIELDS && sqlite3_step(dump->args) == SQLITE_ROW) {
        sqlite3_value *key = copies[copied++] =
            checked(sqlite3_value_dup(sqlite3_column_value(dump->args, 0)));
        sqlite3_value *value = copies[copied++] =
            checked(sqlite3_value_dup(sqlite3_column_value(dump->args, 1)));
        fields.items[fields.count++] = (struct printed_field){
            value_str(key),
            sqlite3_value_type(value) == SQLITE_INTEGER ? int_value(sqlite3_value_int64(value))
                                                        : text_value(value_str(value)),
            false};
    }
    sqlite3_reset(dump->args);
    FILE *out = checked(open_memstream(&payload->line, &payload->line_size));
    struct str frames = take_frames(name, &fields);
    print_payload(out, name, &fields);
    /* A callchain becomes an event of its own, as the kernel's stack trace is. */
    if (frames.length && !is_stack_event(name)) {
        fputc('\n', out);
        fclose(out);
        out = checked(open_memstream(&payload->stack, &payload->stack_size));
        fputs("kernel_stack:", out);
    }
    print_frames(out, frames);
    fputc('\n', out);
    fclose(out);
    while (copied)
        sqlite3_value_free(copies[--copied]);
}

static void print_losses_before(struct dump *dump, int64_t ts) {
    for (; dump->next_loss < dump->losses.rows &&
           table_int(&dump->losses, dump->next_loss, "before_ts") <= ts;
         dump->next_loss++) {
        print_escaped(stdout, table_text(&dump->losses, dump->next_loss, "line"));
        putchar('\n');
    }
}

static void print_event(struct dump *dump) {
    sqlite3_stmt *event = dump->events;
    bool has_cpu = sqlite3_column_type(event, EVENT_CPU) != SQLITE_NULL;
    const struct cached *task = task_columns(dump, has_cpu);
    struct str name = column_str(event, EVENT_NAME), context = column_str(event, EVENT_CONTEXT);
    uint64_t key[] = {(uint64_t)sqlite3_column_int64(event, EVENT_ARG_SET), hash_bytes(name)};
    struct cached *payload = cache_entry(dump, &dump->payloads, BYTES_OF(key));
    if (!payload->line)
        render_payload(dump, name, payload);

    int64_t ts = sqlite3_column_int64(event, EVENT_TS);
    const char *flags = !context.length      ? "    "
                        : *context.at == 'h' ? "..h."
                        : *context.at == 's' ? "..s."
                                             : "....";
    char columns[80];
    if (has_cpu)
        sqlite3_snprintf(sizeof columns, columns,
                         " [%03d] %s %s: ", sqlite3_column_int(event, EVENT_CPU), flags,
                         show_timestamp(ts, 9).text);
    else
        sqlite3_snprintf(sizeof columns, columns, " %s: ", show_timestamp(ts, 9).text);
    print_losses_before(dump, ts);
    const char *texts[] = {payload->line, payload->stack};
    for (size_t i = 0; i < COUNT_OF(texts) && texts[i]; i++) {
        fputs(task->line, stdout);
        fputs(columns, stdout);
        fputs(texts[i], stdout);
    }
}

static bool prepare(struct dump *dump, const char *name, sqlite3_stmt **statement) {
    struct str sql = report_query(name);
    return sqlite3_prepare_v2(dump->input.db, sql.at, (int)sql.length, statement, NULL) ==
           SQLITE_OK;
}

static int print_all(struct dump *dump) {
    struct table header = {0};
    bool is_ready = table_load(&header, dump->input.db, &HEADER, 0) == SQLITE_OK &&
                    table_load(&dump->losses, dump->input.db, &LOSSES, 0) == SQLITE_OK &&
                    prepare(dump, "dump_events", &dump->events) &&
                    prepare(dump, "dump_thread", &dump->thread) &&
                    prepare(dump, "dump_args", &dump->args);
    for (size_t row = 0; is_ready && row < header.rows; row++) {
        if (table_int(&header, row, "is_warning"))
            print_warning("%s: %s", dump->input.name, table_text(&header, row, "line").at);
        fputs("# ", stdout);
        print_escaped(stdout, table_text(&header, row, "line"));
        putchar('\n');
    }
    table_release(&header);
    if (!is_ready)
        return input_complain(&dump->input);
    sqlite3_bind_int64(dump->events, 1, dump->input.from);
    sqlite3_bind_int64(dump->events, 2, dump->input.to);
    int result;
    while ((result = sqlite3_step(dump->events)) == SQLITE_ROW && !ferror(stdout))
        print_event(dump);
    print_losses_before(dump, INT64_MAX);
    return result == SQLITE_DONE || ferror(stdout) ? EXIT_DONE : input_complain(&dump->input);
}

int run_dump(const struct arguments *arguments) {
    struct dump dump = {0};
    int status = input_open(&dump.input, arguments, arguments->operands[0]);
    if (status == EXIT_DONE) {
        input_limit_work(&dump.input);
        status = input_apply_window(&dump.input);
    }
    if (status == EXIT_DONE)
        status = print_all(&dump);
    sqlite3_finalize(dump.events);
    sqlite3_finalize(dump.thread);
    sqlite3_finalize(dump.args);
    table_release(&dump.losses);
    clear_cache(&dump.tasks);
    clear_cache(&dump.payloads);
    input_close(&dump.input);
    return status;
}
