#include "events/event_types.h"

enum { NO_FIELD = FIELD_COUNT };

static const struct known_field {
    const char *name;
    int field;
    enum field_role role;
} KNOWN_FIELDS[] = {
    {"__syscall_nr", FIELD_ID, ROLE_PLAIN},
    {"buf", FIELD_BUF, ROLE_PLAIN},
    {"bytes", FIELD_BYTES, ROLE_PLAIN},
    {"call_site", NO_FIELD, ROLE_CODE_ADDRESS},
    {"callchain", FIELD_CALLCHAIN, ROLE_CODE_ADDRESS},
    {"caller", FIELD_CALLER, ROLE_CODE_ADDRESS},
    {"child_comm", FIELD_CHILD_COMM, ROLE_PLAIN},
    {"child_pid", FIELD_CHILD_PID, ROLE_PLAIN},
    {"clone_flags", FIELD_CLONE_FLAGS, ROLE_PLAIN},
    {"cmdline", FIELD_CMDLINE, ROLE_PLAIN},
    {"comm", FIELD_COMM, ROLE_PLAIN},
    {"delay", FIELD_DELAY, ROLE_PLAIN},
    {"dev", FIELD_DEV, ROLE_DEVICE},
    {"error", FIELD_ERROR, ROLE_PLAIN},
    {"errors", FIELD_ERRORS, ROLE_PLAIN},
    {"flags", FIELD_FLAGS, ROLE_PLAIN},
    {"function", FIELD_FUNCTION, ROLE_CODE_ADDRESS},
    {"i_ino", FIELD_INO, ROLE_PLAIN},
    {"id", FIELD_ID, ROLE_PLAIN},
    {"ino", FIELD_INO, ROLE_PLAIN},
    {"io_wait", FIELD_IO_WAIT, ROLE_PLAIN},
    {"ip", NO_FIELD, ROLE_CODE_ADDRESS},
    {"lock_addr", FIELD_LOCK, ROLE_PLAIN},
    {"lockdep_addr", FIELD_LOCK, ROLE_PLAIN},
    {"name", FIELD_NAME, ROLE_PLAIN},
    {"newcomm", FIELD_NEWCOMM, ROLE_PLAIN},
    {"next_comm", FIELD_NEXT_COMM, ROLE_PLAIN},
    {"next_pid", FIELD_NEXT_PID, ROLE_PLAIN},
    {"next_prio", FIELD_NEXT_PRIO, ROLE_PLAIN},
    {"nid", FIELD_INO, ROLE_PLAIN},
    {"nr_sector", FIELD_NR_SECTOR, ROLE_PLAIN},
    {"offset", FIELD_OFFSET, ROLE_PLAIN},
    {"old_dev", FIELD_OLD_DEV, ROLE_DEVICE},
    {"old_sector", FIELD_OLD_SECTOR, ROLE_PLAIN},
    {"ops", NO_FIELD, ROLE_CODE_ADDRESS},
    {"out", FIELD_OUT, ROLE_PLAIN},
    {"parent_ip", NO_FIELD, ROLE_CODE_ADDRESS},
    {"pathbuf", FIELD_PATHBUF, ROLE_PLAIN},
    {"pid", FIELD_PID, ROLE_PLAIN},
    {"ppid", FIELD_PPID, ROLE_PLAIN},
    {"preempt", FIELD_PREEMPT, ROLE_PLAIN},
    {"prev_comm", FIELD_PREV_COMM, ROLE_PLAIN},
    {"prev_pid", FIELD_PREV_PID, ROLE_PLAIN},
    {"prev_prio", FIELD_PREV_PRIO, ROLE_PLAIN},
    {"prev_state", FIELD_PREV_STATE, ROLE_PLAIN},
    {"prio", FIELD_PRIO, ROLE_PLAIN},
    {"ret", FIELD_RET, ROLE_PLAIN},
    {"rw", FIELD_RW, ROLE_PLAIN},
    {"rwbs", FIELD_RWBS, ROLE_PLAIN},
    {"s_dev", FIELD_DEV, ROLE_DEVICE},
    {"sector", FIELD_SECTOR, ROLE_PLAIN},
    {"success", FIELD_SUCCESS, ROLE_PLAIN},
    {"tgid", FIELD_TGID, ROLE_PLAIN},
    {"uid", FIELD_UID, ROLE_PLAIN},
};

static int compare_names(struct str a, struct str b) {
    int order = memcmp(a.at, b.at, a.length < b.length ? a.length : b.length);
    return order ? order : COMPARE(a.length, b.length);
}

static int compare_known(const void *name, const void *known) {
    return compare_names(*(const struct str *)name,
                         str_of(((const struct known_field *)known)->name));
}

static const struct known_field *known_field(struct str name) {
    return bsearch(&name, KNOWN_FIELDS, COUNT_OF(KNOWN_FIELDS), sizeof *KNOWN_FIELDS,
                   compare_known);
}

enum field_role field_role_of(struct str name) {
    const struct known_field *known = known_field(name);
    return known ? known->role : ROLE_PLAIN;
}

static enum event_class class_of(struct str name) {
    if (str_equal(name, STR("sched_switch")))
        return CLASS_SWITCH;
    if (str_starts(name, STR("sched_process_f")) || str_equal(name, STR("task_newtask")))
        return CLASS_LIFECYCLE;
    bool hint = str_equal(name, STR(HINT_THREAD_NAME)) ||
                str_equal(name, STR(HINT_LISTED_THREAD)) ||
                str_equal(name, STR(HINT_LISTED_PROCESS));
    return hint ? CLASS_HINT : CLASS_PLAIN;
}

static void describe(struct event_type *type, struct str signature) {
    type->hash = hash_bytes(signature);
    type->name = str_take_until(&signature, '\0');
    type->class = class_of(type->name);
    type->fields = (struct event_field *)(type + 1);
    for (int i = 0; i < type->field_count; i++) {
        struct str name = str_take_until(&signature, '\0');
        const struct known_field *known = known_field(name);
        type->fields[i] = (struct event_field){name, known ? known->role : ROLE_PLAIN};
        if (known && known->field != NO_FIELD && !type->slot[known->field])
            type->slot[known->field] = (uint8_t)(i + 1);
    }
}

static struct event_type *add_type(struct event_types *types, struct str signature) {
    struct status *status = types->status;
    size_t field_count = 0;
    for (size_t i = 0; i + 1 < signature.length; i++)
        field_count += signature.at[i] == '\0';
    size_t size = sizeof(struct event_type) + field_count * sizeof(struct event_field);
    types->bytes += size + signature.length;
    if (field_count > MAX_FIELDS)
        fail_limit(status, "an event", MAX_FIELDS, "fields");
    if (types->count == MAX_EVENT_TYPES)
        fail_limit(status, "the trace", MAX_EVENT_TYPES, "event types");
    if (types->bytes > MAX_STRING_BYTES)
        fail_limit(status, "the trace", MAX_STRING_BYTES, "bytes of distinct strings");
    struct event_type *type =
        failed(status) ? NULL : map_add(status, &types->by_signature, signature, size);
    if (!type)
        return NULL;
    type->id = (uint16_t)types->count;
    type->field_count = (int)field_count;
    describe(type, map_key(type));
    types->by_id[types->count++] = type;
    return map_get(status, &types->names, type->name, 0) ? type : NULL;
}

bool signature_add(struct status *status, buffer *signature, struct str name) {
    name = str_first(name, MAX_NAME_BYTES);
    return buffer_append(status, signature, str_in_field(name.at ? name.at : "", name.length)) &&
           ARRAY_PUSH(status, signature, '\0');
}

const struct event_type *event_type_for(struct event_types *types, struct str signature) {
    if (failed(types->status))
        return NULL;
    pthread_mutex_lock(&types->lock);
    const struct event_type *type = map_find(&types->by_signature, signature);
    if (!type)
        type = add_type(types, signature);
    pthread_mutex_unlock(&types->lock);
    return type;
}

const struct event_type *event_type_listed(struct event_types *types, const char *names) {
    buffer signature = {0};
    for (struct str rest = str_of(names); rest.length;)
        signature_add(types->status, &signature, str_take_until(&rest, ' '));
    const struct event_type *type = event_type_for(types, buffer_str(&signature));
    free(signature.items);
    return type;
}

void event_types_declare(struct event_types *types, struct str name) {
    pthread_mutex_lock(&types->lock);
    if (map_count(&types->names) < MAX_EVENT_TYPES)
        map_get(types->status, &types->names, str_first(name, MAX_NAME_BYTES), 0);
    pthread_mutex_unlock(&types->lock);
}

bool event_types_include(const struct event_types *types, const char *name) {
    return map_find(&types->names, str_of(name)) != NULL;
}

bool event_types_init(struct event_types *types, struct status *status) {
    *types = (struct event_types){.status = status, .lock = PTHREAD_MUTEX_INITIALIZER};
    /* It never grows, so that threads can index it without the lock. */
    types->by_id = allocate(status, MAX_EVENT_TYPES * sizeof(struct event_type *));
    return types->by_id != NULL;
}

void event_types_release(struct event_types *types) {
    map_clear(&types->by_signature);
    map_clear(&types->names);
    free(types->by_id);
}
