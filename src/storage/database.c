#include "storage/database.h"

#include <errno.h>

#include "storage/sqlite.h"

#define TEXT_OF(number) #number
#define TEXT_OF_MACRO(macro) TEXT_OF(macro)
#define SET_APPLICATION "PRAGMA main.application_id = " TEXT_OF_MACRO(TPIMPORT_APPLICATION_ID)
#define SET_VERSION "PRAGMA main.user_version = " TEXT_OF_MACRO(TPIMPORT_FORMAT_VERSION)
#define MARK_AS_OURS SET_APPLICATION ";" SET_VERSION

bool database_fail(struct database *database) {
    int code = sqlite3_errcode(database->db), cause = sqlite3_system_errno(database->db);
    const char *name = database->file.path ? database->file.path : "the database";
    if (code == SQLITE_NOMEM)
        return fail_memory(database->status);
    if (code == SQLITE_INTERRUPT) {
        status_cancel(database->status);
        return false;
    }
    if (code == SQLITE_IOERR && cause) {
        errno = cause;
        return fail_errno(database->status, "write", name);
    }
    const char *message = sqlite3_errmsg(database->db);
    return fail(database->status, strstr(message, "already exists") ? TPIMPORT_EXISTS : TPIMPORT_IO,
                "cannot write %.700s: %s", name, message);
}

bool database_run(struct database *database, const char *sql) {
    return !failed(database->status) &&
           (sqlite3_exec(database->db, sql, NULL, NULL, NULL) == SQLITE_OK ||
            database_fail(database));
}

static bool begin_file(struct database *database, const struct stat *input, bool is_large) {
    if (!output_file_create(&database->file, input))
        return false;
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX | SQLITE_OPEN_PRIVATECACHE;
    if (sqlite3_open_v2(database->file.temp_path, &database->db, flags, NULL) != SQLITE_OK)
        return database_fail(database);
    /* Nobody sees the file before it is renamed, so it needs no journal, and one sync. */
    return database_run(database, is_large ? "PRAGMA page_size = 65536" : "") &&
           database_run(database, "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;"
                                  "PRAGMA cache_size = -4096; PRAGMA secure_delete = OFF;"
                                  "BEGIN;" MARK_AS_OURS);
}

static int note_row(void *found, int count, char **values, char **names) {
    (void)count;
    (void)values;
    (void)names;
    *(bool *)found = true;
    return 0;
}

/* A database that is in use keeps its owner's application_id and user_version. */
static bool begin_savepoint(struct database *database) {
    bool in_use = false;
    database->owns_transaction = sqlite3_get_autocommit(database->db);
    database->in_savepoint = database_run(database, "SAVEPOINT tpimport");
    if (database->in_savepoint &&
        sqlite3_exec(database->db,
                     "SELECT 1 FROM main.sqlite_schema UNION ALL "
                     "SELECT 1 FROM pragma_application_id, pragma_user_version "
                     "WHERE application_id OR user_version LIMIT 1",
                     note_row, &in_use, NULL) != SQLITE_OK)
        return database_fail(database);
    return database_run(database, in_use ? "" : MARK_AS_OURS);
}

bool database_begin(struct database *database, const struct stat *input, bool is_large) {
    return database->file.path ? begin_file(database, input, is_large) : begin_savepoint(database);
}

static void close_file(struct database *database) {
    sqlite3_close_v2(database->db);
    database->db = NULL;
}

bool database_commit(struct database *database) {
    if (!database_run(database, database->file.path ? "COMMIT" : "RELEASE tpimport"))
        return false;
    database->in_savepoint = false;
    if (database->file.path)
        close_file(database);
    return database->is_committed = !database->file.path || output_file_publish(&database->file);
}

void database_release(struct database *database) {
    /* An error such as a full disk may have rolled back already. */
    if (database->in_savepoint && !sqlite3_get_autocommit(database->db))
        sqlite3_exec(database->db,
                     database->owns_transaction ? "ROLLBACK"
                                                : "ROLLBACK TO tpimport; RELEASE tpimport",
                     NULL, NULL, NULL);
    database->in_savepoint = false;
    if (database->file.path)
        close_file(database);
    output_file_release(&database->file);
}
