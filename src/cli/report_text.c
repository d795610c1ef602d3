/* A report as a person reads it: the trace, the verdict, the tables, and what is missing. */
#include "cli/display.h"
#include "cli/report.h"

/* Below this share of its time awake, I/O is not what to look at. */
static const double NEGLIGIBLE_SHARE = 0.1;

static const char *plural(int64_t count) {
    return count == 1 ? "" : "s";
}

static void print_trace(const struct table *trace) {
    int64_t cpus = table_int(trace, 0, "cpus");
    printf("%s of trace, from %s", show_duration(table_int(trace, 0, "trace_dur")).text,
           show_timestamp(table_int(trace, 0, "start_ts"), 6).text);
    if (cpus)
        printf(", on %lld CPU%s", (long long)cpus, plural(cpus));
    if (table_text(trace, 0, "kernel").at) {
        fputs(", Linux ", stdout);
        print_escaped(stdout, table_text(trace, 0, "kernel"));
    }
    putchar('\n');
}

static void print_total(const struct table *total, int64_t trace_dur) {
    int64_t waits = table_int(total, 0, "waits"), wall = table_int(total, 0, "wall_dur");
    if (!waits) {
        puts(table_int(total, 0, "unexplained_dur") || !table_int(total, 0, "has_evidence")
                 ? "\nThe trace shows no wait on I/O, but it cannot rule one out."
                 : "\nNo thread waited on I/O. It is not the problem here.");
        return;
    }
    if (!table_int(total, 0, "measured_waits")) {
        printf("\nI/O wait: %s wait%s, of unknown length.\n", show_count(waits).text,
               plural(waits));
        return;
    }
    printf("\nI/O wait: %s of thread time, in %s wait%s.\n",
           show_duration(table_int(total, 0, "total_dur")).text, show_count(waits).text,
           plural(waits));
    if (trace_dur)
        printf("Someone was waiting for %s, %s of the trace.\n", show_duration(wall).text,
               show_share((double)wall / (double)trace_dur).text);
}

static void print_verdict(const struct table *chosen) {
    int64_t threads = table_int(chosen, 0, "threads"), awake = table_int(chosen, 0, "awake_dur");
    int64_t io = table_int(chosen, 0, "io_dur"),
            unexplained = table_int(chosen, 0, "unexplained_dur");
    putchar('\n');
    print_escaped(stdout, table_text(chosen, 0, "name"));
    if (threads > 1)
        printf(" (%lld threads)", (long long)threads);
    if (!awake)
        puts(" was never seen awake.");
    else if ((double)io >= NEGLIGIBLE_SHARE * (double)awake)
        printf(" lost %s to I/O, %s of the time that it had work.\n", show_duration(io).text,
               show_share((double)io / (double)awake).text);
    else if ((double)(io + unexplained) >= NEGLIGIBLE_SHARE * (double)awake)
        printf(" was blocked for %s, and the trace does not say whether on I/O.\n",
               show_duration(unexplained).text);
    else
        printf(": I/O is not the problem. It took %s, %s of the time that it had work.\n",
               show_duration(io).text, show_share((double)io / (double)awake).text);
}

static void print_notes(const struct table *notes) {
    if (notes->rows)
        puts("\nWhat the trace cannot tell");
    for (size_t row = 0; row < notes->rows; row++) {
        fputs("  ", stdout);
        print_escaped(stdout, table_text(notes, row, "note"));
        for (struct str rest = table_text(notes, row, "command"); rest.length;) {
            fputs("\n      ", stdout);
            print_escaped(stdout, str_take_until(&rest, '\n'));
        }
        putchar('\n');
    }
}

void report_print_text(const struct report *report) {
    const struct table *trace = report_table(report, "trace");
    if (trace->rows)
        print_trace(trace);
    if (report_table(report, "total")->rows)
        print_total(report_table(report, "total"), table_int(trace, 0, "trace_dur"));
    if (report_table(report, "chosen")->rows)
        print_verdict(report_table(report, "chosen"));
    for (const struct table *table = report->tables; table < report->tables + report->count;
         table++) {
        /* A table that says only "unknown" is left to the notes. */
        bool is_empty = !table->rows || (table->rows == 1 && !table->section->is_grouped &&
                                         sqlite3_value_type(table->cells.items[0]) == SQLITE_NULL &&
                                         report_table(report, "notes")->rows);
        if (table->section->title && !is_empty)
            table_print_text(table, stdout);
    }
    print_notes(report_table(report, "notes"));
}
