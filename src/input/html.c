/*
 * The text in a systrace page: the trace-data scripts, or the linuxPerfData string of old pages.
 * Everything else becomes blank lines, so that line numbers in messages are the page's.
 */
#include <strings.h>

#include "input/wrappers.h"
#include "util/bounds.h"

enum { WINDOW = 64 * KIB, LONGEST_MARK = 256 };

enum place { MARKUP, OTHER_SCRIPT, DATA_START, DATA, OLD_DATA };

struct html {
    struct stream stream;
    enum place place;
    bool found_data;
    buffer text;
    size_t text_used;
};

bool is_html(struct str head) {
    static const char *const OPENINGS[] = {"<!doctype html", "<html", "<head", "<script", "<!--"};
    head = str_trim_start(head);
    for (size_t i = 0; i < COUNT_OF(OPENINGS); i++) {
        size_t length = strlen(OPENINGS[i]);
        if (head.length > length && strncasecmp(head.at, OPENINGS[i], length) == 0)
            return true;
    }
    return false;
}

static void keep(struct html *page, struct str text) {
    buffer_append(page->stream.source->status, &page->text, text);
}

static void keep_line_ends(struct html *page, struct str text) {
    for (size_t i = 0; i < text.length; i++)
        if (text.at[i] == '\n')
            keep(page, STR("\n"));
}

static bool at_line_end(struct str rest) {
    return !rest.length || *rest.at == '\n' || *rest.at == '\r';
}

/* The step functions get the page from some byte on, and return how many bytes they handled. */

static size_t step_markup(struct html *page, struct str rest) {
    struct str near = str_first(rest, LONGEST_MARK);
    if (!str_starts(near, STR("<script"))) {
        keep_line_ends(page, str_first(rest, 1));
        return 1;
    }
    struct str tag = str_take_until(&near, '>');
    page->place = str_find(tag, STR("trace-data")) ? DATA_START : OTHER_SCRIPT;
    keep_line_ends(page, tag);
    return tag.length + 1;
}

/* The viewer's code quotes the opening of old data, but not at the end of a line. */
static size_t step_other_script(struct html *page, struct str rest) {
    struct str after = rest;
    if (str_take(&after, STR("var linuxPerfData = \"\\")) && at_line_end(after)) {
        page->place = OLD_DATA;
        page->found_data = true;
        return rest.length - after.length;
    }
    if (str_starts(rest, STR("</script")))
        page->place = MARKUP;
    keep_line_ends(page, str_first(rest, 1));
    return 1;
}

/* One of the data blocks holds JSON, which has no kernel events. */
static size_t step_data_start(struct html *page, struct str rest) {
    if (is_blank(*rest.at)) {
        keep_line_ends(page, str_first(rest, 1));
        return 1;
    }
    page->place = *rest.at == '{' || *rest.at == '[' ? OTHER_SCRIPT : DATA;
    page->found_data |= page->place == DATA;
    return 0;
}

/* A marker may quote the end tag, so only one that ends its line, or precedes a tag, counts. */
static size_t step_data(struct html *page, struct str rest) {
    struct str after = rest;
    if (str_take(&after, STR("</script>")) && (at_line_end(after) || *after.at == '<')) {
        page->place = MARKUP;
        if (!at_line_end(after))
            keep(page, STR("\n"));
        return 1;
    }
    const char *next = memchr(rest.at + 1, '<', rest.length - 1);
    struct str text = next ? str_between(rest.at, next) : rest;
    keep(page, text);
    return text.length;
}

static size_t step_old_data(struct html *page, struct str rest) {
    struct str after = rest;
    str_take(&after, STR("\\n"));
    if (str_take(&after, STR("\";")) && (at_line_end(after) || *rest.at == '\\')) {
        page->place = OTHER_SCRIPT;
        return 1;
    }
    /* Each line ends in an escaped newline and a continuation. */
    if (str_starts(rest, STR("\\n\\")))
        return 3;
    bool escaped = str_starts(rest, STR("\\\"")) || str_starts(rest, STR("\\\\"));
    keep(page, str_first(str_after(rest, escaped), 1));
    return 1 + (size_t)escaped;
}

static size_t (*const STEPS[])(struct html *, struct str) = {
    [MARKUP] = step_markup, [OTHER_SCRIPT] = step_other_script, [DATA_START] = step_data_start,
    [DATA] = step_data,     [OLD_DATA] = step_old_data,
};

static bool scan_window(struct html *page) {
    struct str window = stream_peek(page->stream.inner, WINDOW + LONGEST_MARK);
    size_t used = 0;
    while (used < window.length && used < WINDOW)
        used += STEPS[page->place](page, str_after(window, used));
    stream_skip(page->stream.inner, (int64_t)used);
    return used > 0;
}

static size_t pull(struct stream *stream, char *target, size_t room) {
    struct html *page = (struct html *)stream;
    while (page->text_used == page->text.count) {
        page->text.count = page->text_used = 0;
        if (scan_window(page))
            continue;
        if (!page->found_data)
            fail(stream->source->status, TPIMPORT_BAD_INPUT,
                 "this HTML page holds no systrace data");
        if (page->place == DATA || page->place == OLD_DATA)
            stream_damaged(stream, "HTML");
        return 0;
    }
    struct str text = str_first(str_after(buffer_str(&page->text), page->text_used), room);
    memcpy(target, text.at, text.length);
    page->text_used += text.length;
    return text.length;
}

static void release(struct stream *stream) {
    free(((struct html *)stream)->text.items);
}

struct stream *html_layer(struct stream *inner) {
    struct html *page = stream_add_layer(inner, sizeof *page);
    if (!page)
        return NULL;
    page->stream.pull = pull;
    page->stream.release = release;
    return &page->stream;
}
