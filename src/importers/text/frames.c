#include "importers/text/frames.h"

#include <sys/param.h>

#include "importers/text/line.h"

static bool add_frame(struct status *status, buffer *frames, struct str name) {
    return buffer_append(status, frames, str_first(name, MAX_NAME_BYTES)) &&
           ARRAY_PUSH(status, frames, '\n');
}

/* Zero and all-ones pad or end a stack. */
static bool add_address(struct status *status, buffer *frames, struct str digits) {
    int64_t address;
    if (!str_to_hex(digits, &address) || address == 0 || address == -1 || address == UINT32_MAX)
        return true;
    str_take(&digits, STR("0x"));
    return buffer_append(status, frames, STR("0x")) && add_frame(status, frames, digits);
}

/* "name", "name (ffff8100)", "name <ffff8100>", "name+0x1/0x2 [module]", "<7f00>" or "0xffff81". */
static bool add_ftrace_frame(struct status *status, buffer *frames, struct str line) {
    line = str_trim_end(str_trim_start(line));
    if (str_ends(line, STR(")")) || str_ends(line, STR(">"))) {
        const char *opening = memrchr(line.at, str_ends(line, STR(")")) ? '(' : '<', line.length);
        int64_t address;
        if (opening && opening > line.at &&
            str_to_hex(str_between(opening + 1, str_end(line) - 1), &address))
            line = str_trim_end(str_between(line.at, opening));
    }
    if (line.length > 2 && (*line.at == '<' || *line.at == '('))
        return add_address(status, frames, str_between(line.at + 1, str_end(line) - 1));
    if (!line.length || is_digit(*line.at))
        return add_address(status, frames, line);
    return add_frame(status, frames, line);
}

/* Each frame follows an arrow. Our own dump puts them all on one line, which Perfetto can skip. */
bool frames_add_ftrace_line(struct status *status, buffer *frames, struct str line) {
    const struct str arrow = STR(" => ");
    struct line event;
    line = str_trim_start(line);
    if (!str_starts(line, STR("=>")) || line_parse(line, &event))
        return false;
    line = str_after(line, 2);
    int count = 1;
    for (const char *next; (next = str_find(line, arrow));
         line = str_between(next + arrow.length, str_end(line))) {
        if (++count > MAX_STACK_FRAMES)
            return fail_limit(status, "a stack", MAX_STACK_FRAMES, "frames");
        add_ftrace_frame(status, frames, str_between(line.at, next));
    }
    return add_ftrace_frame(status, frames, line);
}

/* "size=13 caller=ARRAY[ce, ca, ...]". Leading ones show that we read an address the right way. */
bool frames_add_array(struct status *status, buffer *frames, struct str text) {
    enum { WORD = 8, DIGITS = 2 * WORD };
    int64_t depth;
    if (!str_take(&text, STR("size=")) || !str_take_decimal(&text, &depth) ||
        !str_take(&text, STR(" caller=ARRAY[")))
        return false;
    for (depth = MIN(depth, MAX_STACK_FRAMES); depth > 0 && text.length >= 4 * WORD - 1; depth--) {
        char digits[DIGITS];
        for (size_t byte = 0; byte < WORD; byte++, text = str_after(text, strlen("ff, ")))
            memcpy(&digits[DIGITS - 2 - 2 * byte], text.at, 2);
        if (memcmp(digits, "ffff", 4) != 0)
            break;
        add_address(status, frames, (struct str){digits, DIGITS});
    }
    return frames->count > 0;
}

/* "ffff8100 name+0x1 (object)", where the name may be "[unknown]" or hold spaces. */
bool frames_add_perf_line(struct status *status, buffer *frames, struct str line) {
    struct str rest = line, digits = str_take_word(&rest);
    struct line event;
    int64_t address;
    if (!digits.length || !is_blank(*line.at) || (*line.at != '\t' && line_parse(line, &event)))
        return false;
    /* With -F +srcline, each frame's place in the source follows it. */
    if (!str_to_hex(digits, &address))
        return frames->count && *line.at == ' ';
    rest = str_trim_end(rest);
    if (str_ends(rest, STR(")")))
        for (size_t i = rest.length - 1; i > 0; i--)
            if (rest.at[i] == '(' && rest.at[i - 1] == ' ') {
                rest.length = i - 1;
                break;
            }
    rest = str_trim_start(rest);
    if (!rest.length || str_equal(rest, STR("[unknown]")))
        return add_address(status, frames, digits);
    return add_frame(status, frames, rest);
}

int frames_take(struct status *status, buffer *frames, struct str *lines, frame_reader add_line) {
    int count = 0;
    for (struct str rest = *lines; rest.length; *lines = rest) {
        if (!add_line(status, frames, str_take_until(&rest, '\n')))
            break;
        if (++count > MAX_STACK_FRAMES) {
            fail_limit(status, "a stack", MAX_STACK_FRAMES, "frames");
            break;
        }
    }
    return count;
}
