/*
 * Gets rows into SQLite in bulk. The trackers' thread fills blocks of rows, and the thread that
 * called the library inserts them, since that one may hold the connection's mutex.
 */
#pragma once

#include <pthread.h>

#include "events/event.h"
#include "storage/database.h"
#include "util/array.h"

/* See sql/tables.sql. */
enum table {
    TABLE_TIMELINE,
    TABLE_LATE,
    TABLE_BLOCKED_STATE,
    TABLE_ARG,
    TABLE_NAME,
    TABLE_STATE,
    TABLE_STACK,
    TABLE_THREAD,
    TABLE_PROCESS,
    TABLE_TIME_TOTAL,
    TABLE_WAIT,
    TABLE_WAIT_CHAIN,
    TABLE_FILE,
    TABLE_FILE_OP,
    TABLE_DISK,
    TABLE_LATENCY,
    TABLE_BLOCK_REQUEST,
    TABLE_TRACK,
    TABLE_SLICE,
    TABLE_COUNTER,
    TABLE_SYSCALL,
    TABLE_SYSCALL_TOTAL,
    TABLE_LOCK_WAIT,
    TABLE_LOCK_TOTAL,
    TABLE_DATA_LOSS,
    TABLE_STAT,
    TABLE_METADATA,
    TABLE_BOUNDS,
    TABLE_COUNT
};

enum { BLOCK_CELLS = 12 * 1024 };

struct row_block {
    struct row_block *next;
    enum table table;
    int columns;
    size_t cell_count;
    buffer text;
    /* The timeline needs only these, with UNKNOWN for NULL. A text's is its offset. */
    int64_t numbers[BLOCK_CELLS];
    struct cell_form {
        uint32_t kind : 3, length : 29;
    } forms[BLOCK_CELLS];
};

struct writer {
    struct status *status;
    struct database *database;
    struct row_block *filling[TABLE_COUNT];
    struct sqlite3_stmt *inserts[TABLE_COUNT][2]; /* For one row, and for many. */
    void (*produce)(void *context);
    void (*after_block)(void *context);
    void *context;

    bool is_threaded, producer_done;
    pthread_mutex_t lock;
    pthread_cond_t has_blocks, has_room;
    struct row_block *queue, *spare;
    int queued;
    unsigned blocks_submitted;
};

void writer_init(struct writer *writer, struct database *database);
/*
 * Runs `produce`, on another thread if `threaded`, and inserts its rows. `after_block` is called
 * now and then on this thread. Both get the context.
 */
void writer_run(struct writer *writer, bool threaded, void (*produce)(void *context),
                void (*after_block)(void *context), void *context);
void writer_release(struct writer *writer);

/* Copies the row. Bytes that are not UTF-8 become U+FFFD. */
void writer_add(struct writer *writer, enum table table, const struct value *cells, int columns);

struct row_block *writer_next_block(struct writer *writer, enum table table, int columns);

/* The numbers of a new row, which is all that the timeline has to fill in. NULL on failure. */
static inline int64_t *writer_new_row(struct writer *writer, enum table table, int columns) {
    struct row_block *block = writer->filling[table];
    if ((!block || block->cell_count + (size_t)columns > BLOCK_CELLS) &&
        !(block = writer_next_block(writer, table, columns)))
        return NULL;
    block->cell_count += (size_t)columns;
    return block->numbers + block->cell_count - columns;
}

#define WRITE_ROW(writer, table, ...)                                                              \
    do {                                                                                           \
        const struct value cells_[] = {__VA_ARGS__};                                               \
        writer_add(writer, table, cells_, (int)COUNT_OF(cells_));                                  \
    } while (0)
