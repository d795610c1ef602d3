/* `tpimport query`: runs SQL, and prints Perfetto's CSV. */
#include <unistd.h>

#include "cli/input.h"
#include "cli/table.h"
#include "input/lines.h"

static void print_cell(sqlite3_stmt *statement, int column, bool for_terminal) {
    switch (sqlite3_column_type(statement, column)) {
    case SQLITE_NULL:
        fputs("\"[NULL]\"", stdout);
        break;
    case SQLITE_INTEGER:
        fputs((const char *)sqlite3_column_text(statement, column), stdout);
        break;
    case SQLITE_FLOAT:
        printf("%f", sqlite3_column_double(statement, column));
        break;
    case SQLITE_BLOB:
        fputs("\"<raw bytes>\"", stdout);
        break;
    default:
        print_quoted(stdout, "", column_str(statement, column), for_terminal);
    }
}

/* Results are set apart by a blank line. Returns SQLite's last code. */
static int print_result(sqlite3_stmt *statement, bool *is_first) {
    int columns = sqlite3_column_count(statement), result = sqlite3_step(statement);
    bool for_terminal = isatty(STDOUT_FILENO);
    if (!columns || (result != SQLITE_ROW && result != SQLITE_DONE))
        return result;
    fputs(*is_first ? "" : "\n", stdout);
    *is_first = false;
    for (int i = 0; i < columns; i++) {
        print_quoted(stdout, "", str_of(sqlite3_column_name(statement, i)), for_terminal);
        putchar(i + 1 < columns ? ',' : '\n');
    }
    for (; result == SQLITE_ROW && !ferror(stdout); result = sqlite3_step(statement))
        for (int i = 0; i < columns; i++) {
            print_cell(statement, i, for_terminal);
            putchar(i + 1 < columns ? ',' : '\n');
        }
    return result;
}

static int run_sql(const struct input *input, const char *sql) {
    for (bool is_first = true; *sql && !ferror(stdout);) {
        sqlite3_stmt *statement;
        if (sqlite3_prepare_v2(input->db, sql, -1, &statement, &sql) != SQLITE_OK)
            return input_complain(input);
        int result = statement ? print_result(statement, &is_first) : SQLITE_DONE;
        int status = result == SQLITE_DONE || ferror(stdout) ? EXIT_DONE : input_complain(input);
        sqlite3_finalize(statement);
        if (status != EXIT_DONE)
            return status;
    }
    return EXIT_DONE;
}

static int read_sql(const char *path, buffer *sql) {
    struct status status = {0};
    struct line_file file;
    if (line_file_open(&file, &status, strcmp(path, "-") ? path : "/dev/stdin"))
        while (stream_read(file.stream, sql, 1 << 16)) {
        }
    line_file_close(&file);
    return ARRAY_PUSH(&status, sql, '\0') && !failed(&status)
               ? EXIT_DONE
               : complain("%s", status_message(&status));
}

int run_query(const struct arguments *arguments) {
    buffer sql = {0};
    struct input input = {0};
    int status = arguments->sql_path ? read_sql(arguments->sql_path, &sql) : EXIT_DONE;
    if (status == EXIT_DONE)
        status = input_open(&input, arguments, arguments->operands[0]);
    if (status == EXIT_DONE && input.needs_window)
        status = complain_of_usage("%s is a database; in a query, select a time window by ts",
                                   input.name);
    if (status == EXIT_DONE)
        status = run_sql(&input, sql.items ? sql.items : arguments->operands[1]);
    input_close(&input);
    free(sql.items);
    return status;
}
