/* `tpimport diff`: measures each input, and compares the measures in a database of its own. */
#include "cli/display.h"
#include "cli/input.h"
#include "cli/table.h"

enum { TEXT_ROWS = 8 };

static const struct section MEASURES = {"measures", NULL, 0, false};
static const struct section SECTIONS[] = {
    {"total", "All iowait", 1, false},
    {"operation", "Operations on files, from start to end", 1, false},
    {"thread", "iowait by thread", 1, false},
    {"file", "iowait by file", 1, false},
    {"function", "iowait by function", 1, false},
    {"disk", "iowait by disk", 1, false},
    {"request", "Requests by disk, from issue to completion", 1, false},
};
static const struct section CHANGES = {"changes", NULL, 0, false};
static const struct section SLOWER = {"slower", "Slower than the threshold allows", 2, false};

static int copy_measures(const struct table *measures, struct input *work, int side) {
    sqlite3_stmt *insert;
    if (sqlite3_prepare_v2(work->db, "INSERT INTO measure VALUES (?, ?, ?, ?, ?, ?, ?)", -1,
                           &insert, NULL))
        return input_complain(work);
    sqlite3_bind_int(insert, 1, side);
    int result = SQLITE_OK;
    for (size_t cell = 0; cell < measures->cells.count && result == SQLITE_OK; cell++) {
        int column = (int)(cell % (size_t)measures->columns);
        sqlite3_bind_value(insert, 2 + column, measures->cells.items[cell]);
        if (column + 1 == measures->columns) {
            sqlite3_step(insert);
            result = sqlite3_reset(insert);
        }
    }
    sqlite3_finalize(insert);
    return result == SQLITE_OK ? EXIT_DONE : input_complain(work);
}

static int measure(const struct arguments *arguments, struct input *work, int side) {
    struct input input;
    struct table measures = {0};
    int status = input_open(&input, arguments, arguments->operands[side]);
    if (status == EXIT_DONE) {
        input_limit_work(&input);
        status = input_apply_window(&input);
    }
    if (status == EXIT_DONE && table_load(&measures, input.db, &MEASURES, 0) != SQLITE_OK) {
        status = input_complain(&input);
        if (str_starts(str_of(sqlite3_errmsg(input.db)), STR("no such ")))
            complain("import the trace again to compare it");
    }
    if (status == EXIT_DONE)
        status = copy_measures(&measures, work, side);
    table_release(&measures);
    input_close(&input);
    return status;
}

static int execute(struct input *work, const char *format, ...) {
    va_list values;
    va_start(values, format);
    char *sql = checked(sqlite3_vmprintf(format, values));
    va_end(values);
    int result = sqlite3_exec(work->db, sql, NULL, NULL, NULL);
    sqlite3_free(sql);
    return result == SQLITE_OK ? EXIT_DONE : input_complain(work);
}

static int compare(const struct arguments *arguments, struct input *work, struct table *tables,
                   size_t *count) {
    int64_t top = arguments->top >= 0              ? arguments->top
                  : arguments->style == STYLE_TEXT ? TEXT_ROWS
                                                   : 0;
    for (; *count < COUNT_OF(SECTIONS); ++*count) {
        if (execute(work, "UPDATE setting SET aspect = %Q", SECTIONS[*count].name) != EXIT_DONE ||
            table_load(&tables[*count], work->db, &CHANGES, top) != SQLITE_OK)
            return input_complain(work);
        tables[*count].section = &SECTIONS[*count];
    }
    if (arguments->threshold_dur < 0 && arguments->threshold_percent < 0)
        return EXIT_DONE;
    if (execute(work, "UPDATE setting SET rise_dur = %lld, rise_percent = %lld",
                (long long)MAX(0, arguments->threshold_dur),
                (long long)MAX(0, arguments->threshold_percent)) != EXIT_DONE ||
        table_load(&tables[(*count)++], work->db, &SLOWER, 0) != SQLITE_OK)
        return input_complain(work);
    return EXIT_DONE;
}

static void print(const struct arguments *arguments, sqlite3 *db, const struct table *tables,
                  size_t count) {
    if (arguments->style == STYLE_CSV) {
        tables_print_csv(tables, count, stdout);
    } else if (arguments->style == STYLE_JSON) {
        tables_print_json(tables, count, db, stdout);
    } else {
        for (int side = 0; side < 2; side++) {
            fputs(side ? "new: " : "old: ", stdout);
            print_escaped(stdout, str_of(arguments->operands[side]));
            putchar('\n');
        }
        for (const struct table *table = tables; table < tables + count; table++)
            if (table->rows)
                table_print_text(table, stdout);
    }
}

int run_diff(const struct arguments *arguments) {
    struct input work = {.name = "the comparison"};
    struct table tables[COUNT_OF(SECTIONS) + 1];
    size_t count = 0;
    struct str schema = report_query("comparison");
    int status = sqlite3_open(":memory:", &work.db)
                     ? input_complain(&work)
                     : execute(&work, "%.*s", (int)schema.length, schema.at);
    for (int side = 0; side < 2 && status == EXIT_DONE; side++)
        status = measure(arguments, &work, side);
    if (status == EXIT_DONE)
        status = compare(arguments, &work, tables, &count);
    bool is_slower = count > COUNT_OF(SECTIONS) && tables[count - 1].rows;
    if (status == EXIT_DONE)
        status = tables_select(tables, &count, arguments);
    if (status == EXIT_DONE)
        print(arguments, work.db, tables, count);
    for (size_t i = 0; i < count; i++)
        table_release(&tables[i]);
    input_close(&work);
    return status == EXIT_DONE && is_slower ? EXIT_SLOWER : status;
}
