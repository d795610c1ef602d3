#include <getopt.h>
#include <unistd.h>

#include "cli/cli.h"
#include "cli/texts.h"

enum option_code {
    OPTION_ARCH = 256,
    OPTION_CSV,
    OPTION_FOLDED,
    OPTION_FORCE,
    OPTION_FROM,
    OPTION_HTML,
    OPTION_INODES,
    OPTION_JSON,
    OPTION_KALLSYMS,
    OPTION_PRINT_SAMPLE,
    OPTION_PROCESS,
    OPTION_SECTION,
    OPTION_STRICT,
    OPTION_TEMP_DIR,
    OPTION_THREAD,
    OPTION_THREADS,
    OPTION_THRESHOLD,
    OPTION_TO,
    OPTION_TOP,
};

enum { ANY_COMMAND = 0xff, WITH_TABLES = COMMAND_REPORT | COMMAND_DIFF };

static const struct {
    struct option option;
    unsigned commands;
} OPTIONS[] = {
    {{"arch", required_argument, NULL, OPTION_ARCH}, ANY_COMMAND},
    {{"by-thread", no_argument, NULL, 't'}, COMMAND_REPORT},
    {{"csv", no_argument, NULL, OPTION_CSV}, WITH_TABLES},
    {{"fields", required_argument, NULL, 'F'}, WITH_TABLES},
    {{"file", required_argument, NULL, 'f'}, COMMAND_QUERY},
    {{"folded", no_argument, NULL, OPTION_FOLDED}, COMMAND_REPORT},
    {{"force", no_argument, NULL, OPTION_FORCE}, COMMAND_IMPORT | COMMAND_REPORT},
    {{"from", required_argument, NULL, OPTION_FROM}, ANY_COMMAND},
    {{"help", no_argument, NULL, 'h'}, ANY_COMMAND},
    {{"html", required_argument, NULL, OPTION_HTML}, COMMAND_REPORT},
    {{"inodes", required_argument, NULL, OPTION_INODES}, ANY_COMMAND},
    {{"json", no_argument, NULL, OPTION_JSON}, WITH_TABLES},
    {{"kallsyms", required_argument, NULL, OPTION_KALLSYMS}, ANY_COMMAND},
    {{"print-sample", no_argument, NULL, OPTION_PRINT_SAMPLE}, COMMAND_IMPORT},
    {{"process", required_argument, NULL, OPTION_PROCESS}, COMMAND_REPORT},
    {{"quiet", no_argument, NULL, 'q'}, ANY_COMMAND},
    {{"section", required_argument, NULL, OPTION_SECTION}, WITH_TABLES},
    {{"strict", no_argument, NULL, OPTION_STRICT}, ANY_COMMAND},
    {{"temp-dir", required_argument, NULL, OPTION_TEMP_DIR}, ANY_COMMAND},
    {{"thread", required_argument, NULL, OPTION_THREAD}, COMMAND_REPORT},
    {{"threads", required_argument, NULL, OPTION_THREADS}, ANY_COMMAND},
    {{"threshold", required_argument, NULL, OPTION_THRESHOLD}, COMMAND_DIFF},
    {{"to", required_argument, NULL, OPTION_TO}, ANY_COMMAND},
    {{"top", required_argument, NULL, OPTION_TOP}, WITH_TABLES},
    {{"version", no_argument, NULL, 'V'}, ANY_COMMAND},
};

static const struct command_form {
    const char *name, *operands;
    enum command command;
    int fewest, most;
} COMMANDS[] = {
    {"import", "a trace and a database to write: tpimport TRACE OUT.db", COMMAND_IMPORT, 2, 2},
    {"query", "an input, and SQL or -f FILE", COMMAND_QUERY, 2, 2},
    {"report", "an input, and may have a topic", COMMAND_REPORT, 1, 2},
    {"diff", "two inputs: before and after", COMMAND_DIFF, 2, 2},
    {"dump", "one input", COMMAND_DUMP, 1, 1},
};

/* Whether one is the other but for a letter that is wrong, missing, extra or swapped with the next.
 */
static bool is_slip_for(struct str typed, struct str meant) {
    while (typed.length && meant.length && *typed.at == *meant.at) {
        typed = str_after(typed, 1);
        meant = str_after(meant, 1);
    }
    while (typed.length && meant.length && str_end(typed)[-1] == str_end(meant)[-1]) {
        typed.length--;
        meant.length--;
    }
    bool swapped = typed.length == 2 && meant.length == 2 && typed.at[0] == meant.at[1] &&
                   typed.at[1] == meant.at[0];
    return swapped || (typed.length <= 1 && meant.length <= 1);
}

static int reject_option(const char *word, int short_option) {
    struct str name = str_of(word);
    if (!str_take(&name, STR("--")))
        return complain_of_usage("unknown option -%c", short_option);
    name = str_take_until(&name, '=');
    for (size_t i = 0; i < COUNT_OF(OPTIONS); i++) {
        struct str known = str_of(OPTIONS[i].option.name);
        if (str_equal(name, known))
            return complain_of_usage("--%s takes no value", known.at);
        if (is_slip_for(name, known) || str_starts(known, name))
            return complain_of_usage("unknown option %s; did you mean --%s?", word, known.at);
    }
    return complain_of_usage("unknown option %s", word);
}

/* "1.5" and "1500ms" are the same. A whole number with no unit is nanoseconds, as in the database.
 */
static bool parse_duration(struct str text, int64_t *nanoseconds) {
    static const struct {
        const char *suffix;
        int64_t scale;
    } UNITS[] = {{"ns", 1}, {"us", 1000}, {"ms", 1000000}, {"s", 1000000000}};
    int64_t whole, scale = str_find(text, STR(".")) ? 1000000000 : 1;
    for (size_t i = 0; i < COUNT_OF(UNITS); i++)
        if (str_ends(text, str_of(UNITS[i].suffix))) {
            text.length -= strlen(UNITS[i].suffix);
            scale = UNITS[i].scale;
            break;
        }
    if (!text.length || !is_digit(*text.at) || !str_take_decimal(&text, &whole) || whole < 0 ||
        whole >= INT64_MAX / scale)
        return false;
    *nanoseconds = whole * scale;
    if (str_take(&text, STR(".")))
        for (; text.length && is_digit(*text.at); text = str_after(text, 1))
            *nanoseconds += (*text.at - '0') * (scale /= 10);
    return !text.length;
}

static bool parse_time(struct str text, struct tpimport_time *time) {
    time->origin = str_take(&text, STR("+")) ? TPIMPORT_AFTER_START : TPIMPORT_ABSOLUTE;
    return parse_duration(text, &time->nanoseconds);
}

static bool parse_count(struct str text, int64_t *count) {
    return str_to_integer(text, count) && *count >= 0 && *count <= INT32_MAX;
}

static bool parse_threshold(struct str text, struct arguments *arguments) {
    if (str_ends(text, STR("%")))
        return parse_count(str_first(text, text.length - 1), &arguments->threshold_percent);
    return str_ends(text, STR("s")) && parse_duration(text, &arguments->threshold_dur);
}

static const char **text_option(struct arguments *arguments, int code) {
    switch (code) {
    case OPTION_ARCH:
        return &arguments->import.arch;
    case OPTION_INODES:
        return &arguments->import.inodes_path;
    case OPTION_KALLSYMS:
        return &arguments->import.kallsyms_path;
    case OPTION_TEMP_DIR:
        return &arguments->import.temp_dir;
    case OPTION_PROCESS:
        return &arguments->process;
    case OPTION_THREAD:
        return &arguments->thread;
    case OPTION_SECTION:
        return &arguments->section;
    case 'F':
        return &arguments->fields;
    default:
        return &arguments->sql_path;
    }
}

static const char *set_style(struct arguments *arguments, enum output_style style) {
    bool is_second = arguments->style != STYLE_TEXT;
    arguments->style = style;
    return is_second ? "cannot go with another of --csv, --json, --html and --folded" : NULL;
}

/* Returns what is wrong with the option, or NULL. */
static const char *apply_option(struct arguments *arguments, int code, const char *value) {
    int64_t threads;
    switch (code) {
    case OPTION_FROM:
    case OPTION_TO:
        return parse_time(str_of(value),
                          code == OPTION_FROM ? &arguments->import.from : &arguments->import.to)
                   ? NULL
                   : "takes a time such as 12.5, 12500ms or +2s";
    case OPTION_THREADS:
        if (!parse_count(str_of(value), &threads) || !threads)
            return "takes a number from 1 up";
        arguments->import.threads = (int)threads;
        return NULL;
    case OPTION_TOP:
        return parse_count(str_of(value), &arguments->top) ? NULL : "takes a number of rows";
    case OPTION_THRESHOLD:
        return parse_threshold(str_of(value), arguments) ? NULL : "takes a rise such as 20% or 2ms";
    case OPTION_HTML:
        arguments->html_path = value;
        return set_style(arguments, STYLE_HTML);
    case OPTION_CSV:
        return set_style(arguments, STYLE_CSV);
    case OPTION_JSON:
        return set_style(arguments, STYLE_JSON);
    case OPTION_FOLDED:
        return set_style(arguments, STYLE_FOLDED);
    case OPTION_FORCE:
    case OPTION_STRICT:
        arguments->import.flags |= code == OPTION_FORCE ? TPIMPORT_FORCE : TPIMPORT_STRICT;
        return NULL;
    case OPTION_PRINT_SAMPLE:
        arguments->prints_samples = true;
        return NULL;
    case 'q':
        arguments->is_quiet = true;
        return NULL;
    case 't':
        arguments->by_thread = true;
        return NULL;
    default:
        *text_option(arguments, code) = value;
        return NULL;
    }
}

/* Returns -1 to go on. Sets a bit in `given` for each entry of OPTIONS that is used. */
static int read_options(int count, char **words, struct arguments *arguments, uint64_t *given) {
    struct option table[COUNT_OF(OPTIONS) + 1] = {{0}};
    for (size_t i = 0; i < COUNT_OF(OPTIONS); i++)
        table[i] = OPTIONS[i].option;
    for (int code; (code = getopt_long(count, words, ":F:f:hqtV", table, NULL)) != -1;) {
        if (code == '?')
            return reject_option(words[optind - 1], optopt);
        if (code == ':')
            return complain_of_usage("%s needs a value", words[optind - 1]);
        if (code == 'h' || code == 'V') {
            printf(code == 'h' ? "%s" : "tpimport %s\n",
                   code == 'h' ? HELP_TEXT : tpimport_version());
            return EXIT_DONE;
        }
        size_t index = 0;
        while (table[index].val != code)
            index++;
        *given |= UINT64_C(1) << index;
        const char *problem = apply_option(arguments, code, optarg);
        if (problem)
            return complain_of_usage("--%s %s", table[index].name, problem);
    }
    return -1;
}

static int read_command(struct arguments *arguments, uint64_t given) {
    const struct command_form *form = COMMANDS;
    const char *first = arguments->operand_count ? arguments->operands[0] : "";
    for (size_t i = 0; i < COUNT_OF(COMMANDS); i++) {
        if (!strcmp(first, COMMANDS[i].name)) {
            form = &COMMANDS[i];
            arguments->operands++;
            arguments->operand_count--;
        } else if (is_slip_for(str_of(first), str_of(COMMANDS[i].name)) && access(first, F_OK)) {
            return complain_of_usage("no command or file is named %s; did you mean %s?", first,
                                     COMMANDS[i].name);
        }
    }
    arguments->command = form->command;
    for (size_t i = 0; i < COUNT_OF(OPTIONS); i++)
        if (given >> i & 1 && !(OPTIONS[i].commands & form->command))
            return complain_of_usage("--%s is not an option of %s", OPTIONS[i].option.name,
                                     form->name);
    int operands = arguments->operand_count + (arguments->sql_path != NULL);
    if (operands < form->fewest || operands > form->most)
        return complain_of_usage("%s needs %s%s", form->name, form->operands,
                                 form == COMMANDS ? " (the other commands are report, query, diff "
                                                    "and dump)"
                                                  : "");
    return -1;
}

bool parse_arguments(int count, char **words, struct arguments *arguments, int *status) {
    *arguments = (struct arguments){.import.size = sizeof arguments->import,
                                    .top = -1,
                                    .threshold_dur = -1,
                                    .threshold_percent = -1};
    uint64_t given = 0;
    *status = read_options(count, words, arguments, &given);
    arguments->operands = words + optind;
    arguments->operand_count = count - optind;
    if (*status < 0)
        *status = read_command(arguments, given);
    return *status < 0;
}
