#include <errno.h>
#include <signal.h>

#include "cli/cli.h"

static int run(const struct arguments *arguments) {
    switch (arguments->command) {
    case COMMAND_QUERY:
        return run_query(arguments);
    case COMMAND_REPORT:
        return run_report(arguments);
    case COMMAND_DIFF:
        return run_diff(arguments);
    case COMMAND_DUMP:
        return run_dump(arguments);
    default:
        return run_import(arguments);
    }
}

int main(int count, char **words) {
    /* A file that may not grow is then an error that we clean up after, like a full disk. */
    signal(SIGXFSZ, SIG_IGN);
    /* Counting its memory makes SQLite take a lock for each allocation. */
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    sqlite3_config(SQLITE_CONFIG_URI, 0);
    struct arguments arguments;
    int status;
    if (parse_arguments(count, words, &arguments, &status))
        status = run(&arguments);
    if ((fflush(stdout) != 0 || ferror(stdout)) && status == EXIT_DONE)
        return complain("cannot write the output: %s", strerror(errno));
    return status;
}
