#include "storage/writer.h"

#include <stdio.h>
#include <unistr.h>
#include <utlist.h>

#include "storage/sqlite.h"

enum {
    CELLS_PER_INSERT = 384,
    MOST_QUEUED_BLOCKS = 48,
    MOST_BLOCK_TEXT = 256 * KIB,
    BLOCKS_PER_SYNC = 64,
};

static const char *const TABLE_NAMES[TABLE_COUNT] = {
    [TABLE_TIMELINE] = "_timeline",
    [TABLE_LATE] = "_late",
    [TABLE_BLOCKED_STATE] = "_blocked_state",
    [TABLE_ARG] = "_arg",
    [TABLE_NAME] = "_name",
    [TABLE_STATE] = "_state",
    [TABLE_STACK] = "_stack_part",
    [TABLE_THREAD] = "_thread",
    [TABLE_PROCESS] = "_process",
    [TABLE_TIME_TOTAL] = "_time_total",
    [TABLE_WAIT] = "_wait",
    [TABLE_WAIT_CHAIN] = "_wait_chain",
    [TABLE_FILE] = "_file",
    [TABLE_FILE_OP] = "_file_op",
    [TABLE_DISK] = "_disk",
    [TABLE_LATENCY] = "_latency",
    [TABLE_BLOCK_REQUEST] = "_block_request",
    [TABLE_TRACK] = "_track",
    [TABLE_SLICE] = "_slice",
    [TABLE_COUNTER] = "_counter",
    [TABLE_SYSCALL] = "_syscall",
    [TABLE_SYSCALL_TOTAL] = "_syscall_total",
    [TABLE_LOCK_WAIT] = "_lock_wait",
    [TABLE_LOCK_TOTAL] = "_lock_total",
    [TABLE_DATA_LOSS] = "_data_loss",
    [TABLE_STAT] = "_stat",
    [TABLE_METADATA] = "_metadata",
    [TABLE_BOUNDS] = "_bounds",
};

void writer_init(struct writer *writer, struct database *database) {
    *writer = (struct writer){.status = database->status,
                              .database = database,
                              .lock = PTHREAD_MUTEX_INITIALIZER,
                              .has_blocks = PTHREAD_COND_INITIALIZER,
                              .has_room = PTHREAD_COND_INITIALIZER};
}

static sqlite3_stmt *prepare_insert(struct writer *writer, const struct row_block *block,
                                    size_t cells) {
    sqlite3_str *sql = sqlite3_str_new(NULL);
    /* An event may repeat a field's name. Neither clause needs a statement journal. */
    sqlite3_str_appendf(sql, "INSERT OR %s INTO main.%s VALUES (?",
                        block->table == TABLE_ARG ? "IGNORE" : "FAIL", TABLE_NAMES[block->table]);
    for (size_t i = 1; i < cells; i++)
        sqlite3_str_appendall(sql, i % (size_t)block->columns ? ",?" : "),(?");
    sqlite3_str_appendall(sql, ")");
    char *text = sqlite3_str_finish(sql);
    sqlite3_stmt *statement = NULL;
    if (!text)
        fail_memory(writer->status);
    else if (sqlite3_prepare_v2(writer->database->db, text, -1, &statement, NULL) != SQLITE_OK)
        database_fail(writer->database);
    sqlite3_free(text);
    return statement;
}

static inline int bind_cell(sqlite3_stmt *statement, int index, const struct row_block *block,
                            size_t cell) {
    int64_t number = block->numbers[cell];
    struct cell_form form = block->table == TABLE_TIMELINE
                                ? (struct cell_form){number == UNKNOWN ? VALUE_NULL : VALUE_INT, 0}
                                : block->forms[cell];
    if (form.kind == VALUE_INT)
        return sqlite3_bind_int64(statement, index, number);
    if (form.kind == VALUE_TEXT)
        return sqlite3_bind_text(statement, index, form.length ? block->text.items + number : "",
                                 form.length, SQLITE_STATIC);
    /* Stacks are long and repeat, so `args` looks them up. Only they are stored as reals. */
    if (form.kind == VALUE_STACK_ID)
        return sqlite3_bind_double(statement, index, (double)number);
    return sqlite3_bind_null(statement, index);
}

static void insert_block(struct writer *writer, const struct row_block *block) {
    size_t row = (size_t)block->columns, many = CELLS_PER_INSERT / row * row;
    for (size_t done = 0; done < block->cell_count && !failed(writer->status);) {
        sqlite3_stmt **inserts = writer->inserts[block->table];
        /* The long statement is slow to prepare, so a few rows do without. */
        bool in_bulk = block->cell_count - done >= (inserts[1] ? many : 8 * many);
        size_t count = in_bulk ? many : row;
        if (!inserts[in_bulk] && !(inserts[in_bulk] = prepare_insert(writer, block, count)))
            return;
        sqlite3_stmt *statement = inserts[in_bulk];
        int result = SQLITE_OK;
        for (size_t i = 0; i < count; i++)
            result |= bind_cell(statement, (int)i + 1, block, done + i);
        if (result != SQLITE_OK || sqlite3_step(statement) != SQLITE_DONE)
            database_fail(writer->database);
        sqlite3_reset(statement);
        done += count;
    }
    writer->after_block(writer->context);
}

/* Hands a block over, and returns one that is free to fill, if there is one. */
static struct row_block *submit(struct writer *writer, struct row_block *block) {
    if (++writer->blocks_submitted % BLOCKS_PER_SYNC == 0)
        output_file_start_sync(&writer->database->file);
    if (!writer->is_threaded) {
        insert_block(writer, block);
        return block;
    }
    pthread_mutex_lock(&writer->lock);
    while (writer->queued == MOST_QUEUED_BLOCKS)
        pthread_cond_wait(&writer->has_room, &writer->lock);
    LL_APPEND(writer->queue, block);
    writer->queued++;
    pthread_cond_signal(&writer->has_blocks);
    struct row_block *spare = writer->spare;
    if (spare)
        writer->spare = spare->next;
    pthread_mutex_unlock(&writer->lock);
    return spare;
}

struct row_block *writer_next_block(struct writer *writer, enum table table, int columns) {
    struct row_block *block = writer->filling[table];
    if (block)
        block = submit(writer, block);
    if (!block && !failed(writer->status))
        block = allocate(writer->status, sizeof *block);
    if (block) {
        block->table = table;
        block->columns = columns;
        block->cell_count = block->text.count = 0;
    }
    return writer->filling[table] = block;
}

static void append_as_utf8(struct status *status, buffer *target, struct str text) {
    while (text.length) {
        const char *invalid = (const char *)u8_check((const uint8_t *)text.at, text.length);
        struct str valid = invalid ? str_between(text.at, invalid) : text;
        buffer_append(status, target, valid);
        if (invalid)
            buffer_append(status, target, STR("\xef\xbf\xbd"));
        text = str_after(text, valid.length + 1);
    }
}

void writer_add(struct writer *writer, enum table table, const struct value *cells, int columns) {
    if (writer->filling[table] && writer->filling[table]->text.count > MOST_BLOCK_TEXT)
        writer_next_block(writer, table, columns);
    int64_t *numbers = writer_new_row(writer, table, columns);
    if (!numbers)
        return;
    struct row_block *block = writer->filling[table];
    struct cell_form *forms = block->forms + (numbers - block->numbers);
    for (int i = 0; i < columns; i++) {
        size_t start = block->text.count;
        bool is_text = cells[i].kind == VALUE_TEXT;
        if (is_text)
            append_as_utf8(writer->status, &block->text, value_bytes(&cells[i]));
        numbers[i] = is_text ? (int64_t)start : cells[i].number;
        forms[i] = (struct cell_form){cells[i].kind, (uint32_t)(block->text.count - start)};
    }
}

static void free_blocks(struct row_block *block) {
    while (block) {
        struct row_block *next = block->next;
        free(block->text.items);
        free(block);
        block = next;
    }
}

static void *produce_all(void *context) {
    struct writer *writer = context;
    writer->produce(writer->context);
    for (int table = 0; table < TABLE_COUNT; table++) {
        struct row_block *spare = writer->filling[table];
        if (spare && (spare = submit(writer, spare))) {
            spare->next = NULL;
            free_blocks(spare);
        }
        writer->filling[table] = NULL;
    }
    pthread_mutex_lock(&writer->lock);
    writer->producer_done = true;
    pthread_cond_signal(&writer->has_blocks);
    pthread_mutex_unlock(&writer->lock);
    return NULL;
}

/* After a failure it goes on taking blocks, so that the producer never waits for ever. */
static void insert_queued(struct writer *writer) {
    pthread_mutex_lock(&writer->lock);
    while (writer->queue || !writer->producer_done) {
        struct row_block *block = writer->queue;
        if (!block) {
            pthread_cond_wait(&writer->has_blocks, &writer->lock);
            continue;
        }
        writer->queue = block->next;
        /* Waking the producer costs this thread time, so it does that seldom. */
        if (--writer->queued == MOST_QUEUED_BLOCKS * 3 / 4)
            pthread_cond_signal(&writer->has_room);
        pthread_mutex_unlock(&writer->lock);
        insert_block(writer, block);
        pthread_mutex_lock(&writer->lock);
        LL_PREPEND(writer->spare, block);
    }
    pthread_mutex_unlock(&writer->lock);
}

void writer_run(struct writer *writer, bool threaded, void (*produce)(void *context),
                void (*after_block)(void *context), void *context) {
    writer->produce = produce;
    writer->after_block = after_block;
    writer->context = context;
    writer->is_threaded = threaded;
    pthread_t producer;
    if (threaded && pthread_create(&producer, NULL, produce_all, writer) == 0) {
        insert_queued(writer);
        pthread_join(producer, NULL);
    } else {
        writer->is_threaded = false;
        produce_all(writer);
    }
}

void writer_release(struct writer *writer) {
    for (int table = 0; table < TABLE_COUNT; table++) {
        sqlite3_finalize(writer->inserts[table][0]);
        sqlite3_finalize(writer->inserts[table][1]);
    }
    free_blocks(writer->spare);
}
