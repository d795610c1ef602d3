/* Whole reads and writes at an offset, and scratch files. */
#pragma once

#include "util/str.h"

/* Opens a file that has no name, so that nothing stays behind. Returns -1 on failure. */
int scratch_file_open(struct status *status, const char *folder);
bool scratch_file_write(struct status *status, int fd, const char *folder, struct str bytes,
                        int64_t offset);

/* Reads bytes that are known to be there: an early end is a failure. */
bool file_read(struct status *status, int fd, const char *name, void *target, size_t length,
               int64_t offset);
bool fail_shrunk(struct status *status, const char *name, int64_t offset);
