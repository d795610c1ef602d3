/* Turns a trace.dat file's timestamps into nanoseconds, as its options direct. */
#pragma once

#include "util/array.h"
#include "util/cursor.h"

/* One measurement of a guest CPU's clock against its host's. */
struct clock_sample {
    int64_t time, offset;
    uint64_t scale, fraction_bits;
};

struct guest_cpu {
    size_t first, count;
};

struct dat_clock {
    ARRAY(struct clock_sample) samples;
    ARRAY(struct guest_cpu) guest_cpus;
    bool interpolates;
    uint32_t multiplier, shift; /* Ticks to nanoseconds, if the multiplier is not 0. */
    uint64_t offset;
};

/* From the options TIME_SHIFT, TSC2NSEC, and DATE or OFFSET. */
void dat_clock_read_guest_shift(struct status *status, struct dat_clock *clock,
                                struct cursor option);
void dat_clock_read_tsc(struct dat_clock *clock, struct cursor option);
void dat_clock_add_offset(struct dat_clock *clock, struct str text, uint64_t nanoseconds_per_unit);

/* Fails for a clock that cannot be converted. */
bool dat_clock_accept(struct status *status, struct dat_clock *clock, const char *name);
int64_t dat_clock_convert(const struct dat_clock *clock, int32_t cpu, uint64_t ts);
void dat_clock_release(struct dat_clock *clock);
