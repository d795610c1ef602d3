/*
 * The common event: what every reader emits and every tracker reads. Its fields have the kernel's
 * names, and device numbers are laid out as in st_dev, whichever format carried them.
 */
#pragma once

#include <sys/sysmacros.h>

#include "util/bounds.h"
#include "util/str.h"

/* For any 64-bit number that may be unknown. It becomes NULL in the database. */
#define UNKNOWN INT64_MIN
/* Timestamps are below this, so that sums and differences of two cannot overflow. */
#define TS_LIMIT (INT64_C(1) << 62)

enum value_kind {
    VALUE_NULL,
    VALUE_INT,
    VALUE_SYMBOL_ID, /* A key of symbols_add_id, standing for a pointer. */
    VALUE_STACK_ID,  /* A stored stack. The two kinds of stack below become this. */
    VALUE_TEXT,
    VALUE_ADDRESSES, /* A stack as uint64_t in host order, innermost first. */
    VALUE_FRAMES     /* A stack as one name on each line, innermost first. */
};

struct value {
    enum value_kind kind;
    uint32_t length;
    union {
        int64_t number;
        const char *text;
    };
};

/* The fields that trackers look up. event_types.c maps the kernel's names to them. */
enum field {
    FIELD_BUF,
    FIELD_BYTES,
    FIELD_CALLCHAIN,
    FIELD_CALLER,
    FIELD_CHILD_COMM,
    FIELD_CHILD_PID,
    FIELD_CLONE_FLAGS,
    FIELD_CMDLINE,
    FIELD_COMM,
    FIELD_DELAY,
    FIELD_DEV,
    FIELD_ERROR,
    FIELD_ERRORS,
    FIELD_FLAGS,
    FIELD_FUNCTION,
    FIELD_ID,
    FIELD_INO,
    FIELD_IO_WAIT,
    FIELD_LOCK,
    FIELD_NAME,
    FIELD_NEWCOMM,
    FIELD_NEXT_COMM,
    FIELD_NEXT_PID,
    FIELD_NEXT_PRIO,
    FIELD_NR_SECTOR,
    FIELD_OFFSET,
    FIELD_OLD_DEV,
    FIELD_OLD_SECTOR,
    FIELD_OUT,
    FIELD_PATHBUF,
    FIELD_PID,
    FIELD_PPID,
    FIELD_PREEMPT,
    FIELD_PREV_COMM,
    FIELD_PREV_PID,
    FIELD_PREV_PRIO,
    FIELD_PREV_STATE,
    FIELD_PRIO,
    FIELD_RET,
    FIELD_RW,
    FIELD_RWBS,
    FIELD_SECTOR,
    FIELD_SUCCESS,
    FIELD_TGID,
    FIELD_UID,
    FIELD_COUNT
};

enum field_role { ROLE_PLAIN, ROLE_DEVICE, ROLE_CODE_ADDRESS };

/* What the census of a trace needs to know about a type before any tracker runs. */
enum event_class {
    CLASS_PLAIN,
    CLASS_SWITCH,
    CLASS_LIFECYCLE, /* Starts or ends a thread. */
    CLASS_HINT       /* Not an event of the trace, but news of a thread or process. */
};

/* The hints. Their names cannot be an event's. */
#define HINT_THREAD_NAME ":name"
#define HINT_LISTED_THREAD ":thread"
#define HINT_LISTED_PROCESS ":process"

/* Records of perf's that are no tracepoints. Their tids are those of its pid namespace. */
#define EVENT_PERF_SAMPLE "perf_sample"
#define EVENT_PERF_SWITCH "perf_switch"

struct event_field {
    struct str name;
    enum field_role role;
};

/* A name with a list of fields. One name can have several, as kernels and formats differ. */
struct event_type {
    uint16_t id;   /* It depends on which thread met the type first, */
    uint64_t hash; /* and this does not. */
    enum event_class class;
    struct str name; /* Terminated, as are the fields' names. */
    int field_count;
    struct event_field *fields;
    uint8_t slot[FIELD_COUNT]; /* Index plus one, or 0. */
};

enum context { CONTEXT_UNKNOWN, CONTEXT_TASK, CONTEXT_HARDIRQ, CONTEXT_SOFTIRQ };

struct event {
    const struct event_type *type;
    struct value *values; /* One for each of the type's fields. */
    int64_t ts;
    int32_t cpu, tid, tgid; /* -1 when unknown. */
    enum context context;
    int instance; /* Which ftrace buffer recorded it; 0 is the top one. */
};

static inline struct value int_value(int64_t number) {
    return (struct value){.kind = VALUE_INT, .number = number};
}

static inline struct value bytes_value(enum value_kind kind, struct str bytes) {
    return (struct value){.kind = kind, .length = (uint32_t)bytes.length, .text = bytes.at};
}

static inline struct value text_value(struct str text) {
    return bytes_value(VALUE_TEXT, text);
}

static inline struct value known_int(int64_t number) {
    return number == UNKNOWN ? (struct value){0} : int_value(number);
}

static inline struct value known_text(struct str text) {
    return text.at ? text_value(text) : (struct value){0};
}

static inline struct str value_bytes(const struct value *value) {
    return (struct str){value->text, value->length};
}

static inline struct value *event_value(const struct event *event, enum field field) {
    int slot = event->type->slot[field];
    return slot ? &event->values[slot - 1] : NULL;
}

static inline int64_t event_int(const struct event *event, enum field field) {
    const struct value *value = event_value(event, field);
    return value && value->kind == VALUE_INT ? value->number : UNKNOWN;
}

/* `at` is NULL where the event has no such text. */
static inline struct str event_text(const struct event *event, enum field field) {
    const struct value *value = event_value(event, field);
    return value && value->kind == VALUE_TEXT ? value_bytes(value) : (struct str){0};
}

/* -1 for a number that is no thread id. */
static inline int32_t valid_tid(int64_t number) {
    return number >= 0 && number < TID_LIMIT ? (int32_t)number : -1;
}

static inline int32_t event_tid(const struct event *event, enum field field) {
    return valid_tid(event_int(event, field));
}

static inline enum context context_of_flags(uint64_t common_flags) {
    enum { HARDIRQ = 0x08, SOFTIRQ = 0x10 };
    if (common_flags & HARDIRQ)
        return CONTEXT_HARDIRQ;
    return common_flags & SOFTIRQ ? CONTEXT_SOFTIRQ : CONTEXT_TASK;
}

enum { KERNEL_MINOR_BITS = 20 };

static inline int64_t device_from_kernel(int64_t kernel_dev) {
    uint32_t dev = (uint32_t)kernel_dev;
    return (int64_t)makedev(dev >> KERNEL_MINOR_BITS, dev & ((1U << KERNEL_MINOR_BITS) - 1));
}
