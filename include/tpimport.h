/*
 * libtpimport: imports a kernel trace into SQLite.
 *
 * One handle runs one import:
 *
 *     struct tpimport *import = tpimport_new(NULL);
 *     if (tpimport_output_path(import, "out.db") || tpimport_read_path(import, "trace.dat"))
 *         fprintf(stderr, "%s\n", tpimport_error(import));
 *     tpimport_free(import);
 *
 * The first failure sticks: later calls return the same code. After a failure the output is as it
 * was before. The library never prints or exits, and separate handles may run at the same time.
 */
#ifndef TPIMPORT_H
#define TPIMPORT_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define TPIMPORT_API __attribute__((visibility("default")))

/* PRAGMA application_id ("tpim") and PRAGMA user_version of the databases that this writes. */
#define TPIMPORT_APPLICATION_ID 0x7470696d
#define TPIMPORT_FORMAT_VERSION 1

struct sqlite3;
struct tpimport;

enum tpimport_code {
    TPIMPORT_OK = 0,
    TPIMPORT_MISUSE = 1,    /* A wrong argument, option or order of calls. */
    TPIMPORT_NO_MEMORY = 2, /* An allocation failed. */
    TPIMPORT_IO = 3,        /* A file or the database could not be read or written. */
    TPIMPORT_BAD_INPUT = 4, /* No trace that can be read, or damage under TPIMPORT_STRICT. */
    TPIMPORT_LIMIT = 5,     /* The input is past a documented limit. */
    TPIMPORT_EXISTS = 6,    /* The output is in the way. */
    TPIMPORT_CANCELLED = 7
};

enum tpimport_flag {
    TPIMPORT_FORCE = 1, /* Replace an existing output file. */
    TPIMPORT_STRICT = 2 /* Fail where damage or loss would be a warning. */
};

enum tpimport_origin {
    TPIMPORT_UNSET = 0,      /* The window is open on this side. */
    TPIMPORT_ABSOLUTE = 1,   /* A timestamp of the trace's clock. */
    TPIMPORT_AFTER_START = 2 /* A time since the trace's first event. */
};

struct tpimport_time {
    enum tpimport_origin origin;
    int64_t nanoseconds;
};

enum tpimport_stage {
    TPIMPORT_READING = 0, /* Counted in bytes; the total is 0 for a pipe. */
    TPIMPORT_WRITING = 1  /* Counted in events. */
};

/* One event as it is decoded. Numbers that the trace does not give are -1, and comm is NULL. */
struct tpimport_sample {
    const char *name;
    const char *comm;
    int64_t ts;
    int32_t pid, tid, cpu;
};

/* Zero means the default. Callbacks run on the thread that called the library. */
struct tpimport_options {
    size_t size;    /* sizeof(struct tpimport_options), so that the struct can grow. */
    unsigned flags; /* enum tpimport_flag */
    int threads;    /* The default is one for each core. The rows do not depend on it. */
    struct tpimport_time from, to;
    const char *inodes_path;   /* Lines of `find DIR -xdev -printf '%D %i %p\n'`. */
    const char *kallsyms_path; /* A copy of /proc/kallsyms from the traced boot. */
    const char *arch;          /* As `uname -m` prints it, for traces that do not say. */
    const char *temp_dir;      /* The default is the output file's folder, or else $TMPDIR. */
    void *context;             /* The first argument of each callback. */
    /* Returns nonzero to cancel. */
    int (*progress)(void *context, enum tpimport_stage stage, uint64_t done, uint64_t total);
    void (*warning)(void *context, const char *message);
    /* Gets every event in file order. Setting it makes the import use one thread. */
    void (*sample)(void *context, const struct tpimport_sample *sample);
};

/* Copies the options, which may be NULL. Without memory, returns NULL, which every call accepts. */
TPIMPORT_API struct tpimport *tpimport_new(const struct tpimport_options *options);
TPIMPORT_API void tpimport_free(struct tpimport *import);

/* First name one output. The file appears whole or not at all. */
TPIMPORT_API int tpimport_output_path(struct tpimport *import, const char *path);
/* The rows go into the connection's main database, inside a savepoint. */
TPIMPORT_API int tpimport_output_db(struct tpimport *import, struct sqlite3 *db);

/* Then give one input. These return when the import is over. `name` is for messages. */
TPIMPORT_API int tpimport_read_path(struct tpimport *import, const char *path);
TPIMPORT_API int tpimport_read_fd(struct tpimport *import, int fd, const char *name);
/* Or push chunks of any size, and finish. */
TPIMPORT_API int tpimport_push(struct tpimport *import, const void *bytes, size_t length);
TPIMPORT_API int tpimport_finish(struct tpimport *import);

/* Safe from another thread and from a signal handler. */
TPIMPORT_API void tpimport_cancel(struct tpimport *import);

/* The file, place and cause of the failure, or "". Valid until the handle is freed. */
TPIMPORT_API const char *tpimport_error(const struct tpimport *import);

/* Adds EXTRACT_ARG(arg_set_id, key) to a connection. Returns an SQLite result code. */
TPIMPORT_API int tpimport_add_functions(struct sqlite3 *db);

TPIMPORT_API const char *tpimport_version(void);

#ifdef __cplusplus
}
#endif

#endif
