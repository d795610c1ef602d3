/*
 * The loadable SQLite extension:
 *
 *     .load tpimport
 *     SELECT tpimport('trace.dat', 'inodes', 'inodes.txt');
 *     SELECT EXTRACT_ARG(arg_set_id, 'delay') FROM instants;
 */
#include <sqlite3ext.h>
#include <string.h>

#include "tpimport.h"

SQLITE_EXTENSION_INIT1

static void add_warning(void *warnings, const char *message) {
    sqlite3_str_appendf(warnings, "%s%s", sqlite3_str_length(warnings) ? "\n" : "", message);
}

static struct tpimport_time time_of(sqlite3_value *value) {
    return (struct tpimport_time){TPIMPORT_ABSOLUTE, sqlite3_value_int64(value)};
}

static int set_option(struct tpimport_options *options, const char *name, sqlite3_value *value) {
    int is_integer = sqlite3_value_type(value) == SQLITE_INTEGER;
    if (!strcmp(name, "inodes"))
        options->inodes_path = (const char *)sqlite3_value_text(value);
    else if (!strcmp(name, "kallsyms"))
        options->kallsyms_path = (const char *)sqlite3_value_text(value);
    else if (!strcmp(name, "arch"))
        options->arch = (const char *)sqlite3_value_text(value);
    else if (!strcmp(name, "strict") && is_integer)
        options->flags = sqlite3_value_int(value) ? TPIMPORT_STRICT : 0;
    else if (!strcmp(name, "from") && is_integer)
        options->from = time_of(value);
    else if (!strcmp(name, "to") && is_integer)
        options->to = time_of(value);
    else
        return 0;
    return 1;
}

static int import_from(struct tpimport *import, sqlite3_value *input) {
    if (sqlite3_value_type(input) != SQLITE_BLOB)
        return tpimport_read_path(import, (const char *)sqlite3_value_text(input));
    const void *bytes = sqlite3_value_blob(input);
    tpimport_push(import, bytes, (size_t)sqlite3_value_bytes(input));
    return tpimport_finish(import);
}

/* tpimport(path or blob [, option, value]...) returns the warnings, or NULL if there are none. */
static void import_function(sqlite3_context *context, int count, sqlite3_value **arguments) {
    struct tpimport_options options = {.size = sizeof options, .warning = add_warning};
    int valid = count % 2;
    for (int i = 1; valid && i < count; i += 2) {
        const char *name = (const char *)sqlite3_value_text(arguments[i]);
        valid = name && set_option(&options, name, arguments[i + 1]);
    }
    if (!valid) {
        sqlite3_result_error(context,
                             "usage: tpimport(trace [, option, value]...), where the options are "
                             "'inodes', 'kallsyms' and 'arch' (text), and 'strict', 'from' and "
                             "'to' (integers)",
                             -1);
        return;
    }
    options.context = sqlite3_str_new(NULL);
    struct tpimport *import = tpimport_new(&options);
    tpimport_output_db(import, sqlite3_context_db_handle(context));
    int result = import_from(import, arguments[0]);
    sqlite3_result_text(context, sqlite3_str_finish(options.context), -1, sqlite3_free);
    if (result != TPIMPORT_OK)
        sqlite3_result_error(context, tpimport_error(import), -1);
    tpimport_free(import);
}

TPIMPORT_API int sqlite3_tpimport_init(sqlite3 *db, char **error, const sqlite3_api_routines *api);

int sqlite3_tpimport_init(sqlite3 *db, char **error, const sqlite3_api_routines *api) {
    (void)error;
    SQLITE_EXTENSION_INIT2(api)
    /* It reads files, so a view or trigger in someone else's database must not call it. */
    int result = sqlite3_create_function(db, "tpimport", -1, SQLITE_UTF8 | SQLITE_DIRECTONLY, NULL,
                                         import_function, NULL, NULL);
    return result == SQLITE_OK ? tpimport_add_functions(db) : result;
}
