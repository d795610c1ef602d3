/* The events that say which file a thread is working on. A file system is a few lines at the end.
 */
#include "trackers/files.h"
#include "trackers/thread_io.h"

enum {
    IOMAP_WRITE = 0x1,
    IOMAP_FAULT = 0x8,
    IOMAP_DIRECT = 0x10,
    LAST_PSEUDO_FS_MINOR = 5,
    LAST_RESERVED_INODE = 2,
};

/*
 * A disk's own cache is on a pseudo file system, with the disk's number for an inode. f2fs and
 * btrfs cache their metadata under the inodes 1 and 2, which are nobody's files.
 */
static bool is_metadata(struct file_key key) {
    if (key.dev == UNKNOWN)
        return false;
    bool is_disk_cache = major((dev_t)key.dev) == 0 &&
                         minor((dev_t)key.dev) <= LAST_PSEUDO_FS_MINOR &&
                         (uint64_t)key.ino >> KERNEL_MINOR_BITS;
    return is_disk_cache || (uint64_t)key.ino <= LAST_RESERVED_INODE;
}

/* Returns the clue, or NULL if the event gives none. */
static struct file_clue *take_clue(struct tracker *tracker, struct occurrence *occurrence,
                                   enum io_kind kind) {
    const struct event *event = occurrence->event;
    struct thread *thread = occurrence->emitter;
    struct thread_io *io = in_interrupt(event->context) ? NULL : thread_io(tracker, thread);
    struct file_key key = {event_int(event, FIELD_DEV), event_int(event, FIELD_INO)};
    if (key.ino == UNKNOWN)
        tracker_note(tracker, STAT_MALFORMED_EVENTS);
    if (!io || key.ino == UNKNOWN)
        return NULL;
    struct moment now = moment_of(tracker, thread);
    if (is_metadata(key)) {
        io->submission = (struct submission){.is_fresh = true, .is_metadata = true, .at = now};
        return NULL;
    }
    /* Events of one operation add up: one has the device, another the path, a third the kind. */
    struct file_clue *clue = &io->clue;
    struct str path = event_text(event, FIELD_PATHBUF);
    bool continues = clue->is_fresh && clue->key.ino == key.ino && is_soon_after(clue->at, now) &&
                     (key.dev == clue->key.dev || key.dev == UNKNOWN || clue->key.dev == UNKNOWN);
    if (continues) {
        key.dev = key.dev == UNKNOWN ? clue->key.dev : key.dev;
        path = !path.at && clue->file ? str_of(clue->file->path) : path;
        kind = !kind || (kind == KIND_READ && clue->kind == KIND_FAULT) ? clue->kind : kind;
    } else {
        io->submission.is_fresh = false;
    }
    io->submission.is_fresh &= !io->submission.is_metadata;
    *clue = (struct file_clue){.is_fresh = true,
                               .serial = clue->serial + !continues,
                               .event = occurrence->name,
                               .kind = kind,
                               .at = now,
                               .key = key,
                               .file = path.at ? file_for(tracker, key, path) : NULL};
    return clue;
}

static enum io_kind kind_in_rule(const struct occurrence *occurrence) {
    return ((const struct file_rule *)occurrence->rule)->kind;
}

static void on_clue(struct tracker *tracker, struct occurrence *occurrence) {
    take_clue(tracker, occurrence, kind_in_rule(occurrence));
}

static void on_iomap(struct tracker *tracker, struct occurrence *occurrence) {
    int64_t flags = event_int(occurrence->event, FIELD_FLAGS);
    enum io_kind kind = flags == UNKNOWN || flags & IOMAP_WRITE ? KIND_UNKNOWN : KIND_READ;
    if (flags & IOMAP_DIRECT)
        kind = KIND_DIRECT;
    else if (flags & IOMAP_FAULT)
        kind = KIND_FAULT;
    take_clue(tracker, occurrence, kind);
}

static void on_start(struct tracker *tracker, struct occurrence *occurrence) {
    const struct file_rule *rule = occurrence->rule;
    struct file_clue *clue = take_clue(tracker, occurrence, rule->kind);
    if (!clue || !trace_records(tracker->trace, rule->end_event))
        return;
    if (!clue->file)
        clue->file = file_for(tracker, clue->key, (struct str){0});
    file_op_start(tracker, occurrence, clue->file, rule->kind);
}

/* These fire once the data is there, so a wait after one is for something else. */
static void on_done(struct tracker *tracker, struct occurrence *occurrence) {
    (void)tracker;
    if (occurrence->emitter && !in_interrupt(occurrence->event->context))
        thread_io_move_on(occurrence->emitter);
}

#define RULE(...) (&(const struct file_rule){__VA_ARGS__})
#define CLUE(events, io_kind)                                                                      \
    { events, on_clue, RULE(.kind = (io_kind)) }
#define OPERATION(start, end, name, io_kind, anywhere)                                             \
    {start, on_start, RULE(io_kind, name, end, anywhere)}, {                                       \
        end, file_op_end, RULE(io_kind, name, end, anywhere)                                       \
    }

const struct handler FILE_HANDLERS[] = {
    CLUE("mm_filemap_add_to_page_cache", KIND_READ),
    CLUE("mm_filemap_fault", KIND_FAULT),
    {"mm_filemap_get_pages ext4_write_end ext4_da_write_end f2fs_write_end", on_done, NULL},

    {"iomap_iter iomap_apply", on_iomap, NULL},
    CLUE("iomap_readpage iomap_readahead iomap_readpages", KIND_READ),
    CLUE("iomap_dio_rw_begin", KIND_DIRECT),

    CLUE("ext4_readpage ext4_read_folio", KIND_READ),
    CLUE("ext4_write_begin ext4_da_write_begin", KIND_UNKNOWN),
    OPERATION("ext4_sync_file_enter", "ext4_sync_file_exit", "fsync", KIND_SYNC, false),
    OPERATION("ext4_direct_IO_enter", "ext4_direct_IO_exit", "read", KIND_DIRECT, false),

    CLUE("xfs_file_buffered_read", KIND_READ),
    CLUE("xfs_file_buffered_write", KIND_UNKNOWN),
    CLUE("xfs_file_direct_read xfs_file_direct_write", KIND_DIRECT),
    CLUE("xfs_filemap_fault", KIND_FAULT),
    CLUE("xfs_file_fsync", KIND_SYNC),

    CLUE("f2fs_readpage f2fs_read_folio f2fs_readpages", KIND_READ),
    CLUE("f2fs_write_begin", KIND_UNKNOWN),
    CLUE("f2fs_direct_IO_enter", KIND_DIRECT),
    OPERATION("f2fs_sync_file_enter", "f2fs_sync_file_exit", "fsync", KIND_SYNC, false),
    OPERATION("f2fs_dataread_start", "f2fs_dataread_end", "read", KIND_READ, false),
    OPERATION("f2fs_datawrite_start", "f2fs_datawrite_end", "write", KIND_UNKNOWN, false),

    CLUE("btrfs_sync_file", KIND_SYNC),

    CLUE("erofs_readpage erofs_read_folio erofs_readpages", KIND_READ),

    OPERATION("android_fs_dataread_start", "android_fs_dataread_end", "read", KIND_READ, true),
    OPERATION("android_fs_datawrite_start", "android_fs_datawrite_end", "write", KIND_UNKNOWN,
              false),
    OPERATION("android_fs_fsync_start", "android_fs_fsync_end", "fsync", KIND_SYNC, false),
    {0},
};
