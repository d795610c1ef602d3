#include "importers/text/notes.h"

bool note_opens_trace(struct str text) {
    int64_t cpus;
    return str_starts(text, STR("# tracer: ")) ||
           (str_take(&text, STR("cpus=")) && str_to_integer(str_trim_end(text), &cpus));
}

/* perf script --header names the kernel and the events, and so does our own dump. */
static void read_comment(struct batch *batch, struct str text) {
    struct machine *machine = batch->machine;
    int64_t cpu;
    if (str_take(&text, STR("##### CPU ")) && str_take_decimal(&text, &cpu)) {
        /* The kernel says this only when the buffer overwrote older events. */
        if (str_starts(text, STR(" buffer started")))
            batch_lose(batch, cpu, UNKNOWN);
    } else if (str_take(&text, STR("# os release : "))) {
        batch_await_turn(batch);
        str_store(machine->release, sizeof machine->release, text);
    } else if (str_take(&text, STR("# arch : "))) {
        batch_await_turn(batch);
        str_store(machine->arch, sizeof machine->arch, text);
    } else if (str_take(&text, STR("# event : name = "))) {
        struct str name = str_take_until(&text, ',');
        str_take_until(&name, ':');
        event_types_declare(&batch->trace->types, str_take_until(&name, '/'));
    }
}

/* "CPU:1 [LOST 20 EVENTS]" or "CPU:1 [20 EVENTS DROPPED]", with or without the count. */
static bool read_loss(struct batch *batch, struct str text) {
    const char *start = str_find(text, STR("CPU:"));
    int64_t cpu, count = UNKNOWN;
    if (!start || !(str_ends(text, STR("EVENTS]")) || str_ends(text, STR("EVENTS DROPPED]"))))
        return false;
    text = str_between(start + strlen("CPU:"), str_end(text));
    if (!str_take_decimal(&text, &cpu) || !str_take(&text, STR(" [")))
        return false;
    str_take(&text, STR("LOST "));
    str_take_decimal(&text, &count);
    batch_lose(batch, cpu, count);
    return true;
}

static enum listing listing_headed_by(struct str text) {
    if (!str_equal(str_take_word(&text), STR("USER")) ||
        !str_equal(str_take_word(&text), STR("PID")))
        return NO_LISTING;
    if (str_equal(str_take_word(&text), STR("TID")))
        return THREAD_LISTING;
    return str_ends(text, STR("COMM")) ? PROCESS_LISTING : OLD_PS_LISTING;
}

/* Rows are "USER PID TID name", or "USER PID PPID ... state name [comm]". */
static bool read_listed(struct batch *batch, struct str text, enum listing listing) {
    int64_t pid, other;
    str_take_word(&text);
    if (!str_to_integer(str_take_word(&text), &pid) ||
        !str_to_integer(str_take_word(&text), &other))
        return false;
    if (listing == THREAD_LISTING) {
        batch_add_listed_thread(batch, 0, other, pid, str_trim_start(text));
        return true;
    }
    for (struct str word = str_take_word(&text); word.length; word = str_take_word(&text))
        if (word.length == 1 && !is_digit(*word.at) && is_identifier_char(*word.at))
            break;
    struct str name = str_take_word(&text);
    if (!name.length)
        return false;
    /* Old ps mixes threads in, with their process as the parent: only the names are sure. */
    if (listing == OLD_PS_LISTING) {
        batch_add_name(batch, 0, valid_tid(pid), -1, str_between(name.at, str_end(text)));
        return true;
    }
    if (name.length > 2 && *name.at == '[' && str_ends(name, STR("]")))
        name = str_between(name.at + 1, str_end(name) - 1);
    batch_add_listed_process(batch, 0, pid, other, UNKNOWN, name, (struct str){0});
    return true;
}

bool note_read(struct batch *batch, struct str text, enum listing *listing) {
    static const char *const CHATTER[] = {
        "TRACE:",      "capturing trace",       "version = ", "cpus=", "PROCESS DUMP",
        "CGROUP DUMP", "PERF_RECORD_FINISHED_", NULL};
    text = str_trim_start(text);
    if (str_starts(text, STR("#"))) {
        read_comment(batch, text);
        return true;
    }
    if (!text.length || str_starts_any(text, CHATTER) || read_loss(batch, text) ||
        (str_starts(text, STR("CPU ")) && str_ends(text, STR(" is empty"))) ||
        (str_starts(text, STR("CPU:")) && str_ends(text, STR(" [SUBBUFFER START]"))))
        return true;
    enum listing headed = listing_headed_by(text);
    if (headed != NO_LISTING)
        *listing = headed;
    return headed != NO_LISTING || (*listing != NO_LISTING && read_listed(batch, text, *listing));
}

bool note_read_perf_record(struct batch *batch, const struct line *line) {
    struct str text = line->body;
    int64_t count;
    if (!str_take(&text, STR("PERF_RECORD_")))
        return false;
    if (str_take(&text, STR("LOST lost ")) && str_take_decimal(&text, &count))
        batch_lose(batch, line->cpu, count);
    if (str_starts(str_take_word(&text), STR("SWITCH"))) {
        bool is_out = str_equal(str_take_word(&text), STR("OUT"));
        batch_add_name(batch, line->ts, line->tid, -1, line->comm);
        batch_add_perf_switch(
            batch,
            (struct event){.ts = line->ts, .cpu = line->cpu, .tid = line->tid, .tgid = line->tgid},
            is_out, str_equal(str_take_word(&text), STR("preempt")));
    }
    return true;
}
