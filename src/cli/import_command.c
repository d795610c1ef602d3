/* Runs the library for any command, with progress, warnings and signals; and `tpimport TRACE
 * OUT.db`. */
#include <fcntl.h>
#include <signal.h>
#include <time.h>
#include <unistd.h>

#include "cli/cli.h"
#include "cli/display.h"
#include "cli/input.h"

enum { BAR_WIDTH = 30, REDRAW_MS = 100 };

static const int STOPPING_SIGNALS[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE};
static _Atomic(struct tpimport *) running;
static volatile sig_atomic_t caught_signal;

struct progress {
    int64_t drawn_at_ms;
    bool is_shown;
};

static void stop_import(int signal_number) {
    caught_signal = signal_number;
    tpimport_cancel(running); // NOLINT(bugprone-signal-handler): it is async-signal-safe.
}

/* A signal that we were started ignoring, as under nohup, stays ignored. */
static void catch_signals(void (*handler)(int)) {
    for (size_t i = 0; i < COUNT_OF(STOPPING_SIGNALS); i++)
        if (signal(STOPPING_SIGNALS[i], handler) == SIG_IGN)
            signal(STOPPING_SIGNALS[i], SIG_IGN);
}

static int64_t now_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static void erase_progress(struct progress *progress) {
    if (progress->is_shown)
        fputs("\r\033[K", stderr);
    progress->is_shown = false;
}

static int draw_progress(void *context, enum tpimport_stage stage, uint64_t done, uint64_t total) {
    struct progress *progress = context;
    if (now_ms() - progress->drawn_at_ms < REDRAW_MS)
        return 0;
    *progress = (struct progress){now_ms(), true};
    char bar[BAR_WIDTH + 1] = "";
    const char *label = stage == TPIMPORT_READING ? "reading" : "writing";
    if (total) {
        memset(bar, '#', done * BAR_WIDTH / total);
        fprintf(stderr, "\r%s [%-*s] %3d%%\033[K", label, BAR_WIDTH, bar,
                (int)(done * 100 / total));
    } else {
        fprintf(stderr, "\r%s %s\033[K", label, show_size((int64_t)done).text);
    }
    return 0;
}

static void show_warning(void *context, const char *message) {
    erase_progress(context);
    print_warning("%s", message);
}

static void print_sample(void *context, const struct tpimport_sample *sample) {
    (void)context;
    print_escaped(stdout, str_of(sample->name));
    printf(" %s ", show_timestamp(sample->ts, 9).text);
    print_escaped(stdout, str_of(sample->comm ? sample->comm : "<...>"));
    printf(" %d/%d [%03d]\n", sample->pid, sample->tid, sample->cpu);
    if (ferror(stdout))
        tpimport_cancel(running);
}

static bool is_watched(const struct arguments *arguments) {
    return !arguments->is_quiet && isatty(STDERR_FILENO);
}

/* A pipe of the default size makes both ends wait for each other. It is no harm if this fails. */
static int read_standard_input(struct tpimport *import) {
    fcntl(STDIN_FILENO, F_SETPIPE_SZ, 1024 * 1024);
    return tpimport_read_fd(import, STDIN_FILENO, "standard input");
}

int import_trace(const struct arguments *arguments, const char *trace, const char *path,
                 sqlite3 *db) {
    struct progress progress = {0};
    struct tpimport_options options = arguments->import;
    options.context = &progress;
    options.warning = show_warning;
    options.sample = arguments->prints_samples ? print_sample : NULL;
    options.progress = is_watched(arguments) && !options.sample ? draw_progress : NULL;
    struct tpimport *import = tpimport_new(&options);
    running = import;
    catch_signals(stop_import);
    int result = path ? tpimport_output_path(import, path) : tpimport_output_db(import, db);
    if (result == TPIMPORT_OK)
        result =
            strcmp(trace, "-") ? tpimport_read_path(import, trace) : read_standard_input(import);
    erase_progress(&progress);
    catch_signals(SIG_DFL);
    /* Everything is cleaned up by now. Dying of the signal lets a shell script stop too. */
    if (caught_signal)
        raise(caught_signal);
    int status = EXIT_DONE;
    if (result == TPIMPORT_MISUSE)
        status = complain_of_usage("%s", tpimport_error(import));
    else if (result != TPIMPORT_OK)
        status =
            complain("%s", ferror(stdout) ? "cannot write the samples" : tpimport_error(import));
    tpimport_free(import);
    return status;
}

static void print_shell_word(const char *word) {
    bool is_plain = !word[strspn(word, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
                                       "0123456789._/-")];
    fputs(is_plain ? "" : "'", stderr);
    for (struct str rest = str_of(word); rest.length;) {
        size_t before = rest.length;
        struct str part = str_take_until(&rest, '\'');
        print_escaped(stderr, part);
        fputs(part.length < before ? "'\\''" : "", stderr);
    }
    fputs(is_plain ? "" : "'", stderr);
}

static void print_summary(const char *path, int64_t elapsed_ms) {
    sqlite3 *db = open_database(path);
    sqlite3_stmt *row = NULL;
    if (db &&
        !sqlite3_prepare_v2(db,
                            "SELECT (SELECT int_value FROM metadata WHERE name = 'trace_events'), "
                            "(SELECT end_ts - start_ts FROM trace_bounds), count(*), sum(dur) "
                            "FROM iowait",
                            -1, &row, NULL) &&
        sqlite3_step(row) == SQLITE_ROW) {
        fprintf(stderr, "Read %s events in %s. In %s of trace, %s waits on I/O took %s.\n",
                show_count(sqlite3_column_int64(row, 0)).text,
                show_duration(MAX(elapsed_ms, 1) * 1000000).text,
                show_duration(sqlite3_column_int64(row, 1)).text,
                show_count(sqlite3_column_int64(row, 2)).text,
                show_duration(sqlite3_column_int64(row, 3)).text);
        fputs("Next: tpimport report ", stderr);
        print_shell_word(path);
        fputc('\n', stderr);
    }
    sqlite3_finalize(row);
    sqlite3_close(db);
}

int run_import(const struct arguments *arguments) {
    const char *path = arguments->operands[1];
    if (!strcmp(path, "-"))
        return complain_of_usage("a database cannot go to standard output; name a file");
    int64_t start = now_ms();
    int status = import_trace(arguments, arguments->operands[0], path, NULL);
    if (status == EXIT_DONE && is_watched(arguments))
        print_summary(path, now_ms() - start);
    return status;
}
