#include "storage/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/random.h>
#include <unistd.h>

/* SQLite would apply these to the new database, if they were left from the old one. */
static const char *const SIDE_FILES[] = {"-journal", "-wal", "-shm"};

static bool starts_like_a_database(const char *path) {
    char magic[16] = "";
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    bool readable = fd >= 0 && read(fd, magic, sizeof magic) >= 0;
    if (fd >= 0)
        close(fd);
    return readable && memcmp(magic, "SQLite format 3", sizeof magic) == 0;
}

/* Sets `is_free` if nothing has the name. An empty file, as mktemp leaves, is not in the way. */
static bool may_take_name(const struct output_file *file, bool *is_free) {
    struct stat existing;
    *is_free = stat(file->target, &existing) != 0;
    if (*is_free)
        return errno == ENOENT || fail_errno(file->status, "write", file->path);
    if (!S_ISREG(existing.st_mode))
        return fail(file->status, TPIMPORT_EXISTS, "%.800s is not a regular file", file->path);
    if (file->force || existing.st_size == 0)
        return true;
    return fail(file->status, TPIMPORT_EXISTS, "%.800s exists%s; --force replaces it", file->path,
                starts_like_a_database(file->target)
                    ? ""
                    : ", and is not a database (the trace comes first, the database second)");
}

static bool resolve(struct output_file *file) {
    char resolved[PATH_MAX], folder[PATH_MAX];
    if (!realpath(file->path, resolved)) {
        const char *slash = strrchr(file->path, '/'), *name = slash ? slash + 1 : file->path;
        str_store(resolved, sizeof resolved, slash ? str_between(file->path, name) : STR("."));
        if (!*name || !realpath(resolved, folder))
            return fail_errno(file->status, "write", file->path);
        errno = ENAMETOOLONG;
        if (snprintf(resolved, sizeof resolved, "%s/%s", folder, name) >= (int)sizeof resolved)
            return fail_errno(file->status, "write", file->path);
    }
    file->target = str_copy(file->status, str_of(resolved));
    const char *slash = strrchr(resolved, '/');
    file->folder = str_copy(file->status, str_between(resolved, slash + (slash == resolved)));
    return !failed(file->status);
}

bool output_file_choose(struct output_file *file, struct status *status, const char *path,
                        bool force) {
    *file = (struct output_file){
        .status = status, .force = force, .path = str_copy(status, str_of(path))};
    return file->path && resolve(file);
}

bool output_file_protect(const struct output_file *file, const struct stat *input) {
    struct stat output;
    bool is_free;
    for (size_t i = 0; input && i <= COUNT_OF(SIDE_FILES); i++) {
        char path[PATH_MAX + 16];
        snprintf(path, sizeof path, "%s%s", file->target, i ? SIDE_FILES[i - 1] : "");
        if (stat(path, &output) == 0 && output.st_dev == input->st_dev &&
            output.st_ino == input->st_ino)
            return fail(file->status, TPIMPORT_EXISTS,
                        "writing %.800s would destroy the input; choose another name", file->path);
    }
    return may_take_name(file, &is_free);
}

/* Group and others may read only if they could read the trace. One that has no file is private. */
static mode_t readers_allowed(const struct stat *input, const struct stat *created) {
    mode_t allowed = S_IRUSR | S_IWUSR;
    if (!input || !S_ISREG(input->st_mode))
        return allowed;
    bool others = input->st_mode & S_IROTH, group = input->st_mode & S_IRGRP;
    bool same_group = input->st_gid == created->st_gid;
    if (group && (same_group || others))
        allowed |= S_IRGRP | S_IWGRP;
    return others && (same_group || group) ? allowed | S_IROTH : allowed;
}

/* Only creating a file shows the umask and the group without changing process-wide state. */
static int create_unique(const struct output_file *file, mode_t mode, char path[PATH_MAX]) {
    uint64_t suffix = 0;
    if (getrandom(&suffix, sizeof suffix, 0) < 0)
        return -1;
    snprintf(path, PATH_MAX, "%s/.tpimport-%016llx", file->folder, (unsigned long long)suffix);
    return open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode);
}

bool output_file_create(struct output_file *file, const struct stat *input) {
    char path[PATH_MAX];
    struct stat usual;
    int probe = create_unique(file, 0664, path);
    bool probed = probe >= 0 && fstat(probe, &usual) == 0;
    if (probe >= 0) {
        close(probe);
        unlink(path);
    }
    if (!probed || (file->fd = create_unique(file, S_IRUSR | S_IWUSR, path)) < 0)
        return fail_errno(file->status, "write", file->path);
    file->mode = usual.st_mode & readers_allowed(input, &usual);
    file->temp_path = str_copy(file->status, str_of(path));
    if (!file->temp_path) {
        close(file->fd);
        unlink(path);
    }
    return file->temp_path != NULL;
}

void output_file_start_sync(const struct output_file *file) {
    if (file->temp_path)
        sync_file_range(file->fd, 0, 0, SYNC_FILE_RANGE_WRITE);
}

static bool remove_side_files(const struct output_file *file) {
    for (size_t i = 0; i < COUNT_OF(SIDE_FILES); i++) {
        char path[PATH_MAX + 16];
        snprintf(path, sizeof path, "%s%s", file->target, SIDE_FILES[i]);
        if (unlink(path) != 0 && errno != ENOENT && errno != ENAMETOOLONG)
            return fail_errno(file->status, "remove", path);
    }
    return true;
}

static bool take_name(const struct output_file *file) {
    bool is_free;
    if (!may_take_name(file, &is_free) || !remove_side_files(file))
        return false;
    /* Where the file system can, it keeps even a program that ignores our lock from losing a file.
     */
    if (is_free && !file->force) {
        if (renameat2(AT_FDCWD, file->temp_path, AT_FDCWD, file->target, RENAME_NOREPLACE) == 0)
            return true;
        if (!may_take_name(file, &is_free))
            return false;
    }
    return rename(file->temp_path, file->target) == 0 ||
           fail_errno(file->status, "write", file->path);
}

bool output_file_publish(struct output_file *file) {
    /* Some file systems have no modes. The file then stays as private as they allow. */
    fchmod(file->fd, file->mode);
    if (fsync(file->fd) != 0)
        return fail_errno(file->status, "write", file->path);
    if (failed(file->status))
        return false;
    /* The lock makes two imports to one name take turns, so that the second sees the first. */
    int folder = open(file->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    for (int tries = 0; tries < 1000 && flock(folder, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK;
         tries++)
        usleep(1000);
    bool published = take_name(file);
    if (published) {
        close(file->fd);
        free(file->temp_path);
        file->temp_path = NULL;
    }
    if (folder >= 0) {
        fsync(folder);
        close(folder);
    }
    return published;
}

void output_file_release(struct output_file *file) {
    if (file->temp_path) {
        close(file->fd);
        unlink(file->temp_path);
    }
    free(file->path);
    free(file->target);
    free(file->folder);
    free(file->temp_path);
    *file = (struct output_file){0};
}
