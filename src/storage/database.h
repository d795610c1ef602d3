/*
 * Where the rows go: a file that appears only once it is whole, or the caller's connection inside
 * a savepoint. Set `file` or `db`, then begin and commit. Releasing undoes what is not committed.
 */
#pragma once

#include "storage/output_file.h"

struct database {
    struct status *status;
    struct output_file file; /* Its path is NULL for the caller's connection. */
    struct sqlite3 *db;
    bool in_savepoint, owns_transaction, is_committed;
};

/* `input` is NULL when the trace is not from a file. */
bool database_begin(struct database *database, const struct stat *input, bool is_large);
bool database_run(struct database *database, const char *sql);
/* Makes SQLite's last error the failure. */
bool database_fail(struct database *database);
bool database_commit(struct database *database);
void database_release(struct database *database);
