/* EXTRACT_ARG(arg_set_id, key), as Perfetto has it. */
#include "storage/sqlite.h"
#include "tpimport.h"

enum { KEY_ARGUMENT = 1 };

static void finalize(void *statement) {
    sqlite3_finalize(statement);
}

static void report(sqlite3_context *context, sqlite3 *db) {
    sqlite3_result_error(context, sqlite3_errmsg(db), -1);
    sqlite3_result_error_code(context, sqlite3_errcode(db));
}

/*
 * The look-up is kept with the key, which is nearly always a constant. So it is prepared once for
 * a query and ends with it, and the connection is never left with a statement that stops it closing.
 */
static void extract_arg(sqlite3_context *context, int count, sqlite3_value **arguments) {
    (void)count;
    if (sqlite3_value_type(arguments[0]) == SQLITE_NULL)
        return;
    if (sqlite3_value_type(arguments[0]) != SQLITE_INTEGER ||
        sqlite3_value_type(arguments[KEY_ARGUMENT]) != SQLITE_TEXT) {
        sqlite3_result_error(context, "EXTRACT_ARG takes an integer arg_set_id and a text key", -1);
        return;
    }
    sqlite3 *db = sqlite3_context_db_handle(context);
    sqlite3_stmt *kept = sqlite3_get_auxdata(context, KEY_ARGUMENT), *lookup = kept;
    if (!kept && (sqlite3_prepare_v2(db,
                                     "SELECT coalesce(int_value, string_value) FROM args "
                                     "WHERE arg_set_id = ? AND key = ?",
                                     -1, &lookup, NULL) != SQLITE_OK ||
                  sqlite3_bind_value(lookup, 2, arguments[KEY_ARGUMENT]) != SQLITE_OK)) {
        report(context, db);
        sqlite3_finalize(lookup);
        return;
    }
    sqlite3_bind_int64(lookup, 1, sqlite3_value_int64(arguments[0]));
    int result = sqlite3_step(lookup);
    if (result == SQLITE_ROW)
        sqlite3_result_value(context, sqlite3_column_value(lookup, 0));
    else if (result != SQLITE_DONE)
        report(context, db);
    sqlite3_reset(lookup);
    if (!kept)
        sqlite3_set_auxdata(context, KEY_ARGUMENT, lookup, finalize);
}

int tpimport_add_functions(sqlite3 *db) {
    return sqlite3_create_function(db, "EXTRACT_ARG", 2, SQLITE_UTF8 | SQLITE_INNOCUOUS, NULL,
                                   extract_arg, NULL, NULL);
}
