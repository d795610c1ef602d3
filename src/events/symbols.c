#include "events/symbols.h"

/* Farther than this from a symbol, an address is in something that the list lacks. */
enum { LONGEST_FUNCTION = 256 * KIB, LONGEST_LOCK_HOLDER = 4 * KIB };

static bool add_name(struct status *status, struct symbols *symbols, struct str name,
                     uint32_t *offset) {
    *offset = (uint32_t)symbols->names.count;
    if (symbols->names.count > MAX_STRING_BYTES)
        return fail_limit(status, "the symbol table", MAX_STRING_BYTES,
                          "bytes of distinct strings");
    return buffer_append(status, &symbols->names, name) &&
           ARRAY_PUSH(status, &symbols->names, '\0');
}

bool symbols_add_line(struct status *status, struct symbols *symbols, struct str line) {
    int64_t address;
    if (!str_to_hex(str_take_word(&line), &address))
        return false;
    struct str type = str_take_word(&line);
    struct str name = str_first(str_take_word(&line), MAX_NAME_BYTES);
    if (type.length != 1 || !name.length)
        return false;
    /*
     * A restricted list has zeros. Absolute symbols and ARM's $x marks are no functions, and the
     * bounds of a section would hide the function that shares their address.
     */
    char kind = (char)(*type.at | 0x20);
    if (!address || kind == 'a' || *name.at == '$' || str_ends(name, STR("_text_start")) ||
        str_ends(name, STR("_text_end")))
        return true;
    if (str_equal(name, STR("_text")))
        symbols->listed_text = (uint64_t)address;
    struct symbol symbol = {.key = (uint64_t)address, .is_data = kind != 't' && kind != 'w'};
    if (add_name(status, symbols, name, &symbol.name))
        (void)ARRAY_PUSH(status, &symbols->by_address, symbol);
    return true;
}

void symbols_add_table(struct status *status, struct symbols *symbols, struct str kallsyms) {
    while (kallsyms.length && !failed(status))
        symbols_add_line(status, symbols, str_take_until(&kallsyms, '\n'));
}

void symbols_add_id(struct status *status, struct symbols *symbols, int64_t key, struct str name) {
    name = str_first(name, MAX_NAME_BYTES);
    uint32_t *offset = map_find(&symbols->id_names, name);
    if (!offset && map_count(&symbols->id_names) == MAX_STRINGS)
        fail_limit(status, "the symbol table", MAX_STRINGS, "distinct strings");
    else if (!offset && (offset = map_add(status, &symbols->id_names, name, sizeof *offset)))
        add_name(status, symbols, name, offset);
    if (offset)
        (void)ARRAY_PUSH(status, &symbols->by_id,
                         (struct symbol){.key = (uint64_t)key, .name = *offset});
}

static int compare_symbols(const void *left, const void *right) {
    const struct symbol *a = left, *b = right;
    return a->key != b->key ? COMPARE(a->key, b->key) : COMPARE(a->name, b->name);
}

void symbols_sort(struct symbols *symbols) {
    ARRAY_SORT(&symbols->by_address, compare_symbols);
    ARRAY_SORT(&symbols->by_id, compare_symbols);
}

static const struct symbol *last_at_or_before(const struct symbol *items, size_t count,
                                              uint64_t key) {
    size_t low = 0, high = count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (items[middle].key <= key)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? &items[low - 1] : NULL;
}

static const struct symbol *symbol_within(const struct symbols *symbols, uint64_t address,
                                          uint64_t reach) {
    /* The list may come from another boot, with the kernel at another address. */
    if (symbols->listed_text && symbols->recorded_text)
        address += symbols->listed_text - symbols->recorded_text;
    const struct symbol *symbol =
        last_at_or_before(symbols->by_address.items, symbols->by_address.count, address);
    return symbol && address - symbol->key < reach ? symbol : NULL;
}

static struct str name_of(const struct symbols *symbols, const struct symbol *symbol) {
    return str_of(symbol ? symbols->names.items + symbol->name : NULL);
}

struct str symbols_code_name(const struct symbols *symbols, uint64_t address) {
    return name_of(symbols, symbol_within(symbols, address, LONGEST_FUNCTION));
}

struct str symbols_data_name(const struct symbols *symbols, uint64_t address) {
    const struct symbol *symbol = symbol_within(symbols, address, LONGEST_LOCK_HOLDER);
    return name_of(symbols, symbol && symbol->is_data ? symbol : NULL);
}

struct str symbols_id_name(const struct symbols *symbols, int64_t key) {
    const struct symbol *symbol =
        last_at_or_before(symbols->by_id.items, symbols->by_id.count, (uint64_t)key);
    return name_of(symbols, symbol && symbol->key == (uint64_t)key ? symbol : NULL);
}

void symbols_release(struct symbols *symbols) {
    free(symbols->by_address.items);
    free(symbols->by_id.items);
    free(symbols->names.items);
    map_clear(&symbols->id_names);
}
