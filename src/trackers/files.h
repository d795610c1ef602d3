/* The files that waits and operations refer to. They are stored last, once all paths are in. */
#pragma once

#include "input/lines.h"
#include "trackers/tracker.h"

struct file {
    int64_t id;
    struct file_key key; /* Some events give no device. */
    char *path;
};

bool files_open(struct tracker *tracker);
/* Returns NULL on failure, and if the key has no inode. The path may be absent. */
struct file *file_for(struct tracker *tracker, struct file_key key, struct str path);
/* `inodes` is the user's list of paths, or NULL. */
void files_close(struct tracker *tracker, struct line_file *inodes);

/* How one of a file system's events bears on the waits around it. */
struct file_rule {
    enum io_kind kind;
    const char *op;        /* The name in file_op, for the start or end of an operation. */
    const char *end_event; /* For a start. Where the trace lacks it, the start is only a clue. */
    bool ends_anywhere;    /* The end comes from whoever completes the I/O. */
};

/* file_ops.c */
void file_op_start(struct tracker *tracker, struct occurrence *occurrence, struct file *file,
                   enum io_kind kind);
void file_op_end(struct tracker *tracker, struct occurrence *occurrence);
