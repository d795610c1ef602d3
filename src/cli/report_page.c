/* `report --html`: page.html, with the tables in it as JSON. */
#include <unistd.h>

#include "cli/report.h"
#include "cli/texts.h"
#include "storage/output_file.h"

static const char DATA_MARK[] = "@DATA@";

static void write_contents(const struct report *report, struct output_file *file) {
    const char *mark = strstr(PAGE_TEMPLATE, DATA_MARK);
    FILE *out = checked(fopen(file->temp_path, "we"));
    fwrite(PAGE_TEMPLATE, 1, (size_t)(mark - PAGE_TEMPLATE), out);
    tables_print_json(report->tables, report->count, report->input.db, out);
    fputs(mark + strlen(DATA_MARK), out);
    if (ferror(out) | fclose(out))
        fail_errno(file->status, "write", file->path);
}

/* A page that an earlier run wrote can be made again, so only other files need --force. */
static bool is_our_page(const char *path) {
    char start[160] = "";
    struct stat info;
    FILE *file = !stat(path, &info) && S_ISREG(info.st_mode) ? fopen(path, "re") : NULL;
    bool is_ours = file && fread(start, 1, sizeof start - 1, file) &&
                   strstr(start, "<meta name=\"generator\" content=\"tpimport\">");
    if (file)
        fclose(file);
    return is_ours;
}

int report_write_page(const struct report *report) {
    const char *path = report->arguments->html_path;
    struct status status = {0};
    struct output_file file;
    struct stat info;
    bool has_file = strcmp(report->input.name, "-") ? !stat(report->input.name, &info)
                                                    : !fstat(STDIN_FILENO, &info);
    bool force = report->arguments->import.flags & TPIMPORT_FORCE || is_our_page(path);
    if (output_file_choose(&file, &status, path, force) &&
        output_file_protect(&file, has_file ? &info : NULL) &&
        output_file_create(&file, has_file ? &info : NULL)) {
        write_contents(report, &file);
        output_file_publish(&file);
    }
    output_file_release(&file);
    return failed(&status) ? complain("%s", status_message(&status)) : EXIT_DONE;
}
