/* Text and numbers as a person should see them. */
#pragma once

#include <stdio.h>

#include "util/str.h"

/* Control characters, and bytes that are not UTF-8, are written as \x1b or \u202e. */
void print_escaped(FILE *out, struct str text);
/* The columns that print_escaped takes on a terminal. */
int escaped_width(struct str text);
/* The end of the text that fits in so many columns. */
struct str escaped_tail(struct str text, int width);

struct shown {
    char text[40];
};

/* Three significant digits and a unit, such as "12.3 ms" or "4.00 KiB". */
struct shown show_duration(int64_t nanoseconds);
struct shown show_size(int64_t bytes);
struct shown show_count(int64_t count);
struct shown show_share(double fraction);
struct shown show_timestamp(int64_t nanoseconds, int decimals);
