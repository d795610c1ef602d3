/*
 * The events in one page of the kernel's ring buffer. libtraceevent's kbuffer does this too, but
 * it trusts the lengths in the page: a damaged one makes it read outside the page, or never return.
 */
#pragma once

#include "importers/trace_dat/container.h"
#include "importers/tracepoints/tracepoints.h"

struct page_reader {
    struct tracepoints *tracepoints;
    struct tracepoint_scratch *scratch;
    const struct dat_clock *clock;
    const struct extent *extent;
    struct batch *batch;
    size_t data_offset; /* The size of a page's header. */
};

/* The bytes may be less than a page, where the file is cut. */
void page_read(const struct page_reader *reader, struct str page);
