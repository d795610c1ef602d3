#include "util/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int scratch_file_open(struct status *status, const char *folder) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/.tpimport-XXXXXX", folder);
    int fd = mkostemp(path, O_CLOEXEC);
    if (fd < 0)
        fail_errno(status, "create a scratch file in", folder);
    else
        unlink(path);
    return fd;
}

bool scratch_file_write(struct status *status, int fd, const char *folder, struct str bytes,
                        int64_t offset) {
    while (bytes.length) {
        ssize_t written = pwrite(fd, bytes.at, bytes.length, offset);
        if (written < 0 && errno == EINTR)
            continue;
        if (written < 0)
            return fail_errno(status, "write a scratch file in", folder);
        bytes = str_after(bytes, (size_t)written);
        offset += written;
    }
    return true;
}

bool fail_shrunk(struct status *status, const char *name, int64_t offset) {
    return fail(status, TPIMPORT_IO, "cannot read %.800s at byte %lld: it shrank during the import",
                name, (long long)offset);
}

bool file_read(struct status *status, int fd, const char *name, void *target, size_t length,
               int64_t offset) {
    for (size_t done = 0; done < length;) {
        ssize_t got = pread(fd, (char *)target + done, length - done, offset + (int64_t)done);
        if (got < 0 && errno == EINTR)
            continue;
        if (got < 0)
            return fail_errno(status, "read", name);
        if (got == 0)
            return fail_shrunk(status, name, offset + (int64_t)done);
        done += (size_t)got;
    }
    return true;
}
