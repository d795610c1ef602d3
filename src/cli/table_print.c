/* Tables as aligned text, CSV and JSON. A column's name says what its numbers measure. */
#include "cli/display.h"
#include "cli/table.h"

enum { WIDEST_TEXT = 64 };

static sqlite3_value *cell_at(const struct table *table, size_t row, int column) {
    return table->cells.items[row * (size_t)table->columns + (size_t)column];
}

static struct shown show_number(struct str name, sqlite3_value *value) {
    static const char *const IDS[] = {"tid", "pid", "cpu", "ino", "priority", "nr", NULL};
    int64_t number = sqlite3_value_int64(value);
    struct shown shown;
    if (str_ends(name, STR("_dur")) || str_ends(name, STR("_wait")) ||
        str_ends(name, STR("latency")))
        return show_duration(number);
    if (str_ends(name, STR("ts")) && (name.length == 2 || str_ends(name, STR("_ts"))))
        return show_timestamp(number, 6);
    if (str_ends(name, STR("bytes")))
        return show_size(number);
    if (str_equal(name, STR("share")) || str_equal(name, STR("busy")))
        return show_share(sqlite3_value_double(value));
    if (sqlite3_value_type(value) == SQLITE_FLOAT)
        snprintf(shown.text, sizeof shown.text, "%.1f", sqlite3_value_double(value));
    else if (str_starts_any(name, IDS))
        snprintf(shown.text, sizeof shown.text, "%lld", (long long)number);
    else
        return show_count(number);
    return shown;
}

static bool repeats_keys(const struct table *table, size_t row, int column) {
    if (!table->section->is_grouped || !row || column >= table->section->key_columns)
        return false;
    for (int i = 0; i <= column; i++)
        if (!str_equal(value_str(cell_at(table, row, i)), value_str(cell_at(table, row - 1, i))))
            return false;
    return true;
}

static bool is_number(sqlite3_value *value) {
    return sqlite3_value_type(value) == SQLITE_INTEGER || sqlite3_value_type(value) == SQLITE_FLOAT;
}

static struct str cell_text(const struct table *table, size_t row, int column,
                            struct shown *shown) {
    sqlite3_value *value = cell_at(table, row, column);
    if (repeats_keys(table, row, column))
        return STR("");
    if (sqlite3_value_type(value) == SQLITE_NULL)
        return column ? STR("-") : STR("(unknown)");
    if (!is_number(value))
        return value_str(value);
    *shown = show_number(str_of(table->names[column]), value);
    return str_of(shown->text);
}

static struct str heading_of(const char *name) {
    struct str heading = str_of(name);
    heading.length -= str_ends(heading, STR("_dur")) ? strlen("_dur") : 0;
    return heading;
}

struct column_layout {
    int width; /* 0 for a column that is left out. */
    bool is_right_aligned;
};

/* Spaces are owed until text follows them, so that no line ends in any. */
static void print_aligned(FILE *out, struct str text, struct column_layout layout, int *owed) {
    bool is_long = escaped_width(text) > WIDEST_TEXT;
    if (is_long)
        text = escaped_tail(text, WIDEST_TEXT - 3);
    int padding = layout.width - escaped_width(text) - (is_long ? 3 : 0);
    *owed += 2 + (layout.is_right_aligned ? padding : 0);
    if (text.length) {
        fprintf(out, "%*s%s", *owed, "", is_long ? "..." : "");
        print_escaped(out, text);
        *owed = 0;
    }
    *owed += layout.is_right_aligned ? 0 : padding;
}

static struct column_layout lay_out(const struct table *table, int column) {
    struct column_layout layout = {(int)heading_of(table->names[column]).length, false};
    bool has_values = column == 0;
    for (size_t row = 0; row < table->rows; row++) {
        struct shown shown;
        sqlite3_value *value = cell_at(table, row, column);
        int width = escaped_width(cell_text(table, row, column, &shown));
        layout.width = MAX(layout.width, MIN(WIDEST_TEXT, width));
        layout.is_right_aligned |= is_number(value);
        has_values |= is_number(value) || value_str(value).length;
    }
    return has_values && !table->is_hidden[column] ? layout : (struct column_layout){0};
}

void table_print_text(const struct table *table, FILE *out) {
    struct column_layout layouts[MOST_COLUMNS];
    for (int column = 0; column < table->columns; column++)
        layouts[column] = lay_out(table, column);
    fprintf(out, "\n%s\n", table->section->title);
    for (size_t line = 0; line <= table->rows; line++) {
        int owed = 0;
        for (int column = 0; column < table->columns; column++) {
            struct shown shown;
            if (layouts[column].width)
                print_aligned(out,
                              line ? cell_text(table, line - 1, column, &shown)
                                   : heading_of(table->names[column]),
                              layouts[column], &owed);
        }
        fputc('\n', out);
    }
}

void print_quoted(FILE *out, const char *prefix, struct str text, bool escapes_controls) {
    fputc('"', out);
    fputs(prefix, out);
    while (text.length) {
        size_t before = text.length;
        struct str part = str_take_until(&text, '"');
        if (escapes_controls)
            print_escaped(out, part);
        else
            fwrite(part.at, 1, part.length, out);
        fputs(part.length < before ? "\"\"" : "", out);
    }
    fputc('"', out);
}

/* A spreadsheet runs text that starts like a formula, quoted or not, unless an apostrophe leads. */
static void print_csv_cell(FILE *out, sqlite3_value *value) {
    bool bare = is_number(value);
    struct str text = value_str(value), start = str_trim_start(text);
    if (bare)
        fputs(text.at, out);
    else if (text.at)
        print_quoted(out, start.length && strchr("=+-@", *start.at) ? "'" : "", text, true);
}

void tables_print_csv(const struct table *tables, size_t count, FILE *out) {
    for (const struct table *table = tables; table < tables + count; table++) {
        fputs(table > tables ? "\n" : "", out);
        for (size_t line = 0; line <= table->rows; line++) {
            fputs(line ? table->section->name : "section", out);
            for (int column = 0; column < table->columns; column++) {
                if (table->is_hidden[column])
                    continue;
                fputc(',', out);
                if (line)
                    print_csv_cell(out, cell_at(table, line - 1, column));
                else
                    fputs(table->names[column], out);
            }
            fputc('\n', out);
        }
    }
}

/* SQLite escapes what JSON requires. We add < for scripts, and what a terminal would act on. */
static void print_json_value(FILE *out, sqlite3_stmt *quote, sqlite3_value *value) {
    sqlite3_bind_value(quote, 1, value);
    if (sqlite3_step(quote) == SQLITE_ROW)
        print_escaped(out, column_str(quote, 0));
    else
        fputs("null", out);
    sqlite3_reset(quote);
}

void tables_print_json(const struct table *tables, size_t count, sqlite3 *db, FILE *out) {
    sqlite3_stmt *quote;
    sqlite3_prepare_v2(
        db, "SELECT replace(replace(json_quote(?), '<', '\\u003c'), char(127), '\\u007f')", -1,
        &quote, NULL);
    fputc('{', out);
    for (const struct table *table = tables; table < tables + count; table++) {
        fprintf(out, "%s\n\"%s\": [", table > tables ? "," : "", table->section->name);
        for (size_t row = 0; row < table->rows; row++) {
            const char *separator = row ? ",\n  {" : "\n  {";
            for (int column = 0; column < table->columns; column++) {
                if (table->is_hidden[column])
                    continue;
                fprintf(out, "%s\"%s\": ", separator, table->names[column]);
                print_json_value(out, quote, cell_at(table, row, column));
                separator = ", ";
            }
            fputc('}', out);
        }
        fputc(']', out);
    }
    fputs("\n}\n", out);
    sqlite3_finalize(quote);
}
