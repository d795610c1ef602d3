/* Which CPUs are in an interrupt, for the events that come without flags. */
#include "trackers/tracker.h"

static void on_hardirq_entry(struct tracker *tracker, struct occurrence *occurrence) {
    occurrence->cpu->in_hardirq = trace_records(tracker->trace, occurrence->rule);
}

static void on_hardirq_exit(struct tracker *tracker, struct occurrence *occurrence) {
    (void)tracker;
    occurrence->cpu->in_hardirq = false;
}

static void on_softirq_entry(struct tracker *tracker, struct occurrence *occurrence) {
    occurrence->cpu->in_softirq = trace_records(tracker->trace, occurrence->rule);
}

static void on_softirq_exit(struct tracker *tracker, struct occurrence *occurrence) {
    (void)tracker;
    occurrence->cpu->in_softirq = false;
}

/* An entry counts only in a trace that has its exit, which is the rule. */
const struct handler INTERRUPT_HANDLERS[] = {
    {"irq_handler_entry", on_hardirq_entry, "irq_handler_exit"},
    {"local_timer_entry", on_hardirq_entry, "local_timer_exit"},
    {"call_function_single_entry", on_hardirq_entry, "call_function_single_exit"},
    {"ipi_entry", on_hardirq_entry, "ipi_exit"},
    {"irq_handler_exit local_timer_exit call_function_single_exit ipi_exit", on_hardirq_exit, NULL},
    {"softirq_entry", on_softirq_entry, "softirq_exit"},
    {"softirq_exit", on_softirq_exit, NULL},
    {0},
};
