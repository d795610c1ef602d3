#include "input/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

struct part_name {
    char text[24];
};

static struct part_name part_name(int index) {
    struct part_name name;
    snprintf(name.text, sizeof name.text, "data.%d", index);
    return name;
}

static int open_member(const struct folder *folder, const char *member) {
    int fd = openat(folder->fd, member, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0) {
        int error = errno;
        char path[1024];
        snprintf(path, sizeof path, "%.900s/%s", folder->name, member);
        errno = error;
        fail_errno(folder->status, "open", path);
    }
    return fd;
}

int folder_open(struct folder *folder, struct status *status, int fd, const char *name) {
    *folder = (struct folder){status, name, -1, -1, -1, 0, 0};
    struct stat info;
    if (fstat(fd, &info) != 0 || !S_ISDIR(info.st_mode))
        return fd;
    folder->fd = fd;
    if (fstatat(fd, "data", &info, 0) == 0 ? !S_ISREG(info.st_mode) : errno == ENOENT) {
        fail(status, TPIMPORT_BAD_INPUT, "this is a folder, and not one that perf record wrote");
        return -1;
    }
    for (; folder_part_info(folder, folder->part_count, &info); folder->part_count++)
        folder->parts_size += info.st_size;
    return folder->data_fd = open_member(folder, "data");
}

bool folder_part_info(const struct folder *folder, int index, struct stat *info) {
    return folder->fd >= 0 && fstatat(folder->fd, part_name(index).text, info, 0) == 0;
}

bool folder_open_part(struct folder *folder, int index, struct stat *info) {
    if (folder->part_fd >= 0)
        close(folder->part_fd);
    folder->part_fd = open_member(folder, part_name(index).text);
    return folder->part_fd >= 0 &&
           (fstat(folder->part_fd, info) == 0 || fail_errno(folder->status, "read", folder->name));
}

void folder_close(struct folder *folder) {
    if (folder->part_fd >= 0)
        close(folder->part_fd);
    if (folder->data_fd >= 0)
        close(folder->data_fd);
}
