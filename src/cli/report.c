#include "cli/report.h"

#include "cli/display.h"

enum { TEXT_ROWS = 5, OTHER_TOPIC_ROWS = 20, PAGE_ROWS = 200 };

#define TRACE                                                                                      \
    { "trace", NULL, 0, false }
#define IOWAIT_TABLES                                                                              \
    TRACE, {"total", NULL, 0, false}, {"threads", "Threads", 2, false},                            \
        {"files", "Files", 1, false}, {"disks", "Disks", 1, false},                                \
        {"functions", "Functions", 1, false}, {"longest", "Longest waits", 1, false}, {            \
        "notes", NULL, 0, false                                                                    \
    }

static const struct section IOWAIT[] = {IOWAIT_TABLES, {0}};
static const struct section PAGE[] = {IOWAIT_TABLES,
                                      {"kinds", NULL, 0, false},
                                      {"submitters", NULL, 0, false},
                                      {"timeline", NULL, 0, false},
                                      {"latencies", NULL, 0, false},
                                      {"flames", NULL, 0, false},
                                      {0}};
static const struct section FOLDED[] = {{"folded", NULL, 0, false}, {0}};
static const struct section CHOSEN[] = {TRACE,
                                        {"chosen", NULL, 0, false},
                                        {"time", "Time", 1, false},
                                        {"own_files", "Files", 1, false},
                                        {"behind", "Behind the I/O of", 2, false},
                                        {"slices", "Worst slices", 1, false},
                                        {"longest", "Longest waits", 1, false},
                                        {"notes", NULL, 0, false},
                                        {0}};
static const struct section TASKS[] = {
    TRACE, {"cpus", "CPUs", 1, false}, {"tasks", "Tasks", 4, true}, {0}};
static const struct section LOCKS[] = {TRACE, {"locks", "Locks", 1, false}, {0}};
static const struct section LOCK_THREADS[] = {
    TRACE, {"lock_threads", "Locking by thread", 2, false}, {0}};
static const struct section SYSCALLS[] = {TRACE, {"syscalls", "Syscalls", 3, true}, {0}};

static const struct topic {
    const char *name;
    const struct section *sections, *for_threads;
    const char *events; /* What to record when there is nothing to show. */
} TOPICS[] = {
    {"iowait", IOWAIT, CHOSEN, NULL},
    {"tasks", TASKS, TASKS, "-e sched:sched_switch -e sched:sched_waking"},
    {"locks", LOCKS, LOCK_THREADS, "-e lock:contention_begin -e lock:contention_end"},
    {"syscalls", SYSCALLS, SYSCALLS, "-e raw_syscalls:sys_enter -e raw_syscalls:sys_exit"},
};

const struct table *report_table(const struct report *report, const char *name) {
    static const struct table NONE = {0};
    for (size_t i = 0; i < report->count; i++)
        if (!strcmp(report->tables[i].section->name, name))
            return &report->tables[i];
    return &NONE;
}

static int find_topic(const struct arguments *arguments, const struct topic **topic) {
    const char *name = arguments->operand_count > 1 ? arguments->operands[1] : TOPICS->name;
    for (*topic = TOPICS; strcmp((*topic)->name, name) != 0;)
        if (++*topic == TOPICS + COUNT_OF(TOPICS))
            return complain_of_usage(
                "no topic is named %s; there are iowait, tasks, locks and syscalls", name);
    if (*topic != TOPICS && arguments->style >= STYLE_HTML)
        return complain_of_usage("--html and --folded are for the iowait topic");
    if (arguments->style == STYLE_HTML && (arguments->thread || arguments->process))
        return complain_of_usage(
            "--html shows all threads, and cannot go with --thread or --process");
    if (arguments->by_thread && (*topic)->sections != LOCKS)
        return complain_of_usage("-t is for the locks topic");
    return EXIT_DONE;
}

/* The queries see the threads to report on as the table `chosen`. */
static int choose_threads(struct report *report) {
    const struct arguments *arguments = report->arguments;
    sqlite3 *db = report->input.db;
    struct str sql = report_query("choose");
    sqlite3_stmt *statement = NULL;
    if (sqlite3_exec(db, "CREATE TEMP TABLE chosen(utid INTEGER PRIMARY KEY)", NULL, NULL, NULL) ||
        sqlite3_prepare_v2(db, sql.at, (int)sql.length, &statement, NULL))
        return input_complain(&report->input);
    sqlite3_bind_text(statement, 1, arguments->thread, -1, SQLITE_STATIC);
    sqlite3_bind_text(statement, 2, arguments->process, -1, SQLITE_STATIC);
    sqlite3_step(statement);
    if (sqlite3_finalize(statement) != SQLITE_OK)
        return input_complain(&report->input);
    if (!sqlite3_changes(db) && (arguments->thread || arguments->process))
        return complain("%s: no %s has the id or name %s; 'tpimport report INPUT tasks' lists them",
                        report->input.name, arguments->thread ? "thread" : "process",
                        arguments->thread ? arguments->thread : arguments->process);
    return EXIT_DONE;
}

static int64_t rows_wanted(const struct arguments *arguments, const struct topic *topic) {
    if (arguments->top >= 0)
        return arguments->top;
    if (arguments->style == STYLE_TEXT)
        return topic == TOPICS ? TEXT_ROWS : OTHER_TOPIC_ROWS;
    return arguments->style == STYLE_HTML ? PAGE_ROWS : 0;
}

static int load_tables(struct report *report, const struct topic *topic) {
    const struct arguments *arguments = report->arguments;
    const struct section *section = arguments->thread || arguments->process || arguments->by_thread
                                        ? topic->for_threads
                                        : topic->sections;
    if (arguments->style >= STYLE_HTML)
        section = arguments->style == STYLE_HTML ? PAGE : FOLDED;
    for (; section->name; section++) {
        struct table *table = &report->tables[report->count];
        if (table_load(table, report->input.db, section, rows_wanted(arguments, topic)) ==
            SQLITE_OK) {
            report->count++;
            continue;
        }
        table_release(table);
        const char *message = sqlite3_errmsg(report->input.db);
        if (!str_starts(str_of(message), STR("no such ")))
            return input_complain(&report->input);
        print_warning("%s: the part named %s is left out (%s); import the trace again to get it",
                      report->input.name, section->name, message);
    }
    return EXIT_DONE;
}

static void print_folded(const struct table *stacks) {
    for (size_t row = 0; row < stacks->rows; row++) {
        print_escaped(stdout, table_text(stacks, row, "stack"));
        printf(" %lld\n", (long long)table_int(stacks, row, "total_dur"));
    }
}

static int print(struct report *report, const struct topic *topic) {
    switch (report->arguments->style) {
    case STYLE_HTML:
        return report_write_page(report);
    case STYLE_FOLDED:
        print_folded(report_table(report, "folded"));
        break;
    case STYLE_CSV:
        tables_print_csv(report->tables, report->count, stdout);
        break;
    case STYLE_JSON:
        tables_print_json(report->tables, report->count, report->input.db, stdout);
        break;
    default:
        report_print_text(report);
        if (topic->events && report->count && !report->tables[report->count - 1].rows)
            printf("\nThe trace shows no %s%s. To record them:\n  trace-cmd record %s sleep 10\n",
                   topic->name,
                   report->arguments->thread || report->arguments->process ? " for these threads"
                                                                           : "",
                   topic->events);
    }
    return EXIT_DONE;
}

int run_report(const struct arguments *arguments) {
    struct report report = {.arguments = arguments};
    const struct topic *topic;
    int status = find_topic(arguments, &topic);
    if (status == EXIT_DONE)
        status = input_open(&report.input, arguments, arguments->operands[0]);
    if (status == EXIT_DONE) {
        input_limit_work(&report.input);
        status = input_apply_window(&report.input);
    }
    if (status == EXIT_DONE)
        status = choose_threads(&report);
    if (status == EXIT_DONE)
        status = load_tables(&report, topic);
    if (status == EXIT_DONE)
        status = tables_select(report.tables, &report.count, arguments);
    if (status == EXIT_DONE)
        status = print(&report, topic);
    for (size_t i = 0; i < report.count; i++)
        table_release(&report.tables[i]);
    input_close(&report.input);
    return status;
}
