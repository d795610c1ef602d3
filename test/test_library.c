/* The public interface, as a host program uses it. The argument is the folder test/data. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <fcntl.h>
#include <pthread.h>
#include <sqlite3.h>
#include <string.h>
#include <unistd.h>

#include "tpimport.h"

#define COLD_READER_IOWAIT 3476835015
#define OF_COLD_READER "SELECT total_dur FROM iowait_by_thread WHERE thread_name = 'cold-reader'"

static int64_t number_from(sqlite3 *db, const char *sql) {
    sqlite3_stmt *row;
    int64_t number = -1;
    if (sqlite3_prepare_v2(db, sql, -1, &row, NULL) == SQLITE_OK && sqlite3_step(row) == SQLITE_ROW)
        number = sqlite3_column_int64(row, 0);
    sqlite3_finalize(row);
    return number;
}

static sqlite3 *open_host_database(void) {
    sqlite3 *db;
    sqlite3_open(":memory:", &db);
    sqlite3_exec(db, "PRAGMA user_version = 42; CREATE TABLE mine(x); INSERT INTO mine VALUES (1)",
                 NULL, NULL, NULL);
    return db;
}

static int import_into(sqlite3 *db, const char *path, struct tpimport_options options) {
    options.size = sizeof options;
    struct tpimport *import = tpimport_new(&options);
    tpimport_output_db(import, db);
    int result = tpimport_read_path(import, path);
    tpimport_free(import);
    return result;
}

static void close_untouched(sqlite3 *db) {
    assert_int_equal(number_from(db, "SELECT count(*) FROM sqlite_schema"), 1);
    assert_int_equal(number_from(db, "SELECT sum(x) FROM mine"), 1);
    assert_true(sqlite3_get_autocommit(db));
    assert_int_equal(sqlite3_close(db), SQLITE_OK);
}

static void imports_beside_the_hosts_tables(void **state) {
    (void)state;
    sqlite3 *db = open_host_database();
    assert_int_equal(import_into(db, "demo.dat", (struct tpimport_options){0}), TPIMPORT_OK);
    assert_int_equal(number_from(db, OF_COLD_READER), COLD_READER_IOWAIT);
    assert_int_equal(number_from(db, "PRAGMA user_version"), 42);
    assert_int_equal(import_into(db, "workload.pftrace", (struct tpimport_options){0}),
                     TPIMPORT_EXISTS);
    assert_int_equal(tpimport_add_functions(db), SQLITE_OK);
    assert_int_equal(number_from(db, "SELECT sum(EXTRACT_ARG(arg_set_id, 'delay')) FROM instants "
                                     "JOIN thread ON ref = utid WHERE tid = 228"),
                     COLD_READER_IOWAIT);
    assert_int_equal(sqlite3_close(db), SQLITE_OK);
}

static void stays_inside_the_hosts_transaction(void **state) {
    (void)state;
    sqlite3 *db = open_host_database();
    sqlite3_exec(db, "BEGIN; INSERT INTO mine VALUES (2)", NULL, NULL, NULL);
    assert_int_equal(
        import_into(db, "demo.dat", (struct tpimport_options){.inodes_path = "demo-truth.csv"}),
        TPIMPORT_BAD_INPUT);
    assert_int_equal(number_from(db, "SELECT sum(x) FROM mine"), 3);
    assert_int_equal(import_into(db, "demo.dat", (struct tpimport_options){0}), TPIMPORT_OK);
    assert_int_equal(sqlite3_exec(db, "ROLLBACK", NULL, NULL, NULL), SQLITE_OK);
    close_untouched(db);
}

struct watcher {
    pthread_t thread;
    int calls, cancel_at;
    enum tpimport_stage stage;
    uint64_t done, total;
};

static int watch(void *context, enum tpimport_stage stage, uint64_t done, uint64_t total) {
    struct watcher *watcher = context;
    assert_true(pthread_equal(pthread_self(), watcher->thread));
    assert_true(done <= total &&
                (stage > watcher->stage || (stage == watcher->stage && done >= watcher->done)));
    watcher->stage = stage;
    watcher->done = done;
    watcher->total = total;
    return ++watcher->calls == watcher->cancel_at;
}

static void can_be_cancelled_at_each_report_of_progress(void **state) {
    (void)state;
    for (int cancel_at = 1;; cancel_at++) {
        struct watcher watcher = {.thread = pthread_self(), .cancel_at = cancel_at};
        sqlite3 *db = open_host_database();
        int result = import_into(
            db, "workload.pftrace",
            (struct tpimport_options){.threads = 2, .context = &watcher, .progress = watch});
        if (watcher.calls < cancel_at) {
            assert_int_equal(result, TPIMPORT_OK);
            assert_true(cancel_at > 5 && watcher.stage == TPIMPORT_WRITING &&
                        watcher.done == watcher.total);
            sqlite3_close(db);
            return;
        }
        assert_int_equal(result, TPIMPORT_CANCELLED);
        close_untouched(db);
    }
}

static void *cancel(void *import) {
    tpimport_cancel(import);
    return NULL;
}

static void can_be_cancelled_while_a_pipe_is_silent(void **state) {
    (void)state;
    int ends[2];
    pthread_t canceller;
    sqlite3 *db = open_host_database();
    struct tpimport *import = tpimport_new(NULL);
    assert_int_equal(pipe(ends) | tpimport_output_db(import, db), 0);
    pthread_create(&canceller, NULL, cancel, import);
    assert_int_equal(tpimport_read_fd(import, ends[0], "pipe"), TPIMPORT_CANCELLED);
    pthread_join(canceller, NULL);
    tpimport_free(import);
    assert_int_equal(close(ends[0]) | close(ends[1]), 0);
    close_untouched(db);
}

static void a_full_database_is_left_as_it_was(void **state) {
    (void)state;
    for (int pages = 5; pages < 300; pages += 59) {
        char limit[64];
        sqlite3 *db = open_host_database();
        sqlite3_exec(db, sqlite3_snprintf(sizeof limit, limit, "PRAGMA max_page_count = %d", pages),
                     NULL, NULL, NULL);
        assert_int_equal(import_into(db, "demo.dat", (struct tpimport_options){0}), TPIMPORT_IO);
        close_untouched(db);
    }
}

static void misuse_is_an_error(void **state) {
    (void)state;
    sqlite3 *db = open_host_database();
    struct tpimport *import = tpimport_new(NULL);
    assert_int_equal(tpimport_push(import, "x", 1), TPIMPORT_MISUSE);
    assert_string_equal(tpimport_error(import), "set the output before giving the input");
    assert_int_equal(tpimport_output_db(import, db), TPIMPORT_MISUSE);
    tpimport_free(import);

    import = tpimport_new(&(struct tpimport_options){.flags = TPIMPORT_FORCE});
    assert_int_equal(tpimport_output_db(import, db), TPIMPORT_MISUSE);
    tpimport_free(import);

    import = tpimport_new(NULL);
    tpimport_output_db(import, db);
    assert_int_equal(tpimport_finish(import), TPIMPORT_BAD_INPUT);
    assert_string_equal(tpimport_error(import), "the pushed trace: the file is empty");
    tpimport_free(import);

    assert_int_equal(tpimport_read_path(NULL, "demo.dat"), TPIMPORT_NO_MEMORY);
    tpimport_free(NULL);
    close_untouched(db);
}

struct job {
    pthread_t thread;
    const char *path;
    int64_t expected, got;
};

static void *run_job(void *context) {
    struct job *job = context;
    sqlite3 *db = open_host_database();
    import_into(db, job->path, (struct tpimport_options){.threads = 3});
    job->got = number_from(db, OF_COLD_READER);
    sqlite3_close(db);
    return NULL;
}

static int open_descriptors(void) {
    int count = 0;
    for (int fd = 0; fd < 1024; fd++)
        count += fcntl(fd, F_GETFD) >= 0;
    return count;
}

static void imports_run_side_by_side(void **state) {
    (void)state;
    struct job jobs[] = {{.path = "demo.dat", .expected = COLD_READER_IOWAIT},
                         {.path = "demo.dat", .expected = COLD_READER_IOWAIT},
                         {.path = "workload.pftrace", .expected = 1054930499},
                         {.path = "workload-perf.data", .expected = 1054930499},
                         {.path = "workload-perf.data", .expected = 1054930499},
                         {.path = "demo-truth.csv", .expected = -1}};
    int descriptors = open_descriptors();
    for (struct job *job = jobs; job < jobs + sizeof jobs / sizeof *jobs; job++)
        assert_int_equal(pthread_create(&job->thread, NULL, run_job, job), 0);
    for (struct job *job = jobs; job < jobs + sizeof jobs / sizeof *jobs; job++) {
        pthread_join(job->thread, NULL);
        assert_int_equal(job->got, job->expected);
    }
    assert_int_equal(open_descriptors(), descriptors);
}

int main(int count, char **words) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(imports_beside_the_hosts_tables),
        cmocka_unit_test(stays_inside_the_hosts_transaction),
        cmocka_unit_test(can_be_cancelled_at_each_report_of_progress),
        cmocka_unit_test(can_be_cancelled_while_a_pipe_is_silent),
        cmocka_unit_test(a_full_database_is_left_as_it_was),
        cmocka_unit_test(misuse_is_an_error),
        cmocka_unit_test(imports_run_side_by_side),
    };
    return count != 2 || chdir(words[1]) || cmocka_run_group_tests(tests, NULL, NULL);
}
