#include <stdarg.h>

#include "cli/cli.h"
#include "cli/display.h"

static void __attribute__((format(printf, 2, 0)))
say(const char *label, const char *format, va_list values) {
    char message[4096];
    vsnprintf(message, sizeof message, format, values);
    fprintf(stderr, "tpimport: %s", label);
    print_escaped(stderr, str_of(message));
    fputc('\n', stderr);
}

int complain(const char *format, ...) {
    va_list values;
    va_start(values, format);
    say("", format, values);
    va_end(values);
    return EXIT_FAILED;
}

int complain_of_usage(const char *format, ...) {
    va_list values;
    va_start(values, format);
    say("", format, values);
    va_end(values);
    fputs("Try 'tpimport --help'.\n", stderr);
    return EXIT_USAGE;
}

void print_warning(const char *format, ...) {
    va_list values;
    va_start(values, format);
    say("warning: ", format, values);
    va_end(values);
}

void *checked(void *memory) {
    if (!memory)
        exit(complain("out of memory"));
    return memory;
}

char *format_text(const char *format, ...) {
    va_list values;
    va_start(values, format);
    char *text = sqlite3_vmprintf(format, values);
    va_end(values);
    return checked(text);
}
