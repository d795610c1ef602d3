/* Names for kernel addresses, and for the ids that Perfetto records in their place. */
#pragma once

#include "events/event.h"
#include "util/map.h"

struct symbol {
    uint64_t key;
    uint32_t name; /* An offset in `names`. */
    bool is_data;
};

struct symbols {
    ARRAY(struct symbol) by_address, by_id;
    buffer names;
    struct map id_names;    /* Perfetto repeats each name in every read pass. */
    uint64_t listed_text;   /* Where the list puts the symbol _text, */
    uint64_t recorded_text; /* and where the traced boot had it. 0 when unknown. */
};

/* Returns whether the line is one of /proc/kallsyms. */
bool symbols_add_line(struct status *status, struct symbols *symbols, struct str line);
void symbols_add_table(struct status *status, struct symbols *symbols, struct str kallsyms);
void symbols_add_id(struct status *status, struct symbols *symbols, int64_t key, struct str name);
/* Call between the last addition and the first look-up. */
void symbols_sort(struct symbols *symbols);
void symbols_release(struct symbols *symbols);

/* `at` is NULL where there is no name. */
struct str symbols_code_name(const struct symbols *symbols, uint64_t address);
struct str symbols_data_name(const struct symbols *symbols, uint64_t address);
struct str symbols_id_name(const struct symbols *symbols, int64_t key);

/* Ids start afresh in each generation. */
static inline int64_t symbol_key(uint32_t generation, uint64_t id) {
    return (int64_t)((uint64_t)generation << 32 | (uint32_t)id);
}

static inline int64_t symbol_key_id(int64_t key) {
    return (uint32_t)key;
}
