/* EXTRACT_ARG(arg_set_id, key), as Perfetto has it. */
#include <stdint.h>
#include <stdlib.h>

#include "storage/sqlite.h"
#include "tpimport.h"

enum { KEY_ARGUMENT = 1, REMEMBERED_SETS = 1024 };

#define KEY_ID "SELECT id FROM _name WHERE text = ?"
#define LOOKUP                                                                                     \
    "SELECT CASE WHEN typeof(value) = 'real' THEN (SELECT text FROM _stack WHERE id = value) "     \
    "ELSE value END FROM _arg WHERE arg_set_id = ? AND key = ?"

/* Events share arg sets, so most calls ask what an earlier one did. Set ids start at 1. */
struct lookup {
    sqlite3_stmt *statement;
    struct remembered {
        int64_t set_id, value;
    } integers[REMEMBERED_SETS];
};

static void release(void *lookup) {
    sqlite3_finalize(((struct lookup *)lookup)->statement);
    free(lookup);
}

static void report(sqlite3_context *context, sqlite3 *db) {
    sqlite3_result_error(context, sqlite3_errmsg(db), -1);
    sqlite3_result_error_code(context, sqlite3_errcode(db));
}

/* Returns a look-up with the key's id bound, or with NULL if there is no such key. */
static sqlite3_stmt *prepare_lookup(sqlite3_context *context, sqlite3 *db, sqlite3_value *key) {
    sqlite3_stmt *find_key = NULL, *lookup = NULL;
    int result = sqlite3_prepare_v2(db, KEY_ID, -1, &find_key, NULL);
    if (result == SQLITE_OK)
        result = sqlite3_prepare_v2(db, LOOKUP, -1, &lookup, NULL);
    if (result == SQLITE_OK)
        result = sqlite3_bind_value(find_key, 1, key);
    if (result == SQLITE_OK && (result = sqlite3_step(find_key)) == SQLITE_ROW)
        result = sqlite3_bind_int64(lookup, 2, sqlite3_column_int64(find_key, 0));
    if (result != SQLITE_OK && result != SQLITE_DONE) {
        report(context, db);
        sqlite3_finalize(lookup);
        lookup = NULL;
    }
    sqlite3_finalize(find_key);
    return lookup;
}

static void look_up(sqlite3_context *context, struct lookup *lookup, int64_t set_id) {
    struct remembered *known = &lookup->integers[(uint64_t)set_id % REMEMBERED_SETS];
    if (set_id && known->set_id == set_id) {
        sqlite3_result_int64(context, known->value);
        return;
    }
    sqlite3_stmt *statement = lookup->statement;
    sqlite3_bind_int64(statement, 1, set_id);
    int result = sqlite3_step(statement);
    if (result == SQLITE_ROW) {
        sqlite3_result_value(context, sqlite3_column_value(statement, 0));
        if (sqlite3_column_type(statement, 0) == SQLITE_INTEGER)
            *known = (struct remembered){set_id, sqlite3_column_int64(statement, 0)};
    } else if (result != SQLITE_DONE) {
        report(context, sqlite3_db_handle(statement));
    }
    sqlite3_reset(statement);
}

/*
 * The look-up is kept with the key, which is nearly always a constant. So it is prepared once for
 * a query and ends with it, and the connection is never left with a statement that stops it
 * closing.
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
    struct lookup *kept = sqlite3_get_auxdata(context, KEY_ARGUMENT);
    struct lookup *lookup = kept ? kept : calloc(1, sizeof *lookup);
    if (!lookup) {
        sqlite3_result_error_nomem(context);
        return;
    }
    if (!lookup->statement)
        lookup->statement =
            prepare_lookup(context, sqlite3_context_db_handle(context), arguments[KEY_ARGUMENT]);
    if (lookup->statement)
        look_up(context, lookup, sqlite3_value_int64(arguments[0]));
    if (!kept)
        sqlite3_set_auxdata(context, KEY_ARGUMENT, lookup, release);
}

int tpimport_add_functions(sqlite3 *db) {
    return sqlite3_create_function(db, "EXTRACT_ARG", 2, SQLITE_UTF8 | SQLITE_INNOCUOUS, NULL,
                                   extract_arg, NULL, NULL);
}
