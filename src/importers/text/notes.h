/* The lines between events: headers, reports of lost events, and listings of processes. */
#pragma once

#include "importers/text/line.h"
#include "merge/batch.h"

enum listing { NO_LISTING, PROCESS_LISTING, THREAD_LISTING, OLD_PS_LISTING };

/* Returns whether it knows the line. `listing` carries over from one line to the next. */
bool note_read(struct batch *batch, struct str text, enum listing *listing);
/* For perf's own records, which have the columns of an event. */
bool note_read_perf_record(struct batch *batch, const struct line *line);
/* Whether the line shows the file to be a trace, even if no event follows. */
bool note_opens_trace(struct str text);
