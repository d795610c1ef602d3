/*
 * The first failure of an import. It sticks, and all threads share it, so code that meets a
 * failure only has to stop: loops test failed(), and the entry point reports it.
 */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

#include "tpimport.h"

struct status {
    atomic_int code;
    const char *input_name; /* Leads each message that blames the input. */
    char message[1024];
};

static inline bool failed(const struct status *status) {
    return atomic_load_explicit(&status->code, memory_order_relaxed) != TPIMPORT_OK;
}

/* These return false, for `return fail(...)`. */
bool fail(struct status *status, enum tpimport_code code, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
/* Says "cannot <action> <path>: <errno's text>". */
bool fail_errno(struct status *status, const char *action, const char *path);
bool fail_memory(struct status *status);
/* Says "<what> is past the limit of <limit> <unit>". */
bool fail_limit(struct status *status, const char *what, long long limit, const char *unit);

/* Async-signal-safe. */
void status_cancel(struct status *status);
const char *status_message(const struct status *status);

/* Returns zeroed memory, or NULL with the failure set. */
void *allocate(struct status *status, size_t size) __attribute__((malloc));
