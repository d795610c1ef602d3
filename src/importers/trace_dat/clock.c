#include "importers/trace_dat/clock.h"

enum { FLAG_INTERPOLATE = 1, NANOSECONDS_PER_UPTIME_TICK = 10 * 1000 * 1000 };

static int compare_samples(const void *left, const void *right) {
    return COMPARE(((const struct clock_sample *)left)->time,
                   ((const struct clock_sample *)right)->time);
}

void dat_clock_read_guest_shift(struct status *status, struct dat_clock *clock,
                                struct cursor option) {
    clock->samples.count = clock->guest_cpus.count = 0;
    cursor_u64(&option); /* The host's trace id. */
    clock->interpolates = cursor_u32(&option) & FLAG_INTERPOLATE;
    for (uint32_t cpus = cursor_u32(&option); cpus && !option.overrun; cpus--) {
        uint32_t count = cursor_u32(&option);
        struct cursor times = cursor_over(&option, cursor_items(&option, count, 8));
        struct cursor offsets = cursor_over(&option, cursor_items(&option, count, 8));
        struct cursor scales = cursor_over(&option, cursor_items(&option, count, 8));
        if (option.overrun || !ARRAY_RESERVE(status, &clock->samples, count) ||
            !ARRAY_PUSH(status, &clock->guest_cpus,
                        (struct guest_cpu){clock->samples.count, count}))
            break;
        while (count--)
            clock->samples.items[clock->samples.count++] = (struct clock_sample){
                (int64_t)cursor_u64(&times), (int64_t)cursor_u64(&offsets), cursor_u64(&scales), 0};
    }
    /* Newer writers go on with the fraction bits. Without them, these read as 0. */
    ARRAY_FOR_EACH (sample, &clock->samples)
        sample->fraction_bits = cursor_u64(&option) % 64;
    ARRAY_FOR_EACH (cpu, &clock->guest_cpus)
        if (cpu->count)
            qsort(clock->samples.items + cpu->first, cpu->count, sizeof *clock->samples.items,
                  compare_samples);
}

/* The option's third number, an offset, is not for readers to apply. */
void dat_clock_read_tsc(struct dat_clock *clock, struct cursor option) {
    if (option.rest.length < 16)
        return;
    clock->multiplier = cursor_u32(&option);
    clock->shift = cursor_u32(&option) % 96;
}

void dat_clock_add_offset(struct dat_clock *clock, struct str text, uint64_t nanoseconds_per_unit) {
    int64_t number;
    if (str_to_integer(str_trim_end(str_in_field(text.at, text.length)), &number))
        clock->offset += (uint64_t)number * nanoseconds_per_unit;
}

bool dat_clock_accept(struct status *status, struct dat_clock *clock, const char *name) {
    static const char *const COUNTERS[] = {"counter", "x86-tsc", "ppc-tb", "tsc2nsec", NULL};
    if (!clock->multiplier && !strcmp(name, "uptime"))
        clock->multiplier = NANOSECONDS_PER_UPTIME_TICK;
    return clock->multiplier || !str_starts_any(str_of(name), COUNTERS) ||
           fail(status, TPIMPORT_BAD_INPUT,
                "its clock, %s, does not count nanoseconds, and the file does not say how to "
                "convert it; record with -C mono, or with --tsc2nsec",
                name);
}

static uint64_t on_host_clock(const struct dat_clock *clock, struct guest_cpu cpu, uint64_t ts) {
    const struct clock_sample *samples = clock->samples.items + cpu.first;
    if (cpu.count == 1)
        return ts + (uint64_t)samples->offset;
    size_t low = 0, high = cpu.count - 1;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        *(samples[middle].time <= (int64_t)ts ? &low : &high) = middle;
    }
    const struct clock_sample *before = &samples[low], *after = &samples[high];
    __int128 offset = before->offset, span = (__int128)after->time - before->time;
    if (clock->interpolates && span > 0) {
        int64_t elapsed = (int64_t)(ts - (uint64_t)before->time);
        int64_t drift = (int64_t)((uint64_t)after->offset - (uint64_t)before->offset);
        offset += ((__int128)elapsed * drift + span / 2) / span;
    }
    return (uint64_t)((unsigned __int128)ts * before->scale >> before->fraction_bits) +
           (uint64_t)offset;
}

int64_t dat_clock_convert(const struct dat_clock *clock, int32_t cpu, uint64_t ts) {
    if ((size_t)cpu < clock->guest_cpus.count && clock->guest_cpus.items[cpu].count)
        ts = on_host_clock(clock, clock->guest_cpus.items[cpu], ts);
    if (clock->multiplier)
        ts = (uint64_t)((unsigned __int128)ts * clock->multiplier >> clock->shift);
    return (int64_t)(ts + clock->offset);
}

void dat_clock_release(struct dat_clock *clock) {
    free(clock->samples.items);
    free(clock->guest_cpus.items);
}
