/* The public interface: checks the order of calls, and hands over to import.c. */
#include "tpimport.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "import.h"
#include "util/array.h"
#include "util/file.h"

struct tpimport {
    struct status status;
    struct tpimport_options options;
    char *texts[4]; /* Our copies of the options' strings. */
    struct database database;
    bool is_over;
    int pushed_fd; /* Some formats cannot be read in order, so chunks go to a scratch file. */
    buffer pushed; /* Small chunks wait here for a write that is worth making. */
    int64_t pushed_bytes;
};

enum { SMALLEST_WRITE = 256 * 1024 };

struct tpimport *tpimport_new(const struct tpimport_options *options) {
    struct tpimport *import = calloc(1, sizeof *import);
    if (!import)
        return NULL;
    import->pushed_fd = -1;
    import->database.status = &import->status;
    if (options && options->size < offsetof(struct tpimport_options, flags) + sizeof options->flags)
        fail(&import->status, TPIMPORT_MISUSE, "set the size field of tpimport_options");
    else if (options)
        memcpy(&import->options, options, MIN(options->size, sizeof *options));
    const char **texts[] = {&import->options.inodes_path, &import->options.kallsyms_path,
                            &import->options.arch, &import->options.temp_dir};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        if (*texts[i])
            *texts[i] = import->texts[i] = str_copy(&import->status, str_of(*texts[i]));
    if (import->options.from.nanoseconds < 0 || import->options.to.nanoseconds < 0)
        fail(&import->status, TPIMPORT_MISUSE, "the times of a window cannot be negative");
    return import;
}

static void end_import(struct tpimport *import) {
    database_release(&import->database);
    if (import->pushed_fd >= 0)
        close(import->pushed_fd);
    import->pushed_fd = -1;
    import->is_over = true;
}

void tpimport_free(struct tpimport *import) {
    if (!import)
        return;
    end_import(import);
    for (size_t i = 0; i < COUNT_OF(import->texts); i++)
        free(import->texts[i]);
    free(import->pushed.items);
    free(import);
}

static int result_of(const struct tpimport *import) {
    return import ? import->status.code : TPIMPORT_NO_MEMORY;
}

static bool require(struct tpimport *import, bool condition, const char *message) {
    return !failed(&import->status) &&
           (condition || fail(&import->status, TPIMPORT_MISUSE, "%s", message));
}

static bool has_output(const struct tpimport *import) {
    return import->database.db || import->database.file.path;
}

static bool can_take_output(struct tpimport *import, const void *output) {
    return import && require(import, output, "the output is NULL") &&
           require(import, !has_output(import) && !import->is_over, "the output is already set");
}

static bool can_take_input(struct tpimport *import) {
    return import && require(import, !import->is_over, "a handle runs only one import") &&
           require(import, has_output(import), "set the output before giving the input");
}

int tpimport_output_path(struct tpimport *import, const char *path) {
    if (can_take_output(import, path))
        output_file_choose(&import->database.file, &import->status, path,
                           import->options.flags & TPIMPORT_FORCE);
    return result_of(import);
}

int tpimport_output_db(struct tpimport *import, struct sqlite3 *db) {
    if (can_take_output(import, db))
        import->database.db = db;
    return result_of(import);
}

/* /tmp is often in memory, and the scratch files are as large as the database. */
static const char *temp_dir_of(const struct tpimport *import) {
    const char *from_environment = getenv("TMPDIR");
    if (import->options.temp_dir)
        return import->options.temp_dir;
    if (import->database.file.folder)
        return import->database.file.folder;
    if (from_environment && *from_environment)
        return from_environment;
    return access("/var/tmp", W_OK) == 0 ? "/var/tmp" : "/tmp";
}

static int run(struct tpimport *import, int fd, const char *name) {
    import_run(&(struct import){&import->status, &import->options, &import->database,
                                temp_dir_of(import), fd, name, fd != import->pushed_fd});
    /* A cancellation that comes once the output is in place is too late to count. */
    if (import->database.is_committed)
        import->status.code = TPIMPORT_OK;
    end_import(import);
    return result_of(import);
}

int tpimport_read_fd(struct tpimport *import, int fd, const char *name) {
    if (!can_take_input(import) ||
        !require(import, import->pushed_fd < 0, "chunks were pushed already"))
        return result_of(import);
    return run(import, fd, name ? name : "the input");
}

int tpimport_read_path(struct tpimport *import, const char *path) {
    if (!can_take_input(import) || !require(import, path, "the input is NULL"))
        return result_of(import);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) {
        fail_errno(&import->status, "open", path);
    } else {
        tpimport_read_fd(import, fd, path);
        close(fd);
    }
    return result_of(import);
}

static bool can_take_chunk(struct tpimport *import) {
    if (!can_take_input(import))
        return false;
    if (import->pushed_fd < 0 &&
        (!import->database.file.path || output_file_protect(&import->database.file, NULL)))
        import->pushed_fd = scratch_file_open(&import->status, temp_dir_of(import));
    return import->pushed_fd >= 0;
}

static bool write_chunk(struct tpimport *import, struct str bytes) {
    import->pushed_bytes += (int64_t)bytes.length;
    return scratch_file_write(&import->status, import->pushed_fd, temp_dir_of(import), bytes,
                              import->pushed_bytes - (int64_t)bytes.length);
}

static bool write_waiting_chunks(struct tpimport *import) {
    struct str waiting = buffer_str(&import->pushed);
    import->pushed.count = 0;
    return write_chunk(import, waiting);
}

int tpimport_push(struct tpimport *import, const void *bytes, size_t length) {
    if (!can_take_chunk(import) || !require(import, bytes || !length, "the chunk is NULL"))
        return result_of(import);
    struct str chunk = {bytes, length};
    if (import->pushed.count + length < SMALLEST_WRITE)
        buffer_append(&import->status, &import->pushed, chunk);
    else if (write_waiting_chunks(import))
        write_chunk(import, chunk);
    return result_of(import);
}

int tpimport_finish(struct tpimport *import) {
    if (!can_take_chunk(import) || !write_waiting_chunks(import))
        return result_of(import);
    return run(import, import->pushed_fd, "the pushed trace");
}

void tpimport_cancel(struct tpimport *import) {
    if (import)
        status_cancel(&import->status);
}

const char *tpimport_error(const struct tpimport *import) {
    return import ? status_message(&import->status) : "out of memory";
}

const char *tpimport_version(void) {
    return TPIMPORT_VERSION;
}
