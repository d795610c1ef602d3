#include "importers/trace_dat/container.h"

enum { SMALLEST_PAGE = 64, LARGEST_PAGE = 16 * MIB, MOST_EXTENTS = 64 * MAX_CPUS };

struct cursor container_read(struct container *container, int64_t offset, uint64_t length) {
    return (struct cursor){seekable_read(&container->file, &container->scratch, offset, length),
                           container->data.big_endian, false};
}

bool container_fail_cut(struct container *container, const char *part) {
    return fail(container->status, TPIMPORT_BAD_INPUT,
                "this trace.dat file of %lld bytes is cut or damaged in its %s, before any event",
                (long long)container->file.size, part);
}

void container_name_clock(char name[32], struct str text) {
    text = str_in_field(text.at, text.length);
    if (text.length && memchr(text.at, '[', text.length)) {
        str_take_until(&text, '[');
        text = str_take_until(&text, ']');
    }
    str_store(name, 32, str_trim_end(text));
}

/* "Linux host 6.1.0 x86_64" */
static void read_uname(struct machine *machine, struct str text) {
    str_take_word(&text);
    str_take_word(&text);
    str_store(machine->release, sizeof machine->release, str_take_word(&text));
    str_store(machine->arch, sizeof machine->arch, str_take_word(&text));
}

static void read_cpu_stats(struct container *container, struct str text) {
    int64_t cpu = -1, number = 0;
    bool busy = false;
    while (text.length) {
        struct str line = str_take_until(&text, '\n');
        if (str_take(&line, STR("CPU: ")))
            str_take_decimal(&line, &cpu);
        else if (str_take(&line, STR("entries: ")) || str_take(&line, STR("read events: ")))
            busy |= str_take_decimal(&line, &number) && number > 0;
    }
    if (busy && cpu >= 0 && cpu < MAX_CPUS)
        (void)ARRAY_PUSH(container->status, &container->busy_cpus, (int32_t)cpu);
}

void container_read_option(struct container *container, uint16_t id, struct cursor option) {
    struct str text = str_in_field(option.rest.at, option.rest.length);
    switch (id) {
    case OPTION_DATE:
        dat_clock_add_offset(&container->clock, text, 1000);
        break;
    case OPTION_OFFSET:
        dat_clock_add_offset(&container->clock, text, 1);
        break;
    case OPTION_CPUSTAT:
        read_cpu_stats(container, text);
        break;
    case OPTION_TRACECLOCK:
        container_name_clock(container->option_clock, text);
        break;
    case OPTION_UNAME:
        read_uname(container->batch->machine, text);
        break;
    case OPTION_CPUCOUNT:
        /* gpuvis puts text under this id. */
        if (option.rest.length == 4)
            container->cpu_count = cursor_u32(&option);
        break;
    case OPTION_TIME_SHIFT:
        dat_clock_read_guest_shift(container->status, &container->clock, option);
        break;
    case OPTION_TSC2NSEC:
        dat_clock_read_tsc(&container->clock, option);
        break;
    default:
        break;
    }
}

void container_add_extent(struct container *container, struct extent extent, const char *clock) {
    struct trace *trace = container->batch->trace;
    if (extent.offset == extent.end)
        return;
    if (extent.offset <= 0 || extent.end < extent.offset || extent.page_size < SMALLEST_PAGE ||
        extent.page_size > LARGEST_PAGE || (extent.compressed && !container->codec)) {
        batch_note(container->batch, STAT_DAMAGED_RECORDS);
        batch_lose(container->batch, extent.cpu, UNKNOWN);
        return;
    }
    if (*clock && *trace->clock && strcmp(clock, trace->clock) != 0)
        fail(container->status, TPIMPORT_BAD_INPUT,
             "its instances use different clocks, %s and %s, so their events cannot be ordered",
             trace->clock, clock);
    if (*clock)
        str_store(trace->clock, sizeof trace->clock, str_of(clock));
    if (container->extents.count == MOST_EXTENTS)
        fail_limit(container->status, "the file", MOST_EXTENTS, "CPU buffers");
    else
        (void)ARRAY_PUSH(container->status, &container->extents, extent);
}

/* A damaged table can name the same bytes many times, and the work has to fit the file. */
static void check_extents_fit(struct container *container) {
    int64_t total = 0;
    ARRAY_FOR_EACH (extent, &container->extents)
        if (extent->offset < container->file.size)
            total += MIN(extent->end, container->file.size) - extent->offset;
    if (total > 2 * container->file.size)
        container_fail_cut(container, "table of CPUs");
}

void container_open(struct container *container, struct stream *stream, struct batch *batch) {
    container->status = batch->trace->status;
    container->batch = batch;
    if (!stream_make_seekable(stream, &container->file))
        return;
    struct cursor header = container_read(container, 0, KIB);
    struct tracing_data *data = &container->data;
    if (!tracing_read_start(&header, data))
        container_fail_cut(container, "header");
    else if (str_equal(data->version, STR("6")))
        container_open_v6(container);
    else if (str_equal(data->version, STR("7")))
        container_open_v7(container, header);
    else
        fail(container->status, TPIMPORT_BAD_INPUT,
             "trace.dat version %.*s is not supported; versions 6 and 7 are",
             (int)MIN(data->version.length, 16), data->version.at);
    check_extents_fit(container);
    dat_clock_accept(container->status, &container->clock, batch->trace->clock);
    container->batch = NULL;
}

void container_release(struct container *container) {
    dat_clock_release(&container->clock);
    decompressor_release(&container->decompressor);
    free(container->extents.items);
    free(container->scratch.items);
    free(container->options.items);
    free(container->busy_cpus.items);
    for (size_t i = 0; i < COUNT_OF(container->parts); i++)
        free(container->parts[i].items);
}
