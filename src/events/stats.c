#include "events/stats.h"

#include <stdio.h>

const struct stat_kind STAT_KINDS[STAT_COUNT] = {
    [STAT_TRUNCATED] = {"truncated", "data_loss", true,
                        "the trace is cut short; the whole events before the cut are kept"},
    [STAT_DAMAGED_WRAPPER] = {"damaged_wrapper", "data_loss", true,
                              "the compression, archive or page around the trace is cut or "
                              "damaged; what could be unwrapped is kept"},
    [STAT_DAMAGED_RECORDS] = {"damaged_records", "data_loss", true,
                              "damaged packets, pages, chunks or records were skipped"},
    [STAT_UNPARSED_LINES] = {"unparsed_lines", "error", true,
                             "lines that are not events were skipped"},
    [STAT_UNKNOWN_EVENT_FORMATS] = {"unknown_event_formats", "error", true,
                                    "records that the file has no usable format for were skipped"},
    [STAT_MALFORMED_EVENTS] = {"malformed_events", "error", true,
                               "events that lack a field they need are in ftrace_event only"},
    [STAT_DATA_LOSS] = {"data_loss", "data_loss", true,
                        "events are missing from the recording; no run or wait is drawn across "
                        "the gaps in the data_loss view"},
    [STAT_LOST_EVENTS] = {"lost_events", "data_loss", false,
                          "events that the recorder lost, where it counted them"},
    [STAT_UNPARSED_INODE_LINES] = {"unparsed_inode_lines", "error", true,
                                   "lines of the inode list that are not DEVICE INODE PATH were "
                                   "skipped"},
    [STAT_UNKNOWN_TYPED_EVENTS] = {"unknown_typed_events", "info", false,
                                   "Perfetto events that our schema lacks; they are kept as "
                                   "unknown_N, with numbered fields"},
    [STAT_UNKNOWN_TASK_STATES] = {"unknown_task_states", "error", false,
                                  "switches whose prev_state means nothing on this kernel"},
    [STAT_MISMATCHED_SWITCHES] = {"mismatched_switches", "info", false,
                                  "switches away from another thread than the one last switched "
                                  "in; the states in doubt have no duration"},
    [STAT_DUPLICATE_INSTANCE_EVENTS] = {"duplicate_instance_events", "info", false,
                                        "events that a second ftrace instance also recorded; they "
                                        "count once"},
    [STAT_DISAGREEING_INSTANCES] =
        {"disagreeing_instances", "error", true,
         "ftrace instances hold different switches for one CPU; if their "
         "clocks differ, events count twice: give each the same with -C"},
    [STAT_REPEATED_IOWAIT_REPORTS] = {"repeated_iowait_reports", "info", false,
                                      "sched_stat_iowait samples that repeat a wait; it counts "
                                      "once"},
    [STAT_UNMATCHED_ENDS] = {"unmatched_ends", "info", false,
                             "ends of slices, syscalls or file operations whose start is not in "
                             "the trace"},
    [STAT_FORGOTTEN_OPEN_ITEMS] = {"forgotten_open_items", "info", false,
                                   "requests, operations or links of wait chains that were given "
                                   "up on, because too many were open at once"},
};

void stats_add(struct stats *stats, enum stat_id id, int64_t count, struct place place) {
    if (!stats->of[id].value)
        stats->of[id].first = place;
    if (__builtin_add_overflow(stats->of[id].value, count, &stats->of[id].value))
        stats->of[id].value = INT64_MAX;
}

void stats_merge(struct stats *stats, const struct stats *later, int64_t lines_before) {
    for (int id = 0; id < STAT_COUNT; id++) {
        struct place place = later->of[id].first;
        if (place.unit == PLACE_LINE)
            place.number += lines_before;
        if (later->of[id].value)
            stats_add(stats, (enum stat_id)id, later->of[id].value, place);
    }
}

const char *place_text(struct place place, char text[PLACE_TEXT_SIZE]) {
    static const char *const UNITS[] = {
        [PLACE_BYTE] = "byte", [PLACE_LINE] = "line", [PLACE_TIME] = "ts"};
    if (place.unit == PLACE_NONE)
        return NULL;
    snprintf(text, PLACE_TEXT_SIZE, "%s %lld", UNITS[place.unit], (long long)place.number);
    return text;
}
