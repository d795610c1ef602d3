#include "input/lines.h"

#include <fcntl.h>
#include <unistd.h>

#include "input/wrappers.h"
#include "util/bounds.h"

static bool any_content(struct str head) {
    return head.length > 0;
}

bool line_file_open(struct line_file *file, struct status *status, const char *path) {
    *file = (struct line_file){0};
    if (!path)
        return true;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return fail_errno(status, "open", path);
    const char *trace_name = status->input_name;
    status->input_name = path;
    file->stream = unwrap(stream_open(&file->source, status, fd, path, NULL), any_content);
    status->input_name = trace_name;
    if (!file->stream)
        close(fd);
    return file->stream != NULL;
}

bool line_file_next(struct line_file *file, struct str *line) {
    if (!file->stream)
        return false;
    stream_skip(file->stream, (int64_t)file->line_length);
    struct str rest = stream_peek(file->stream, 16 * KIB);
    if (!rest.length) {
        if (file->source.damage_at >= 0)
            fail(file->source.status, TPIMPORT_IO, "cannot read %.800s: its %s data is damaged",
                 file->source.name, file->source.damaged_wrapper);
        return false;
    }
    size_t available = rest.length;
    *line = str_take_until(&rest, '\n');
    file->line_length = available - rest.length;
    file->line_number++;
    while (str_ends(*line, STR("\r")))
        line->length--;
    return true;
}

void line_file_close(struct line_file *file) {
    if (!file->stream)
        return;
    stream_close(file->stream);
    close(file->source.fd);
    file->stream = NULL;
}
