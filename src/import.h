/* One import from start to end: input, reader, merge, trackers, storage. */
#pragma once

#include "storage/database.h"

struct import {
    struct status *status;
    const struct tpimport_options *options;
    struct database *database;
    const char *temp_dir;
    int fd;
    const char *name;
    bool is_users_file; /* Not a scratch copy, so its permissions mean something. */
};

void import_run(const struct import *import);
