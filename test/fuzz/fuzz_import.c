/*
 * The libFuzzer target: a whole import, into memory. run.py aims it at one reader or wrapper by
 * the seeds that it gives.
 */
#include <sqlite3.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tpimport.h"

/* What has to hold of any database, whatever the input. */
static const char BROKEN_RULES[] =
    "SELECT 1 FROM thread_state WHERE dur < -1 OR utid NOT IN (SELECT utid FROM thread) UNION ALL "
    "SELECT 1 FROM ftrace_event WHERE name IS NULL OR utid NOT IN (SELECT utid FROM thread) "
    "UNION ALL SELECT 1 FROM _wait WHERE dur < 0 OR state_dur < 0 OR utid NOT IN "
    "(SELECT utid FROM thread) UNION ALL SELECT 1 FROM slice WHERE dur < -1 UNION ALL "
    "SELECT 1 FROM block_request WHERE complete_ts < issue_ts OR issue_ts < queue_ts";

static int crash(void *context, int count, char **values, char **names) {
    (void)context;
    (void)count;
    (void)values;
    (void)names;
    abort();
}

/*
 * Making the views takes SQLite thousands of small allocations, which under the sanitizer would
 * cost more than the import. It is not what we fuzz, so it gets to use its small blocks again.
 */
enum { SMALL_BLOCK = 256 };

struct block {
    struct block *next_free;
    size_t size;
};

static struct block *free_blocks;

static int rounded_size(int size) {
    return size < SMALL_BLOCK ? SMALL_BLOCK : (size + 7) / 8 * 8;
}

static int block_size(void *memory) {
    return (int)((struct block *)memory)[-1].size;
}

static void *take_block(int size) {
    struct block *block = size <= SMALL_BLOCK ? free_blocks : NULL;
    if (block)
        free_blocks = block->next_free;
    else if (!(block = malloc(sizeof *block + (size_t)rounded_size(size))))
        return NULL;
    block->size = (size_t)rounded_size(size);
    return block + 1;
}

static void give_block(void *memory) {
    struct block *block = (struct block *)memory - 1;
    if (block->size > SMALL_BLOCK) {
        free(block);
        return;
    }
    block->next_free = free_blocks;
    free_blocks = block;
}

static void *resize_block(void *memory, int size) {
    struct block *block =
        realloc((struct block *)memory - 1, sizeof *block + (size_t)rounded_size(size));
    if (!block)
        return NULL;
    block->size = (size_t)rounded_size(size);
    return block + 1;
}

static int start_blocks(void *context) {
    (void)context;
    return SQLITE_OK;
}

int LLVMFuzzerInitialize(int *count, char ***arguments);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerInitialize(int *count, char ***arguments) {
    (void)count;
    (void)arguments;
    sqlite3_mem_methods blocks = {take_block, give_block,   resize_block,
                                  block_size, rounded_size, start_blocks};
    sqlite3_config(SQLITE_CONFIG_SINGLETHREAD);
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    return sqlite3_config(SQLITE_CONFIG_MALLOC, &blocks);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    int fd = memfd_create("input", 0);
    sqlite3 *db;
    if (fd < 0 || pwrite(fd, data, size, 0) != (ssize_t)size || sqlite3_open(":memory:", &db))
        abort();
    struct tpimport_options options = {.size = sizeof options, .threads = 1};
    if (size % 8 == 7) {
        options.from = (struct tpimport_time){TPIMPORT_AFTER_START, 1200 * 1000};
        options.to = (struct tpimport_time){TPIMPORT_AFTER_START, 2500 * 1000};
    }
    struct tpimport *import = tpimport_new(&options);
    tpimport_output_db(import, db);
    int result = tpimport_read_fd(import, fd, "input");
    /* Nothing but the input is to blame here, so any other failure is a fault of ours. */
    if (result != TPIMPORT_OK && result != TPIMPORT_BAD_INPUT && result != TPIMPORT_LIMIT)
        abort();
    if (result == TPIMPORT_OK && sqlite3_exec(db, BROKEN_RULES, crash, NULL, NULL))
        abort();
    tpimport_free(import);
    sqlite3_close(db);
    close(fd);
    return 0;
}
