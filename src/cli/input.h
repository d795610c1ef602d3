/* The INPUT of a command: a database, which is opened read-only and distrusted, or a trace. */
#pragma once

#include "cli/cli.h"

struct input {
    sqlite3 *db;
    const char *name;
    bool needs_window; /* It is a database, so --from and --to are the command's to apply. */
    int64_t from, to;
    int64_t steps_left;
};

/* Returns an exit status, having said what is wrong. */
int input_open(struct input *input, const struct arguments *arguments, const char *path);
/* Makes the summary views show only the window. */
int input_apply_window(struct input *input);
/* Our own queries take time in proportion to the file. This stops views that would never end. */
void input_limit_work(struct input *input);
/* Says what SQLite's last error was, and returns EXIT_FAILED. */
int input_complain(const struct input *input);
void input_close(struct input *input);

/* NULL if it cannot be opened. */
sqlite3 *open_database(const char *path);
