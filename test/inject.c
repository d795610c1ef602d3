/*
 * Preloaded by test_faults.py. It fails call number INJECT_AT of the kind that INJECT names, and
 * says "injected" when it has.
 */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

// NOLINTBEGIN(bugprone-reserved-identifier): glibc's names for its own allocator.
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *memory, size_t size);
// NOLINTEND(bugprone-reserved-identifier)

static const char *kind = "";
static atomic_long calls_left;

static void __attribute__((constructor)) read_settings(void) {
    const char *at = getenv("INJECT_AT"), *wanted = getenv("INJECT");
    if (at && wanted) {
        calls_left = strtol(at, NULL, 10);
        kind = wanted;
    }
}

static bool fails(const char *call, int error) {
    if (strcmp(call, kind) != 0 || atomic_fetch_sub(&calls_left, 1) != 1)
        return false;
    syscall(SYS_write, STDERR_FILENO, "injected\n", strlen("injected\n"));
    errno = error;
    return true;
}

static _Thread_local bool in_parser;

int tep_parse_format(void *tep, void *event, const char *text, size_t length, const char *system);

int tep_parse_format(void *tep, void *event, const char *text, size_t length, const char *system) {
    __typeof__(&tep_parse_format) real;
    *(void **)&real = dlsym(RTLD_NEXT, "tep_parse_format");
    in_parser = true;
    int result = real(tep, event, text, length, system);
    in_parser = false;
    return result;
}

static bool allocation_fails(void *caller) {
    struct dl_find_object object;
    if (in_parser)
        return fails("malloc-in-libtraceevent", ENOMEM);
    if (!strcmp(kind, "malloc-outside-sqlite"))
        return !_dl_find_object(caller, &object) &&
               !strstr(object.dlfo_link_map->l_name, "sqlite") && fails(kind, ENOMEM);
    return fails("malloc", ENOMEM);
}

void *malloc(size_t size) {
    return allocation_fails(__builtin_return_address(0)) ? NULL : __libc_malloc(size);
}

void *calloc(size_t count, size_t size) {
    return allocation_fails(__builtin_return_address(0)) ? NULL : __libc_calloc(count, size);
}

void *realloc(void *memory, size_t size) {
    return allocation_fails(__builtin_return_address(0)) ? NULL : __libc_realloc(memory, size);
}

ssize_t pwrite64(int fd, const void *bytes, size_t length, off64_t offset) {
    return fails("write", ENOSPC) ? -1 : syscall(SYS_pwrite64, fd, bytes, length, offset);
}

ssize_t pread64(int fd, void *bytes, size_t length, off64_t offset) {
    return fails("read", EIO) ? -1 : syscall(SYS_pread64, fd, bytes, length, offset);
}

ssize_t read(int fd, void *bytes, size_t length) {
    return fails("read", EIO) ? -1 : syscall(SYS_read, fd, bytes, length);
}

int fsync(int fd) {
    return fails("fsync", EIO) ? -1 : (int)syscall(SYS_fsync, fd);
}

int rename(const char *from, const char *to) {
    return fails("rename", EIO) ? -1 : renameat(AT_FDCWD, from, AT_FDCWD, to);
}
