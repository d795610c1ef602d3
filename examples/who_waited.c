/*
 * Prints the threads that waited longest on I/O.
 *
 *     cc who_waited.c $(pkg-config --cflags --libs tpimport sqlite3) -o who_waited
 *     ./who_waited trace.dat
 */
#include <sqlite3.h>
#include <stdio.h>
#include <tpimport.h>

int main(int count, char **words) {
    sqlite3 *db;
    if (count != 2 || sqlite3_open(":memory:", &db) != SQLITE_OK) {
        fputs("usage: who_waited TRACE\n", stderr);
        return 2;
    }
    struct tpimport *import = tpimport_new(NULL);
    int failed = tpimport_output_db(import, db) || tpimport_read_path(import, words[1]);
    if (failed)
        fprintf(stderr, "%s\n", tpimport_error(import));
    tpimport_free(import);

    sqlite3_stmt *row = NULL;
    sqlite3_prepare_v2(db, "SELECT tid, total_dur FROM iowait_by_thread LIMIT 3", -1, &row, NULL);
    while (row && sqlite3_step(row) == SQLITE_ROW)
        printf("thread %d waited %lld ns\n", sqlite3_column_int(row, 0),
               sqlite3_column_int64(row, 1));
    sqlite3_finalize(row);
    sqlite3_close(db);
    return failed;
}
