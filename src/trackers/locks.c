/* Waits for kernel locks, counted the way perf lock report counts them. */
#include <stdio.h>

#include "trackers/calls.h"

enum { MOST_HELD = 64, MOST_TOTALS = 65536, LOCK_NAME_SIZE = 64 };
enum { LOCKDEP_TRY_OR_READ = 3 };
enum { SPIN = 1, READ = 2, WRITE = 4, RT = 8, PERCPU = 16, MUTEX = 32 };

enum lock_step { ACQUIRING, CONTENDED, ACQUIRED };

struct lock_key {
    int32_t utid;
    uint32_t type;
    char name[LOCK_NAME_SIZE]; /* Empty when unknown. */
};

struct held_lock {
    struct lock_key key;
    int64_t address; /* UNKNOWN in Perfetto's traces, whose ids for one lock keep changing. */
    int64_t since;
    enum lock_step step;
    bool is_mutex;
};

struct locks {
    struct map totals;
    bool has_lockdep;
};

static struct str name_of(const struct lock_key *key) {
    return str_of(*key->name ? key->name : NULL);
}

static void store_totals(struct tracker *tracker) {
    MAP_FOR_EACH (struct lock_total, total, &tracker->locks->totals) {
        const struct lock_key *key = (const struct lock_key *)map_key(total).at;
        store_lock_total(tracker->storage, key->utid, name_of(key), key->type, total);
    }
    map_clear(&tracker->locks->totals);
}

static void count(struct tracker *tracker, const struct held_lock *lock, struct lock_total more) {
    struct map *totals = &tracker->locks->totals;
    if (!tracker->in_window)
        return;
    if (map_count(totals) == MOST_TOTALS)
        store_totals(tracker);
    struct lock_total *total = map_get(tracker->status, totals, BYTES_OF(lock->key), sizeof *total);
    if (!total)
        return;
    total->acquired += more.acquired;
    total->contended += more.contended;
    total->averaged_over += more.averaged_over;
    if (more.waits.count)
        total_add(&total->waits, lock->since, more.waits.dur);
}

/* Returns the wait as a total, which is empty if its length is unknown. */
static struct total end_wait(struct tracker *tracker, struct thread *thread,
                             const struct held_lock *lock, bool got_lock) {
    if (lock->step != CONTENDED || !window_overlaps(tracker->window, lock->since, tracker->now))
        return (struct total){0};
    bool is_whole = got_lock && !thread_lost_since(tracker, thread, lock->since);
    int64_t dur =
        window_dur_or_open(tracker->window, lock->since, is_whole ? tracker->now : UNKNOWN);
    store_lock_wait(tracker->storage, thread->utid, name_of(&lock->key), lock->key.type,
                    window_start(tracker->window, lock->since), dur);
    thread->has_rows = true;
    return (struct total){.count = dur >= 0, .dur = dur};
}

static void drop(struct thread *thread, struct held_lock *lock) {
    const struct held_lock *end = thread->calls->locks.items + --thread->calls->locks.count;
    memmove(lock, lock + 1, (size_t)(end - lock) * sizeof *lock);
}

static void abandon(struct tracker *tracker, struct thread *thread, struct held_lock *lock) {
    end_wait(tracker, thread, lock, false);
    drop(thread, lock);
}

/* Reads what the event says of its lock, and returns the thread's innermost entry for it. */
static struct held_lock *find(struct tracker *tracker, struct occurrence *occurrence,
                              struct held_lock *read) {
    const struct event *event = occurrence->event;
    struct thread *thread = occurrence->emitter;
    *read = (struct held_lock){
        .key.utid = thread->utid, .address = event_int(event, FIELD_LOCK), .since = tracker->now};
    const struct value *id = event_value(event, FIELD_LOCK);
    struct str name = event_text(event, FIELD_NAME);
    if (!name.at && read->address != UNKNOWN)
        name = symbols_data_name(&tracker->trace->symbols, (uint64_t)read->address);
    if (!name.at && id && id->kind == VALUE_SYMBOL_ID)
        name = symbols_id_name(&tracker->trace->symbols, id->number);
    if (name.at)
        str_store(read->key.name, sizeof read->key.name, name);
    else if (read->address != UNKNOWN)
        snprintf(read->key.name, sizeof read->key.name, "0x%llx", (long long)read->address);

    for (size_t i = thread->calls->locks.count; i--;)
        if (thread->calls->locks.items[i].address == read->address)
            return &thread->calls->locks.items[i];
    return NULL;
}

static void push(struct tracker *tracker, struct thread *thread, struct held_lock lock) {
    if (thread->calls->locks.count == MOST_HELD)
        abandon(tracker, thread, thread->calls->locks.items);
    (void)ARRAY_PUSH(tracker->status, &thread->calls->locks, lock);
}

/* A kernel with lockdep's statistics fires both families for one wait. */
static bool is_counted(struct tracker *tracker, struct occurrence *occurrence, bool is_lockdep) {
    if (!tracker->locks && (tracker->locks = allocate(tracker->status, sizeof *tracker->locks)))
        tracker->locks->has_lockdep = trace_records(tracker->trace, "lock_acquired") ||
                                      !trace_records(tracker->trace, "contention_begin");
    return tracker->locks && tracker->locks->has_lockdep == is_lockdep &&
           thread_calls(tracker, occurrence->emitter);
}

static const char *type_of(int64_t flags) {
    switch (flags) {
    case 0:
        return "semaphore";
    case SPIN:
        return "spinlock";
    case SPIN | READ:
        return "rwlock:R";
    case SPIN | WRITE:
        return "rwlock:W";
    case READ:
        return "rwsem:R";
    case WRITE:
        return "rwsem:W";
    case RT:
        return "rtmutex";
    case RT | READ:
        return "rwlock-rt:R";
    case RT | WRITE:
        return "rwlock-rt:W";
    case PERCPU | READ:
        return "pcpu-sem:R";
    case PERCPU | WRITE:
        return "pcpu-sem:W";
    case MUTEX:
    case MUTEX | SPIN:
        return "mutex";
    default:
        return NULL;
    }
}

static void on_contention_begin(struct tracker *tracker, struct occurrence *occurrence) {
    if (!is_counted(tracker, occurrence, false))
        return;
    struct held_lock lock, *open = find(tracker, occurrence, &lock);
    int64_t flags = event_int(occurrence->event, FIELD_FLAGS);
    lock.is_mutex = flags & MUTEX;
    if (open && thread_lost_since(tracker, occurrence->emitter, open->since))
        abandon(tracker, occurrence->emitter, open);
    /* A mutex begins again each time that it turns from spinning to sleeping, or back. */
    else if (open && (lock.address != UNKNOWN || (open->is_mutex && lock.is_mutex)))
        return;
    lock.step = CONTENDED;
    lock.key.type = storage_name(tracker->storage, str_of(type_of(flags)));
    push(tracker, occurrence->emitter, lock);
    count(tracker, &lock, (struct lock_total){.contended = 1});
}

static void on_contention_end(struct tracker *tracker, struct occurrence *occurrence) {
    struct held_lock lock,
        *open = is_counted(tracker, occurrence, false) ? find(tracker, occurrence, &lock) : NULL;
    if (!open)
        return;
    struct total wait = end_wait(tracker, occurrence->emitter, open, true);
    count(tracker, open,
          (struct lock_total){.acquired = 1, .averaged_over = wait.count, .waits = wait});
    drop(occurrence->emitter, open);
}

static void on_acquire(struct tracker *tracker, struct occurrence *occurrence) {
    if (!is_counted(tracker, occurrence, true))
        return;
    struct held_lock lock, *open = find(tracker, occurrence, &lock);
    if (open && open->step != ACQUIRED)
        abandon(tracker, occurrence->emitter, open);
    if (event_int(occurrence->event, FIELD_FLAGS) & LOCKDEP_TRY_OR_READ) {
        lock.step = ACQUIRED;
        count(tracker, &lock, (struct lock_total){.acquired = 1});
    }
    push(tracker, occurrence->emitter, lock);
}

static struct held_lock *find_lockdep(struct tracker *tracker, struct occurrence *occurrence) {
    struct held_lock lock;
    return is_counted(tracker, occurrence, true) ? find(tracker, occurrence, &lock) : NULL;
}

static void on_contended(struct tracker *tracker, struct occurrence *occurrence) {
    struct held_lock *lock = find_lockdep(tracker, occurrence);
    if (lock && lock->step == ACQUIRING) {
        lock->step = CONTENDED;
        lock->since = tracker->now;
        count(tracker, lock, (struct lock_total){.contended = 1, .averaged_over = 1});
    } else if (lock) {
        abandon(tracker, occurrence->emitter, lock);
    }
}

static void on_acquired(struct tracker *tracker, struct occurrence *occurrence) {
    struct held_lock *lock = find_lockdep(tracker, occurrence);
    if (!lock || lock->step == ACQUIRED)
        return;
    count(tracker, lock,
          (struct lock_total){.acquired = 1,
                              .waits = end_wait(tracker, occurrence->emitter, lock, true)});
    lock->step = ACQUIRED;
}

static void on_release(struct tracker *tracker, struct occurrence *occurrence) {
    struct held_lock *lock = find_lockdep(tracker, occurrence);
    if (lock)
        abandon(tracker, occurrence->emitter, lock);
}

void locks_finish_thread(struct tracker *tracker, struct thread *thread) {
    ARRAY_FOR_EACH (lock, &thread->calls->locks)
        end_wait(tracker, thread, lock, false);
    free(thread->calls->locks.items);
}

void locks_close(struct tracker *tracker) {
    if (tracker->locks)
        store_totals(tracker);
    free(tracker->locks);
}

const struct handler LOCK_HANDLERS[] = {
    {"contention_begin", on_contention_begin, NULL},
    {"contention_end", on_contention_end, NULL},
    {"lock_acquire", on_acquire, NULL},
    {"lock_contended", on_contended, NULL},
    {"lock_acquired", on_acquired, NULL},
    {"lock_release", on_release, NULL},
    {0},
};
