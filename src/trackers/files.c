#include "trackers/files.h"

enum { LONGEST_PATH = 4 * KIB };

struct files {
    struct map by_key;
};

bool files_open(struct tracker *tracker) {
    return (tracker->files = allocate(tracker->status, sizeof(struct files))) != NULL;
}

/* Without a device, only the path tells apart the same inode number on two file systems. */
struct file_identity {
    struct file_key key;
    uint64_t path_hash;
};

struct file *file_for(struct tracker *tracker, struct file_key key, struct str path) {
    if (key.ino == UNKNOWN)
        return NULL;
    struct map *by_key = &tracker->files->by_key;
    struct file_identity identity = {key, key.dev == UNKNOWN && path.at ? hash_bytes(path) : 0};
    struct file *file = map_find(by_key, BYTES_OF(identity));
    if (!file && map_count(by_key) == (size_t)4 * MAX_STRINGS)
        fail_limit(tracker->status, "the trace", 4LL * MAX_STRINGS, "distinct files");
    else if (!file && (file = map_add(tracker->status, by_key, BYTES_OF(identity), sizeof *file)))
        *file = (struct file){.id = storage_new_id(tracker->storage, TABLE_FILE), .key = key};
    if (file && !file->path && path.length)
        file->path = str_copy(tracker->status, str_first(path, LONGEST_PATH));
    return file;
}

static struct str take_listed_number(struct str line, int64_t *number) {
    return str_to_integer(str_take_word(&line), number) ? line : (struct str){0};
}

/* The list may have millions of lines, so it is read against the few files that matter. */
static void read_paths(struct tracker *tracker, struct line_file *inodes) {
    int64_t good_lines = 0, bad_lines = 0, first_bad_line = 0;
    for (struct str line; line_file_next(inodes, &line);) {
        struct file_identity identity = {0};
        struct str path =
            take_listed_number(take_listed_number(line, &identity.key.dev), &identity.key.ino);
        if (path.length < 2) {
            if (str_trim_start(line).length && !bad_lines++)
                first_bad_line = inodes->line_number;
            continue;
        }
        good_lines++;
        struct file *file = map_find(&tracker->files->by_key, BYTES_OF(identity));
        if (file && !file->path)
            file->path = str_copy(tracker->status, str_trim_start(path));
    }
    if (bad_lines && !good_lines) {
        tracker->status->input_name = inodes->source.name;
        fail(
            tracker->status, TPIMPORT_BAD_INPUT,
            "line %lld is not DEVICE INODE PATH, as find DIR -xdev -printf '%%D %%i %%p\\n' prints",
            (long long)first_bad_line);
    } else if (bad_lines) {
        stats_add(&tracker->trace->stats, STAT_UNPARSED_INODE_LINES, bad_lines,
                  at_line(first_bad_line));
    }
}

void files_close(struct tracker *tracker, struct line_file *inodes) {
    if (!tracker->files)
        return;
    if (inodes && !failed(tracker->status))
        read_paths(tracker, inodes);
    MAP_FOR_EACH (struct file, file, &tracker->files->by_key) {
        const char *path =
            file->path ? file->path : map_find(&tracker->machine->paths, BYTES_OF(file->key));
        store_file(tracker->storage, file->id, tracker->machine->id, file->key, str_of(path));
        free(file->path);
    }
    map_clear(&tracker->files->by_key);
    free(tracker->files);
}
