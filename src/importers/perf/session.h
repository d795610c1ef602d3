/*
 * What a perf.data file says about its recording: the events, their formats, the machine. A file
 * has this in its header and trailer; a pipe, and simpleperf, send it as records among the samples.
 */
#pragma once

#include "importers/tracepoints/tracepoints.h"
#include "input/stream.h"

enum perf_record_type {
    RECORD_MMAP = 1,
    RECORD_LOST = 2,
    RECORD_COMM = 3,
    RECORD_FORK = 7,
    RECORD_SAMPLE = 9,
    RECORD_MMAP2 = 10,
    RECORD_LOST_SAMPLES = 13,
    RECORD_SWITCH = 14,
    RECORD_SWITCH_CPU_WIDE = 15,
    RECORD_LAST_OF_KERNEL = 31,

    RECORD_ATTR = 64,
    RECORD_TRACING_DATA = 66,
    RECORD_ID_INDEX = 69,
    RECORD_AUXTRACE = 71,
    RECORD_FEATURE = 80,
    RECORD_COMPRESSED = 81,
    RECORD_COMPRESSED2 = 83,
    RECORD_LAST_OF_PERF = 127,

    RECORD_SIMPLEPERF_SYMBOLS = 32769,
    RECORD_SIMPLEPERF_PART = 32772,
    RECORD_SIMPLEPERF_PARTS_END = 32773,
    RECORD_SIMPLEPERF_EVENT_IDS = 32774,
    RECORD_SIMPLEPERF_TRACING_DATA = 32777,
    RECORD_LAST_OF_SIMPLEPERF = 32799,
};

enum { RECORD_HEADER_BYTES = 8, PIPE_HEADER_BYTES = 16 };

struct attr {
    uint32_t type;
    uint64_t config, sample_type, read_format;
    bool ids_on_all_records;
    bool has_payload; /* simpleperf --trace-offcpu samples a tracepoint without it. */
    bool overwrites;
};

/* What an id in a record stands for. */
struct perf_id {
    size_t attr;
    int32_t cpu;
};

struct session {
    struct status *status;
    bool big_endian;
    ARRAY(struct attr) attrs;
    struct map ids;
    struct tracepoints tracepoints;
    buffer tracing_bytes;
    buffer parts; /* Of a record that simpleperf had to split. */
    int64_t data_offset, data_end;
    bool has_parts; /* The samples go on in the other files of a folder. */
    /* The earliest that is left of each CPU's buffer, where it overwrites itself; or 0. */
    _Atomic int64_t oldest_kept[MAX_CPUS];
};

/* Reads the header and the trailer of a file that is not in pipe mode. */
void session_read_file(struct session *session, struct batch *batch, const struct seekable *file);
/* Takes in a record if it is about the recording. It waits for the earlier pieces first. */
void session_read_record(struct session *session, struct batch *batch, uint32_t type,
                         struct cursor body);
void session_read_tracing_data(struct session *session, struct batch *batch, struct str bytes);
/* Fails if there are tracepoints but no formats for them. */
void session_check_formats(struct session *session);
void session_release(struct session *session);
