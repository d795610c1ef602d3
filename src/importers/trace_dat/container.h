/*
 * The headers, options and sections of a trace.dat file, versions 6 and 7. libtracecmd reads these
 * too, but holds the whole trace in memory and fails on cut files and on options it misreads.
 */
#pragma once

#include "importers/trace_dat/clock.h"
#include "importers/tracepoints/tracing_data.h"
#include "input/codec.h"
#include "merge/batch.h"

enum { CHUNK_HEADER_BYTES = 8 };

/* One CPU's data in one buffer: pages, or compressed chunks of pages. */
struct extent {
    int64_t offset, end;
    uint32_t page_size;
    int32_t cpu;
    int instance;
    bool compressed;
};

struct container {
    struct seekable file;
    struct status *status;
    struct batch *batch; /* Only while opening. */
    struct tracing_data data;
    enum codec codec;
    struct dat_clock clock;
    ARRAY(struct extent) extents;

    struct decompressor decompressor;
    buffer scratch, options;
    buffer parts[PART_CMDLINES - PART_HEADERS + 1];
    int64_t kallsyms_section;
    uint32_t cpu_count;
    int instances;
    bool has_buffer_option;
    char option_clock[32];
    ARRAY(int32_t) busy_cpus; /* Those with events, buffer by buffer, from the CPUSTAT options. */
};

void container_open(struct container *container, struct stream *stream, struct batch *batch);
/* Large, and seldom needed, so version 7's is read on request. */
struct str container_kallsyms(struct container *container);
void container_release(struct container *container);

/* For the parts of the container. */

void container_open_v6(struct container *container);
void container_open_v7(struct container *container, struct cursor header);
/* Reads a range of the file into the scratch buffer. */
struct cursor container_read(struct container *container, int64_t offset, uint64_t length);
/* Handles an option that means the same in both versions. */
void container_read_option(struct container *container, uint16_t id, struct cursor option);
/* Takes a clock's name, or a list with the one in use in brackets. */
void container_name_clock(char name[32], struct str text);
void container_add_extent(struct container *container, struct extent extent, const char *clock);
bool container_fail_cut(struct container *container, const char *part);

enum dat_option {
    OPTION_DONE = 0,
    OPTION_DATE = 1,
    OPTION_CPUSTAT = 2,
    OPTION_BUFFER = 3,
    OPTION_TRACECLOCK = 4,
    OPTION_UNAME = 5,
    OPTION_OFFSET = 7,
    OPTION_CPUCOUNT = 8,
    OPTION_TIME_SHIFT = 12,
    OPTION_TSC2NSEC = 14,
    OPTION_BUFFER_TEXT = 22,
};

#define LATENCY_REFUSAL                                                                            \
    "it holds the text of a latency tracer, not events; record without -p irqsoff and the like"
