/* What the commands share: the parsed command line, messages and exit statuses. */
#pragma once

#include <stdio.h>

#include "storage/sqlite.h"
#include "tpimport.h"
#include "util/array.h"

enum exit_status { EXIT_DONE, EXIT_FAILED, EXIT_USAGE, EXIT_SLOWER };

enum command {
    COMMAND_IMPORT = 1,
    COMMAND_QUERY = 2,
    COMMAND_REPORT = 4,
    COMMAND_DIFF = 8,
    COMMAND_DUMP = 16
};

enum output_style { STYLE_TEXT, STYLE_CSV, STYLE_JSON, STYLE_HTML, STYLE_FOLDED };

struct arguments {
    enum command command;
    char **operands;
    int operand_count;
    struct tpimport_options import;
    bool is_quiet, prints_samples, by_thread;
    const char *sql_path, *html_path, *fields, *section, *thread, *process;
    enum output_style style;
    int64_t top;                              /* -1 for the default, and 0 for all rows. */
    int64_t threshold_dur, threshold_percent; /* -1 when not given. */
};

/* Returns whether to go on. If not, `status` is the one to exit with. */
bool parse_arguments(int count, char **words, struct arguments *arguments, int *status);

int run_import(const struct arguments *arguments);
int run_query(const struct arguments *arguments);
int run_report(const struct arguments *arguments);
int run_diff(const struct arguments *arguments);
int run_dump(const struct arguments *arguments);

/* These print "tpimport: ..." on standard error, with control characters escaped. */
int complain(const char *format, ...) __attribute__((format(printf, 1, 2)));
int complain_of_usage(const char *format, ...) __attribute__((format(printf, 1, 2)));
void print_warning(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* The command has nothing to save when memory runs out, so these exit. */
void *checked(void *memory);
char *format_text(const char *format, ...); /* As sqlite3_mprintf; release with sqlite3_free. */

/* Imports into a file or, if `path` is NULL, a connection. Returns an exit status. */
int import_trace(const struct arguments *arguments, const char *trace, const char *path,
                 sqlite3 *db);
