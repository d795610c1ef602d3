/* The result of one of the queries in sql/reports.sql, and the ways to print it. */
#pragma once

#include "cli/cli.h"

enum { MOST_COLUMNS = 24 };

struct section {
    const char *name;  /* Of its query. */
    const char *title; /* NULL for a table that people get as sentences, or not at all. */
    int key_columns;   /* The first so many say what a row is about. */
    bool is_grouped;   /* A key is shown only where it changes. */
};

struct table {
    const struct section *section;
    int columns;
    char *names[MOST_COLUMNS];
    bool is_hidden[MOST_COLUMNS];
    ARRAY(sqlite3_value *) cells;
    size_t rows;
};

/* The text of a query of sql/reports.sql. */
struct str report_query(const char *name);
/* Runs the query with :top bound; 0 is for all rows. Returns the code from SQLite. */
int table_load(struct table *table, sqlite3 *db, const struct section *section, int64_t top);
void table_release(struct table *table);
/* NULL if there is no such row or column. */
sqlite3_value *table_cell(const struct table *table, size_t row, const char *column);
int64_t table_int(const struct table *table, size_t row, const char *column);
struct str table_text(const struct table *table, size_t row, const char *column);

/* Applies --section and --fields. Returns an exit status. */
int tables_select(struct table *tables, size_t *count, const struct arguments *arguments);

void table_print_text(const struct table *table, FILE *out);
void tables_print_csv(const struct table *tables, size_t count, FILE *out);
/* One object, with an array of rows for each table. It is safe inside a script element. */
void tables_print_json(const struct table *tables, size_t count, sqlite3 *db, FILE *out);

/* As CSV has it. */
void print_quoted(FILE *out, const char *prefix, struct str text, bool escapes_controls);

static inline struct str column_str(sqlite3_stmt *statement, int column) {
    const char *text = (const char *)sqlite3_column_text(statement, column);
    return (struct str){text, (size_t)sqlite3_column_bytes(statement, column)};
}

static inline struct str value_str(sqlite3_value *value) {
    const char *text = (const char *)sqlite3_value_text(value);
    return (struct str){text, (size_t)sqlite3_value_bytes(value)};
}
