/* `tpimport report`: the tables of one topic, and the sentences around them. */
#pragma once

#include "cli/input.h"
#include "cli/table.h"

enum { MOST_TABLES = 16 };

struct report {
    const struct arguments *arguments;
    struct input input;
    struct table tables[MOST_TABLES];
    size_t count;
};

/* An empty table if the report lacks it. */
const struct table *report_table(const struct report *report, const char *name);

void report_print_text(const struct report *report);
/* Returns an exit status. */
int report_write_page(const struct report *report);
