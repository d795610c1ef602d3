#include "cli/input.h"

#include <sys/stat.h>

#include "cli/display.h"
#include "cli/texts.h"
#include "storage/scripts.h"

enum { STEPS_PER_CHECK = 100 * 1000, STEPS_PER_BYTE = 200, FREE_STEPS = 100 * 1000 * 1000 };

static bool is_database(const char *path) {
    struct stat info;
    char magic[16] = "";
    FILE *file = strcmp(path, "-") != 0 && !stat(path, &info) && S_ISREG(info.st_mode)
                     ? fopen(path, "rb")
                     : NULL;
    bool found = file && fread(magic, 1, sizeof magic, file) &&
                 !memcmp(magic, "SQLite format 3", sizeof magic);
    if (file)
        fclose(file);
    return found;
}

sqlite3 *open_database(const char *path) {
    sqlite3 *db;
    /* SQLite gives names such as :memory: a meaning of their own. */
    char *plain_path = format_text(*path == '/' ? "%s" : "./%s", path);
    int result = sqlite3_open_v2(plain_path, &db, SQLITE_OPEN_READONLY | SQLITE_OPEN_NOMUTEX, NULL);
    sqlite3_free(plain_path);
    if (result != SQLITE_OK) {
        sqlite3_close(db);
        return NULL;
    }
    sqlite3_db_config(db, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
    sqlite3_db_config(db, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
    sqlite3_db_config(db, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, NULL);
    sqlite3_exec(db, "PRAGMA cell_size_check = ON", NULL, NULL, NULL);
    return db;
}

/* Leaves `number` alone if the query gives none. */
static int read_number(sqlite3 *db, const char *sql, int64_t *number) {
    sqlite3_stmt *row;
    int result = sqlite3_prepare_v2(db, sql, -1, &row, NULL);
    if (result == SQLITE_OK && sqlite3_step(row) == SQLITE_ROW)
        *number = sqlite3_column_int64(row, 0);
    return result == SQLITE_OK ? sqlite3_finalize(row) : result;
}

int input_complain(const struct input *input) {
    if (sqlite3_errcode(input->db) == SQLITE_INTERRUPT)
        return complain("%s: one of its views does not end; import the trace again", input->name);
    return complain("%s: %s", input->name, sqlite3_errmsg(input->db));
}

/* An import into someone else's database leaves its header alone, and is known by its metadata. */
static int check_version(struct input *input) {
    int64_t application = 0, version = 0, tables;
    if (read_number(input->db, "PRAGMA application_id", &application) != SQLITE_OK ||
        read_number(input->db, "SELECT count(*) FROM sqlite_schema", &tables) != SQLITE_OK)
        return input_complain(input);
    read_number(input->db,
                application == TPIMPORT_APPLICATION_ID
                    ? "PRAGMA user_version"
                    : "SELECT value FROM _metadata WHERE name = 'format_version'",
                &version);
    if (version <= 0)
        return complain("%s: this SQLite database was not written by tpimport", input->name);
    if (version > TPIMPORT_FORMAT_VERSION)
        return complain("%s: its format, version %lld, is newer than this tpimport's, version %d; "
                        "upgrade tpimport, or import the trace again",
                        input->name, (long long)version, TPIMPORT_FORMAT_VERSION);
    return EXIT_DONE;
}

static int64_t time_in_trace(struct tpimport_time time, int64_t start, int64_t unset) {
    int64_t ts = time.nanoseconds;
    if (time.origin == TPIMPORT_AFTER_START && __builtin_add_overflow(ts, start, &ts))
        return INT64_MAX;
    return time.origin == TPIMPORT_UNSET ? unset : ts;
}

static int choose_window(struct input *input, const struct tpimport_options *options) {
    int64_t start = 0, end = 0;
    input->needs_window = options->from.origin || options->to.origin;
    if (!input->needs_window)
        return EXIT_DONE;
    if (read_number(input->db, "SELECT start_ts FROM trace_bounds", &start) != SQLITE_OK ||
        read_number(input->db, "SELECT end_ts FROM trace_bounds", &end) != SQLITE_OK)
        return input_complain(input);
    input->from = time_in_trace(options->from, start, input->from);
    input->to = time_in_trace(options->to, start, input->to);
    if (input->from > input->to || input->from > end || input->to < start)
        return complain("%s: the time window is empty or outside the trace, which runs from %s to "
                        "%s seconds",
                        input->name, show_timestamp(start, 9).text, show_timestamp(end, 9).text);
    return EXIT_DONE;
}

static int open_existing(struct input *input, const struct tpimport_options *options) {
    if (options->inodes_path || options->kallsyms_path || options->arch)
        return complain_of_usage("%s is a database; --inodes, --kallsyms and --arch apply when its "
                                 "trace is imported",
                                 input->name);
    if (!(input->db = open_database(input->name)))
        return complain("cannot open %s", input->name);
    input_limit_work(input);
    int status = check_version(input);
    if (status == EXIT_DONE)
        status = choose_window(input, options);
    sqlite3_progress_handler(input->db, 0, NULL, NULL);
    return status;
}

/* The empty name is a database in a scratch file, so memory stays flat. */
static int import_privately(struct input *input, const struct arguments *arguments) {
    if (sqlite3_open_v2("", &input->db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL) ||
        sqlite3_exec(input->db, "PRAGMA page_size = 16384; PRAGMA cache_size = -16384", NULL, NULL,
                     NULL))
        return input_complain(input);
    return import_trace(arguments, input->name, NULL, input->db);
}

int input_open(struct input *input, const struct arguments *arguments, const char *path) {
    *input = (struct input){.name = path, .from = INT64_MIN / 2, .to = INT64_MAX / 2};
    /* SQLite has no other way to be told where its own scratch files go. */
    if (arguments->import.temp_dir)
        sqlite3_temp_directory = (char *)arguments->import.temp_dir;
    int status = is_database(path) ? open_existing(input, &arguments->import)
                                   : import_privately(input, arguments);
    if (status == EXIT_DONE && tpimport_add_functions(input->db) != SQLITE_OK)
        return input_complain(input);
    return status;
}

/* Temporary names come first, so views that are made again as temporary ones see the clipped rows.
 */
int input_apply_window(struct input *input) {
    if (!input->needs_window)
        return EXIT_DONE;
    const struct str create = STR("CREATE VIEW");
    sqlite3_str *sql = sqlite3_str_new(NULL);
    sqlite3_str_appendf(sql, "CREATE TEMP VIEW _window(t0, t1) AS SELECT %lld, %lld;\n%s",
                        (long long)input->from, (long long)input->to, SQL_WINDOW);
    struct str rest = str_of(SQL_VIEWS);
    for (const char *found; (found = str_find(rest, create));
         rest = str_between(found + create.length, str_end(rest)))
        sqlite3_str_appendf(sql, "%.*sCREATE TEMP VIEW", (int)(found - rest.at), rest.at);
    sqlite3_str_appendall(sql, rest.at);
    char *text = checked(sqlite3_str_finish(sql));
    int result = sqlite3_exec(input->db, text, NULL, NULL, NULL);
    sqlite3_free(text);
    return result == SQLITE_OK ? EXIT_DONE : input_complain(input);
}

static int is_out_of_steps(void *context) {
    struct input *input = context;
    return (input->steps_left -= STEPS_PER_CHECK) < 0;
}

void input_limit_work(struct input *input) {
    int64_t pages = 0, page_size = 0;
    read_number(input->db, "PRAGMA page_count", &pages);
    read_number(input->db, "PRAGMA page_size", &page_size);
    input->steps_left = FREE_STEPS + pages * page_size * STEPS_PER_BYTE;
    sqlite3_progress_handler(input->db, STEPS_PER_CHECK, is_out_of_steps, input);
}

void input_close(struct input *input) {
    sqlite3_close_v2(input->db);
}
