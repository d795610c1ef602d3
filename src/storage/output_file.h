/* A database file that is written under another name, and renamed once it is whole and on disk. */
#pragma once

#include <sys/stat.h>

#include "util/str.h"

struct output_file {
    struct status *status;
    bool force;
    char *path;   /* As the caller gave it. */
    char *target; /* Absolute, and through any symbolic link. */
    char *folder;
    char *temp_path; /* NULL unless that file exists. */
    int fd;
    mode_t mode;
};

bool output_file_choose(struct output_file *file, struct status *status, const char *path,
                        bool force);
/* Fails if the output is this input, which may be NULL, or if its name is taken. */
bool output_file_protect(const struct output_file *file, const struct stat *input);
/* `input` is NULL when the trace is not from a file. */
bool output_file_create(struct output_file *file, const struct stat *input);
/* Starts what has been written on its way to the disk, so that publishing waits less. */
void output_file_start_sync(const struct output_file *file);
bool output_file_publish(struct output_file *file);
/* Removes the file unless it was published. */
void output_file_release(struct output_file *file);
