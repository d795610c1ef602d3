#include "cli/table.h"

#include "cli/texts.h"

struct str report_query(const char *name) {
    char *heading = format_text("\n-- query: %s\n", name);
    const char *start = strstr(SQL_REPORTS, heading) + strlen(heading);
    const char *end = strstr(start, "\n-- query: ");
    sqlite3_free(heading);
    return end ? str_between(start, end) : str_of(start);
}

static void add_row(struct table *table, sqlite3_stmt *statement) {
    struct status status = {0};
    for (int i = 0; i < table->columns; i++)
        if (!ARRAY_PUSH(&status, &table->cells,
                        checked(sqlite3_value_dup(sqlite3_column_value(statement, i)))))
            checked(NULL);
    table->rows++;
}

int table_load(struct table *table, sqlite3 *db, const struct section *section, int64_t top) {
    *table = (struct table){.section = section};
    struct str sql = report_query(section->name);
    sqlite3_stmt *statement;
    int result = sqlite3_prepare_v2(db, sql.at, (int)sql.length, &statement, NULL);
    if (result != SQLITE_OK)
        return result;
    sqlite3_bind_int64(statement, sqlite3_bind_parameter_index(statement, ":top"),
                       top ? top : INT32_MAX);
    table->columns = MIN(sqlite3_column_count(statement), MOST_COLUMNS);
    for (int i = 0; i < table->columns; i++)
        table->names[i] = format_text("%s", sqlite3_column_name(statement, i));
    while (sqlite3_step(statement) == SQLITE_ROW)
        add_row(table, statement);
    return sqlite3_finalize(statement);
}

void table_release(struct table *table) {
    for (int i = 0; i < table->columns; i++)
        sqlite3_free(table->names[i]);
    ARRAY_FOR_EACH (cell, &table->cells)
        sqlite3_value_free(*cell);
    free(table->cells.items);
    *table = (struct table){0};
}

static int column_index(const struct table *table, struct str name) {
    for (int i = 0; i < table->columns; i++)
        if (str_equal(name, str_of(table->names[i])))
            return i;
    return -1;
}

sqlite3_value *table_cell(const struct table *table, size_t row, const char *column) {
    int index = column_index(table, str_of(column));
    return index < 0 || row >= table->rows
               ? NULL
               : table->cells.items[row * (size_t)table->columns + (size_t)index];
}

int64_t table_int(const struct table *table, size_t row, const char *column) {
    sqlite3_value *cell = table_cell(table, row, column);
    return cell ? sqlite3_value_int64(cell) : 0;
}

struct str table_text(const struct table *table, size_t row, const char *column) {
    sqlite3_value *cell = table_cell(table, row, column);
    return cell ? value_str(cell) : (struct str){0};
}

static int reject(const char *what, struct str name, sqlite3_str *choices) {
    char *list = sqlite3_str_finish(choices);
    complain_of_usage("no %s is named %.*s; there are:%s", what, (int)name.length, name.at,
                      list ? list : "");
    sqlite3_free(list);
    return EXIT_USAGE;
}

static int select_section(struct table *tables, size_t *count, const char *name) {
    sqlite3_str *choices = sqlite3_str_new(NULL);
    size_t found = *count;
    for (size_t i = 0; i < *count; i++) {
        sqlite3_str_appendf(choices, " %s", tables[i].section->name);
        if (!strcmp(tables[i].section->name, name))
            found = i;
    }
    if (found == *count)
        return reject("section", str_of(name), choices);
    sqlite3_free(sqlite3_str_finish(choices));
    for (size_t i = 0; i < *count; i++)
        if (i != found)
            table_release(&tables[i]);
    tables[0] = tables[found];
    *count = 1;
    return EXIT_DONE;
}

static int show_field(struct table *tables, size_t count, struct str name) {
    sqlite3_str *choices = sqlite3_str_new(NULL);
    bool found = false;
    for (struct table *table = tables; table < tables + count; table++) {
        int index = column_index(table, name);
        if (index >= 0)
            table->is_hidden[index] = false;
        found |= index >= 0;
        for (int i = table->section->key_columns; table->section->title && i < table->columns;
             i++) {
            const struct table *first = tables;
            while (column_index(first, str_of(table->names[i])) < 0 || !first->section->title)
                first++;
            if (first == table)
                sqlite3_str_appendf(choices, " %s", table->names[i]);
        }
    }
    if (!found)
        return reject("column", name, choices);
    sqlite3_free(sqlite3_str_finish(choices));
    return EXIT_DONE;
}

int tables_select(struct table *tables, size_t *count, const struct arguments *arguments) {
    int status = arguments->section ? select_section(tables, count, arguments->section) : EXIT_DONE;
    for (struct table *table = tables; arguments->fields && table < tables + *count; table++)
        for (int i = table->section->key_columns; table->section->title && i < table->columns; i++)
            table->is_hidden[i] = true;
    for (struct str rest = str_of(arguments->fields); rest.length && status == EXIT_DONE;)
        status = show_field(tables, *count, str_take_until(&rest, ','));
    return status;
}
