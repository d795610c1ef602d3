/* The folder that perf record --threads or --kcore writes: `data`, and perhaps data.0 and on. */
#pragma once

#include <sys/stat.h>

#include "util/status.h"

struct folder {
    struct status *status;
    const char *name;
    int fd, data_fd, part_fd; /* -1 where there is none. The first stays the caller's. */
    int part_count;
    int64_t parts_size;
};

/* Returns the descriptor to read first: `fd` itself unless it is a folder's, or -1 on failure. */
int folder_open(struct folder *folder, struct status *status, int fd, const char *name);
/* Returns false where there is no such part. */
bool folder_part_info(const struct folder *folder, int index, struct stat *info);
/* Opens a part as `part_fd`, in place of the last one. */
bool folder_open_part(struct folder *folder, int index, struct stat *info);
void folder_close(struct folder *folder);
