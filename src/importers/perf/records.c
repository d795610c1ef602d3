#include "importers/perf/records.h"

#include <linux/perf_event.h>

/* Missing from the headers of older systems. */
enum { READ_FORMAT_LOST = 1 << 4 };

static inline uint64_t take_if(struct cursor *body, uint64_t sample_type, uint64_t field) {
    return sample_type & field ? cursor_u64(body) : 0;
}

static inline size_t words_in(uint64_t sample_type, uint64_t fields) {
    return (size_t)__builtin_popcountll(sample_type & fields);
}

static const struct attr *attr_of_id(const struct session *session, uint64_t id) {
    const struct perf_id *entry = map_find(&session->ids, BYTES_OF(id));
    return entry && entry->attr < session->attrs.count ? &session->attrs.items[entry->attr] : NULL;
}

/* All events of a recording keep their id in the same place. */
static const struct attr *attr_of_sample(const struct session *session,
                                         struct record_scratch *scratch, struct cursor body) {
    if (!session->attrs.count)
        return NULL;
    uint64_t sample_type = session->attrs.items[0].sample_type;
    if (session->attrs.count == 1 || !(sample_type & (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ID)))
        return session->attrs.items;
    if (!(sample_type & PERF_SAMPLE_IDENTIFIER))
        cursor_items(&body,
                     words_in(sample_type, PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
                                               PERF_SAMPLE_ADDR),
                     8);
    uint64_t id = cursor_u64(&body);
    struct recent_id *recent = &scratch->recent_ids[id % COUNT_OF(scratch->recent_ids)];
    if (!recent->attr || recent->id != id)
        *recent = (struct recent_id){id, attr_of_id(session, id)};
    return recent->attr;
}

struct event record_trailer(const struct session *session, struct cursor body) {
    struct event trailer = {.cpu = -1, .tid = -1, .tgid = -1};
    const struct attr *attr = session->attrs.items;
    if (!attr || !attr->ids_on_all_records || body.rest.length < 8)
        return trailer;
    const struct attr *own = NULL;
    if (attr->sample_type & PERF_SAMPLE_IDENTIFIER)
        own = attr_of_id(session, load_number(str_end(body.rest) - 8, 8, body.big_endian));
    uint64_t type = (own ? own : attr)->sample_type;
    size_t size =
        8 * words_in(type, PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID |
                               PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER);
    cursor_bytes(&body, body.rest.length - size);
    if (type & PERF_SAMPLE_TID && !body.overrun) {
        trailer.tgid = valid_tid(cursor_u32(&body));
        trailer.tid = valid_tid(cursor_u32(&body));
    }
    trailer.ts = (int64_t)take_if(&body, type, PERF_SAMPLE_TIME);
    take_if(&body, type, PERF_SAMPLE_ID);
    take_if(&body, type, PERF_SAMPLE_STREAM_ID);
    uint32_t cpu = type & PERF_SAMPLE_CPU ? cursor_u32(&body) : UINT32_MAX;
    if (!body.overrun && cpu < MAX_CPUS)
        trailer.cpu = (int32_t)cpu;
    return trailer;
}

static void skip_counts(struct cursor *body, uint64_t format) {
    uint64_t members = format & PERF_FORMAT_GROUP ? cursor_u64(body) : 1;
    cursor_items(
        body, words_in(format, PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING), 8);
    cursor_items(body, members, 8 * (1 + words_in(format, PERF_FORMAT_ID | READ_FORMAT_LOST)));
}

static struct value callchain_of(struct status *status, struct cursor frames, uint64_t *addresses) {
    size_t count = 0;
    while (frames.rest.length) {
        uint64_t address = cursor_u64(&frames);
        /* The highest values mark where the kernel's part and the user's part begin. */
        if (!address || address >= (uint64_t)PERF_CONTEXT_MAX)
            continue;
        if (count == MAX_STACK_FRAMES) {
            fail_limit(status, "a stack", MAX_STACK_FRAMES, "frames");
            break;
        }
        addresses[count++] = address;
    }
    struct str bytes = {(const char *)addresses, count * sizeof *addresses};
    return count ? bytes_value(VALUE_ADDRESSES, bytes) : (struct value){0};
}

struct sample {
    uint64_t ip, time, period;
    int32_t pid, tid;
    uint32_t cpu;
    struct cursor callchain;
    struct str raw;
};

/* The fields come in this order, which is not that of their bits. */
static bool read_sample(const struct attr *attr, struct cursor body, struct sample *sample) {
    uint64_t type = attr->sample_type;
    *sample = (struct sample){.pid = -1, .tid = -1, .cpu = UINT32_MAX};
    take_if(&body, type, PERF_SAMPLE_IDENTIFIER);
    sample->ip = take_if(&body, type, PERF_SAMPLE_IP);
    if (type & PERF_SAMPLE_TID) {
        sample->pid = valid_tid(cursor_u32(&body));
        sample->tid = valid_tid(cursor_u32(&body));
    }
    sample->time = take_if(&body, type, PERF_SAMPLE_TIME);
    take_if(&body, type, PERF_SAMPLE_ADDR);
    take_if(&body, type, PERF_SAMPLE_ID);
    take_if(&body, type, PERF_SAMPLE_STREAM_ID);
    if (type & PERF_SAMPLE_CPU) {
        sample->cpu = cursor_u32(&body);
        cursor_u32(&body);
    }
    sample->period = take_if(&body, type, PERF_SAMPLE_PERIOD);
    if (type & PERF_SAMPLE_READ)
        skip_counts(&body, attr->read_format);
    if (type & PERF_SAMPLE_CALLCHAIN)
        sample->callchain = cursor_over(&body, cursor_items(&body, cursor_u64(&body), 8));
    if (type & PERF_SAMPLE_RAW)
        sample->raw = cursor_bytes(&body, cursor_u32(&body));
    return !body.overrun;
}

static bool describe_plain_sample(struct record_scratch *scratch, struct batch *batch,
                                  const struct attr *attr, const struct sample *sample,
                                  struct event *event) {
    if (!scratch->plain_sample_type)
        scratch->plain_sample_type = event_type_listed(&batch->trace->types, EVENT_PERF_SAMPLE
                                                       " type config ip period callchain");
    event->type = scratch->plain_sample_type;
    event->values = scratch->tracepoint.values;
    event->tid = sample->tid;
    event->values[0] = int_value(attr->type);
    event->values[1] = int_value((int64_t)attr->config);
    event->values[2] = int_value((int64_t)sample->ip);
    event->values[3] = int_value((int64_t)sample->period);
    return event->type != NULL;
}

static void keep_earliest(_Atomic int64_t *earliest, int64_t ts) {
    int64_t known = *earliest;
    while ((!known || ts < known) && !atomic_compare_exchange_weak(earliest, &known, ts)) {
    }
}

static void decode_sample(struct session *session, struct record_scratch *scratch,
                          struct batch *batch, struct cursor body) {
    const struct attr *attr = attr_of_sample(session, scratch, body);
    struct sample sample;
    if (!attr || !read_sample(attr, body, &sample)) {
        batch_note(batch, STAT_DAMAGED_RECORDS);
        return;
    }
    if (!(attr->sample_type & PERF_SAMPLE_TIME)) {
        fail(session->status, TPIMPORT_BAD_INPUT, "its samples have no timestamps; record with -T");
        return;
    }
    struct event event = {.ts = (int64_t)sample.time,
                          .cpu =
                              sample.cpu == UINT32_MAX ? -1 : (int32_t)MIN(sample.cpu, INT32_MAX)};
    if (attr->has_payload ? !tracepoints_decode(&session->tracepoints, &scratch->tracepoint, batch,
                                                sample.raw, &event)
                          : !describe_plain_sample(scratch, batch, attr, &sample, &event))
        return;
    /* In a pid namespace the sample has the namespace's ids, and the payload the kernel's. */
    event.tgid = event.tid == sample.tid ? sample.pid : -1;
    batch->census.labelled_events += attr->has_payload;
    batch->census.relabelled_events += sample.tid >= 0 && event.tid != sample.tid;
    event.values[event.type->field_count - 1] =
        callchain_of(session->status, sample.callchain, scratch->callchain);
    batch_add(batch, &event);
    if (attr->overwrites && sample.cpu < MAX_CPUS && event.ts > 0 && event.ts < TS_LIMIT)
        keep_earliest(&session->oldest_kept[sample.cpu], event.ts);
}

static void decode_switch(const struct session *session, struct batch *batch,
                          const struct perf_record *record) {
    struct event event = record_trailer(session, record->body);
    if (!event.ts)
        batch_note(batch, STAT_DAMAGED_RECORDS);
    else
        batch_add_perf_switch(batch, event, record->misc & PERF_RECORD_MISC_SWITCH_OUT,
                              record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT);
}

static void decode_name(const struct session *session, struct batch *batch,
                        const struct perf_record *record) {
    struct cursor body = record->body;
    int32_t pid = valid_tid(cursor_u32(&body));
    if (record->type == RECORD_FORK)
        cursor_u32(&body);
    int32_t tid = valid_tid(cursor_u32(&body));
    struct str name = record->type == RECORD_COMM ? cursor_string(&body) : (struct str){0};
    if (!body.overrun)
        batch_add_name(batch, record_trailer(session, record->body).ts, tid, pid, name);
}

void record_decode_any(struct session *session, struct record_scratch *scratch, struct batch *batch,
                       const struct perf_record *record) {
    struct cursor body = record->body;
    if (record->type == RECORD_SAMPLE) {
        decode_sample(session, scratch, batch, body);
    } else if (record->type == RECORD_COMM || record->type == RECORD_FORK) {
        decode_name(session, batch, record);
    } else if (record->type == RECORD_SWITCH || record->type == RECORD_SWITCH_CPU_WIDE) {
        decode_switch(session, batch, record);
    } else if (record->type == RECORD_LOST) {
        cursor_u64(&body);
        batch_lose(batch, record_trailer(session, record->body).cpu, (int64_t)cursor_u64(&body));
    }
}
