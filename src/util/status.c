#include "util/status.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool claim(struct status *status, enum tpimport_code code) {
    int expected = TPIMPORT_OK;
    return atomic_compare_exchange_strong(&status->code, &expected, (int)code);
}

bool fail(struct status *status, enum tpimport_code code, const char *format, ...) {
    if (!claim(status, code))
        return false;
    size_t used = 0;
    if (status->input_name && (code == TPIMPORT_BAD_INPUT || code == TPIMPORT_LIMIT))
        used = (size_t)snprintf(status->message, sizeof status->message,
                                "%.500s: ", status->input_name);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(status->message + used, sizeof status->message - used, format, arguments);
    va_end(arguments);
    return false;
}

bool fail_errno(struct status *status, const char *action, const char *path) {
    char text[128];
    return fail(status, errno == ENOMEM ? TPIMPORT_NO_MEMORY : TPIMPORT_IO, "cannot %s %.800s: %s",
                action, path, strerror_r(errno, text, sizeof text));
}

bool fail_memory(struct status *status) {
    return fail(status, TPIMPORT_NO_MEMORY, "out of memory");
}

bool fail_limit(struct status *status, const char *what, long long limit, const char *unit) {
    return fail(status, TPIMPORT_LIMIT, "%s is past the limit of %lld %s", what, limit, unit);
}

void status_cancel(struct status *status) {
    claim(status, TPIMPORT_CANCELLED);
}

const char *status_message(const struct status *status) {
    return status->code == TPIMPORT_CANCELLED ? "cancelled" : status->message;
}

void *allocate(struct status *status, size_t size) {
    void *memory = calloc(1, size ? size : 1);
    if (!memory)
        fail_memory(status);
    return memory;
}
