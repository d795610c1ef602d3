#include "storage/timeline.h"

#include "storage/sqlite.h"

enum { TAG_BITS = 8, PRIORITY_BITS = 8, BITS_IN_COLUMN = 63, ROWS_PER_EVENT = 3 };

static const char *const FIELD_NAMES[PACKED_COUNT] = {"tag",  "cpu",  "ts",   "dur",
                                                      "utid", "link", "other"};

static int bits_for(int64_t largest) {
    return largest > 0 ? 64 - __builtin_clzll((uint64_t)largest) : 1;
}

/* A window adds a row for each thread, and for each CPU's idle task. */
static int64_t most_rows(const struct trace *trace) {
    return (ROWS_PER_EVENT + 1) * trace->event_count + trace_thread_bound(trace);
}

/* Low fields come first in a column, so that a row with small values takes few bytes. */
static void lay_out(struct timeline *timeline, const struct trace *trace,
                    bool *cpu_may_be_unknown) {
    int32_t cpus = 0;
    for (int i = 0; i < trace->machine_count; i++) {
        const struct machine *machine = trace->machines[i];
        cpus = MAX(cpus, machine->census.cpu_count);
        *cpu_may_be_unknown |= machine->trails.count && machine->trails.items[0].last_ts != UNKNOWN;
    }
    /* All ones stands for an unknown CPU or thread. */
    const int bits[PACKED_COUNT] = {
        [PACKED_TAG] = TAG_BITS,
        [PACKED_CPU] = bits_for(cpus - !*cpu_may_be_unknown),
        [PACKED_TS] = bits_for(trace->last_ts - trace->first_ts),
        [PACKED_DUR] = BITS_IN_COLUMN,
        [PACKED_UTID] = bits_for(trace_thread_bound(trace)),
        [PACKED_LINK] = MAX(PRIORITY_BITS, bits_for(trace->event_count)),
        [PACKED_OTHER] = bits_for(most_rows(trace)),
    };
    for (int field = 0, used = BITS_IN_COLUMN; field < PACKED_COUNT; used += bits[field++]) {
        if (used + bits[field] > BITS_IN_COLUMN) {
            timeline->columns++;
            used = 0;
        }
        timeline->fields[field].column = timeline->columns - 1;
        timeline->fields[field].shift = used;
        timeline->fields[field].mask = (int64_t)((UINT64_C(1) << bits[field]) - 1);
    }
}

static void append_unpacking(sqlite3_str *sql, const struct timeline *timeline, int field) {
    int column = timeline->fields[field].column, shift = timeline->fields[field].shift;
    sqlite3_str_appendf(sql, shift ? "(c%d >> %d" : "(c%d", column, shift);
    if (field + 1 < PACKED_COUNT && timeline->fields[field + 1].column == column)
        sqlite3_str_appendf(sql, " & %lld", (long long)timeline->fields[field].mask);
    sqlite3_str_appendall(sql, ")");
}

bool timeline_create(struct timeline *timeline, struct writer *writer, const struct trace *trace) {
    size_t ring_rows = (size_t)MIN(RECENT_ROWS, most_rows(trace) + 1);
    *timeline = (struct timeline){
        .writer = writer,
        .first_ts = trace->first_ts,
        .recent = allocate(writer->status, ring_rows * sizeof(struct timeline_row))};
    bool cpu_may_be_unknown = false;
    lay_out(timeline, trace, &cpu_may_be_unknown);

    /* An INTEGER PRIMARY KEY would cost a byte a row. The rowids have no holes, so they survive. */
    sqlite3_str *sql = sqlite3_str_new(NULL);
    sqlite3_str_appendall(sql, "CREATE TABLE _timeline(c0");
    for (int column = 1; column < timeline->columns; column++)
        sqlite3_str_appendf(sql, ", c%d", column);
    sqlite3_str_appendall(sql, ");\nCREATE VIEW _row AS SELECT\n  rowid AS id");
    for (int field = 0; field < PACKED_COUNT; field++) {
        bool nullable = field == PACKED_CPU && cpu_may_be_unknown;
        sqlite3_str_appendall(sql, nullable ? ",\n  nullif(" : ",\n  ");
        append_unpacking(sql, timeline, field);
        if (nullable)
            sqlite3_str_appendf(sql, ", %lld)", (long long)timeline->fields[field].mask);
        if (field == PACKED_TS)
            sqlite3_str_appendf(sql, " + %lld", (long long)timeline->first_ts);
        sqlite3_str_appendf(sql, " AS %s", FIELD_NAMES[field]);
    }
    sqlite3_str_appendf(sql, ",\n  %lld AS no_utid\nFROM _timeline",
                        (long long)timeline->fields[PACKED_UTID].mask);
    char *text = sqlite3_str_finish(sql);
    bool created = text ? database_run(writer->database, text) : fail_memory(writer->status);
    sqlite3_free(text);
    return created;
}

void timeline_write_oldest(struct timeline *timeline, int64_t count) {
    /* A copy, which the compiler knows that the cells do not overlap. */
    const struct timeline layout = *timeline;
    timeline->last_written_id += count;
    for (int64_t id = layout.last_written_id + 1; id <= layout.last_written_id + count; id++) {
        const struct timeline_row *row = &layout.recent[(uint64_t)id % RECENT_ROWS];
        int64_t *cells = writer_new_row(layout.writer, TABLE_TIMELINE, layout.columns);
        if (!cells)
            return;
        const int64_t numbers[PACKED_COUNT] = {[PACKED_TAG] =
                                                   row->role << DETAIL_BITS | row->detail,
                                               [PACKED_CPU] = row->cpu,
                                               [PACKED_TS] = row->ts - layout.first_ts,
                                               [PACKED_DUR] = row->dur < 0 ? UNKNOWN : row->dur,
                                               [PACKED_UTID] = row->utid,
                                               [PACKED_LINK] = row->link,
                                               [PACKED_OTHER] = row->other};
        int64_t packed = 0;
#pragma GCC unroll 8
        for (int field = 0; field < PACKED_COUNT; field++) {
            int shift = layout.fields[field].shift;
            int64_t bits = field == PACKED_DUR
                               ? numbers[field]
                               : (numbers[field] & layout.fields[field].mask) << shift;
            packed = shift ? packed | bits : bits;
            cells[layout.fields[field].column] = packed;
        }
    }
}

void timeline_close_late(struct timeline *timeline, int64_t id, int64_t dur, int end_state) {
    WRITE_ROW(timeline->writer, TABLE_LATE, int_value(id), int_value(dur),
              known_int(end_state < 0 ? UNKNOWN : end_state));
}

void timeline_release(struct timeline *timeline) {
    free(timeline->recent);
}
