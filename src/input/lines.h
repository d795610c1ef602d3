/* Reads a small side file, such as a symbol table, line by line, through any wrappers. */
#pragma once

#include "input/stream.h"

struct line_file {
    struct source source;
    struct stream *stream; /* NULL when there is no file. */
    size_t line_length;
    int64_t line_number;
};

/* A NULL path gives a file with no lines. */
bool line_file_open(struct line_file *file, struct status *status, const char *path);
/* Gives the next line without its line end, valid until the next call. */
bool line_file_next(struct line_file *file, struct str *line);
void line_file_close(struct line_file *file);
