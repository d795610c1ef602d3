/* Each function lists its cells in the order of sql/tables.sql. */
#include "storage/rows.h"

#include <stdio.h>

#define STORE(table, ...) WRITE_ROW(&storage->writer, table, __VA_ARGS__)

enum { DEVICE_TEXT_SIZE = 24 };

static struct value id_or_null(int64_t id) {
    return known_int(id ? id : UNKNOWN);
}

static struct value unless_negative(int64_t number) {
    return known_int(number < 0 ? UNKNOWN : number);
}

static struct value device_text(int64_t dev, char text[DEVICE_TEXT_SIZE]) {
    snprintf(text, DEVICE_TEXT_SIZE, "%u:%u", major((dev_t)dev), minor((dev_t)dev));
    return known_text(str_of(dev == UNKNOWN ? NULL : text));
}

static struct value time_for(const struct time_by_use *time, enum time_use use) {
    return known_int(time ? time->of[use] : UNKNOWN);
}

#define TIME_CELLS(time)                                                                           \
    time_for(time, USE_RUNNING), time_for(time, USE_RUNNABLE), time_for(time, USE_SLEEP),          \
        time_for(time, USE_IOWAIT), time_for(time, USE_BLOCKED), time_for(time, USE_INDIRECT)

void store_thread(struct storage *storage, const struct thread_row *row) {
    STORE(TABLE_THREAD, int_value(row->utid), int_value(row->tid), known_text(row->name),
          known_int(row->start_ts), known_int(row->end_ts), unless_negative(row->upid),
          known_int(row->is_main_thread), int_value(row->is_kernel_thread),
          int_value(row->machine_id));
}

void store_process(struct storage *storage, const struct process_row *row) {
    STORE(TABLE_PROCESS, int_value(row->upid), int_value(row->pid), known_text(row->name),
          known_int(row->start_ts), known_int(row->end_ts), unless_negative(row->parent_upid),
          known_int(row->uid), known_text(row->cmdline), int_value(row->machine_id));
}

void store_time_total(struct storage *storage, int32_t utid, int64_t machine_id, int64_t cpu,
                      const struct time_total *row) {
    STORE(TABLE_TIME_TOTAL, unless_negative(utid), int_value(machine_id), unless_negative(cpu),
          known_int(row->priority == NO_PRIORITY ? UNKNOWN : row->priority), int_value(row->state),
          int_value(row->total.count), int_value(row->total.dur), int_value(row->total.max_dur),
          int_value(row->total.max_ts));
}

void store_blocked_state(struct storage *storage, int64_t state_id, int64_t io_wait,
                         uint32_t function) {
    STORE(TABLE_BLOCKED_STATE, int_value(state_id), known_int(io_wait), id_or_null(function));
}

void store_stack(struct storage *storage, int64_t id, struct str frames, int64_t user_id,
                 int64_t kernel_id) {
    STORE(TABLE_STACK, int_value(id), known_text(frames), id_or_null(user_id),
          id_or_null(kernel_id));
}

void store_wait(struct storage *storage, const struct wait_row *row) {
    STORE(TABLE_WAIT, int_value(row->id), known_int(row->io_wait), int_value(row->utid),
          int_value(row->ts), known_int(row->dur), int_value(row->unfinished),
          id_or_null(row->evidence), id_or_null(row->function), id_or_null(row->kind),
          id_or_null(row->file_id), id_or_null(row->file_evidence), id_or_null(row->disk_id),
          id_or_null(row->stack_id), id_or_null(row->syscall), id_or_null(row->slice_id),
          id_or_null(row->state), id_or_null(row->state_id), known_int(row->state_ts),
          known_int(row->state_dur), int_value(row->indirect_dur), unless_negative(row->waker_utid),
          id_or_null(row->waker_context));
}

void store_chain(struct storage *storage, const struct chain_row *row) {
    STORE(TABLE_WAIT_CHAIN, id_or_null(row->state_id), int_value(row->utid), int_value(row->ts),
          int_value(row->dur), int_value(row->state), int_value(row->waker_utid),
          int_value(row->iowait_id), int_value(row->depth), int_value(row->overlap));
}

void store_file(struct storage *storage, int64_t id, int64_t machine_id, struct file_key file,
                struct str path) {
    char text[DEVICE_TEXT_SIZE];
    STORE(TABLE_FILE, int_value(id), int_value(machine_id), device_text(file.dev, text),
          known_int(file.ino), known_text(path));
}

void store_file_op(struct storage *storage, const struct file_op_row *row) {
    STORE(TABLE_FILE_OP, int_value(row->ts), int_value(row->dur), int_value(row->utid),
          int_value(row->op), id_or_null(row->file_id), TIME_CELLS(row->time));
}

void store_disk(struct storage *storage, int64_t id, int64_t machine_id, int64_t dev,
                int64_t busy_dur, int64_t max_depth) {
    char text[DEVICE_TEXT_SIZE];
    STORE(TABLE_DISK, int_value(id), int_value(machine_id), device_text(dev, text),
          known_int(busy_dur), known_int(max_depth));
}

void store_latency(struct storage *storage, int64_t disk_id, int64_t latency, int64_t at_most) {
    STORE(TABLE_LATENCY, int_value(disk_id), int_value(latency), int_value(at_most));
}

void store_request(struct storage *storage, const struct request_row *row) {
    STORE(TABLE_BLOCK_REQUEST, int_value(row->disk_id), known_int(row->issue_ts),
          known_int(row->complete_ts), known_int(row->bytes), unless_negative(row->utid),
          known_int(row->queue_ts), known_int(row->sector), text_value(str_of(row->rwbs)),
          known_int(row->error), int_value(row->requeues));
}

void store_track(struct storage *storage, int64_t id, const char *type, struct str name,
                 int32_t utid, int32_t upid) {
    STORE(TABLE_TRACK, int_value(id), text_value(str_of(type)), known_text(name),
          unless_negative(utid), unless_negative(upid));
}

void store_slice(struct storage *storage, const struct slice_row *row) {
    STORE(TABLE_SLICE, int_value(row->id), int_value(row->ts), int_value(row->dur),
          known_text(row->name), int_value(row->track_id), int_value(row->depth),
          id_or_null(row->parent_id), known_int(row->dur < 0 ? row->known_dur : UNKNOWN),
          TIME_CELLS(row->time));
}

/* The column's affinity turns the text into a number, whatever the process's locale. */
void store_counter(struct storage *storage, int64_t ts, int64_t track_id, struct str number) {
    STORE(TABLE_COUNTER, int_value(ts), int_value(track_id), text_value(number));
}

void store_syscall(struct storage *storage, struct syscall_key key, int64_t ts, int64_t dur,
                   int64_t ret) {
    STORE(TABLE_SYSCALL, int_value(ts), int_value(dur), int_value(key.utid), known_int(key.nr),
          id_or_null(key.name), known_int(ret));
}

void store_syscall_total(struct storage *storage, struct syscall_key key, const struct total *total,
                         int64_t errors) {
    STORE(TABLE_SYSCALL_TOTAL, int_value(key.utid), known_int(key.nr), id_or_null(key.name),
          int_value(total->count), int_value(errors), int_value(total->dur),
          int_value(total->max_dur));
}

void store_lock_wait(struct storage *storage, int32_t utid, struct str lock, uint32_t type,
                     int64_t ts, int64_t dur) {
    STORE(TABLE_LOCK_WAIT, int_value(ts), int_value(dur), int_value(utid), known_text(lock),
          id_or_null(type));
}

void store_lock_total(struct storage *storage, int32_t utid, struct str lock, uint32_t type,
                      const struct lock_total *total) {
    STORE(TABLE_LOCK_TOTAL, int_value(utid), known_text(lock), id_or_null(type),
          int_value(total->acquired), int_value(total->contended), int_value(total->averaged_over),
          int_value(total->waits.dur), int_value(total->waits.max_dur));
}

void store_data_loss(struct storage *storage, int64_t machine_id, const struct gap *gap, int64_t ts,
                     int64_t dur) {
    STORE(TABLE_DATA_LOSS, unless_negative(gap->cpu), int_value(ts), int_value(dur),
          known_int(gap->count), int_value(machine_id));
}

void store_metadata(struct storage *storage, int64_t machine_id, const char *name,
                    struct value value) {
    if (value.kind == VALUE_INT || value.length)
        STORE(TABLE_METADATA, text_value(str_of(name)), value, known_int(machine_id));
}

void store_bounds(struct storage *storage, int64_t start_ts, int64_t end_ts) {
    STORE(TABLE_BOUNDS, int_value(start_ts), int_value(end_ts));
}

void store_stats(struct storage *storage, const struct stats *stats) {
    for (int id = 0; id < STAT_COUNT; id++) {
        const struct stat_kind *kind = &STAT_KINDS[id];
        char place[PLACE_TEXT_SIZE];
        STORE(TABLE_STAT, text_value(str_of(kind->name)), text_value(str_of(kind->severity)),
              int_value(stats->of[id].value),
              known_text(str_of(place_text(stats->of[id].first, place))),
              text_value(str_of(kind->description)));
    }
}
