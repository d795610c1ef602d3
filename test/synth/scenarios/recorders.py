"""What recorders leave out, add or mislabel, depending on how they were run."""
from dataclasses import replace

from ..model import IO_STACK, PERF_SWITCH, Trace
from ..perf_data import perf_data
from ..trace_dat import trace_dat
from .sched import NAMES, basic

APP, SVC, HOG = NAMES


def with_switch_records(t):
    """What --switch-events adds: a record on either side, just after each sched_switch."""
    for event in [event for event in t.events if event.name == "sched_switch"]:
        f = event.fields
        t.events += [
            replace(event, ts=event.ts + 1000, name=PERF_SWITCH, stack=(),
                    fields={"out": True, "preempt": f["prev_state"] in (0, 0x100)}),
            replace(event, ts=event.ts + 2000, name=PERF_SWITCH, stack=(), tid=f["next_pid"],
                    comm=f["next_comm"], fields={"out": False, "preempt": False})]
    return t


def only(t, wanted):
    t.events = list(filter(wanted, t.events))
    return t


def redundant_switch_records():
    return with_switch_records(basic())


def switch_records_alone():
    return only(with_switch_records(basic()), lambda event: event.name == PERF_SWITCH)


def off_cpu_profile():
    """simpleperf --trace-offcpu samples sched_switch without its fields, and saves no formats."""
    t = only(with_switch_records(basic()), lambda event: event.tid == APP)
    return perf_data(only(t, lambda event: "switch" in event.name), simpleperf=True, payloads=False)


def reads_then_exit():
    """app waits 100 us eight times, and exits. svc keeps the trace going for a second more."""
    t = Trace(NAMES)
    t.start(0, 1)
    for us in range(0, 8000, 1000):
        t.switch(us, 0, APP)
        t.switch(us + 900, 0, HOG, "D", [*IO_STACK, "filemap_read"])
        t.switch(us + 950, 0, 0, "S")
    t.switch(8000, 0, APP)
    t.switch(999_000, 1, SVC)
    t.switch(1_000_000, 1, 0, "S")
    return t


def some_tasks():
    """Without -a, perf sees a task leave the CPU, but never come back."""
    return only(reads_then_exit(), lambda event: event.tid in (APP, SVC))


def some_tasks_with_switch_records():
    return only(with_switch_records(reads_then_exit()), lambda event: event.tid in (APP, SVC))


def cpu_by_cpu_start():
    """perf hops over the CPUs to start each. Nothing is missed after that, so app's wait is open."""
    t = Trace(NAMES)
    for cpu in range(8):
        t.running[cpu] = SVC
        t.switch(cpu, cpu, 0, "S")
    t.switch(100, 0, APP)
    t.switch(200, 0, 0, "D", [*IO_STACK, "filemap_read"])
    t.switch(1200, 1, SVC)
    return t


def overwriting_buffers():
    """CPU 1's buffer has wrapped, and so no longer shows that app ran there."""
    t = Trace(NAMES)
    t.running = {0: APP, 1: SVC}
    t.switch(0, 0, 0, "D")
    t.switch(500_000, 1, 0, "S")
    t.switch(600_000, 0, APP)
    t.switch(600_100, 1, SVC)
    return perf_data(t, overwrite=True)


def instances_on_two_clocks():
    t = Trace(NAMES)
    for index in range(20):
        t.switch(5000 * index, 0, 100 + index, "S")
    return trace_dat(t, instances={"": None, "io": None}, instance_lag=2_000_000)


def aliased_symbols():
    """The start of a section shares its address with the first function there."""
    t = Trace(NAMES)
    t.running[0] = APP
    t.switch(0, 0, 0, "D", ["__schedule", "schedule_timeout", "io_schedule_timeout", "dio_await"])
    t.switch(100, 0, APP)
    t.symbols["__sched_text_start"] = t.address("io_schedule_timeout")
    return t


def section_start_as_a_frame():
    """Innermost it is the scheduler itself. Further out it could be io_schedule_timeout."""
    t = Trace(NAMES)
    t.running[0] = APP
    for us, stack in ((0, ["__sched_text_start", "schedule", "pipe_wait"]),
                      (200, ["__schedule", "schedule_timeout", "__sched_text_start", "dio_await"])):
        t.switch(us, 0, 0, "D", stack)
        t.switch(us + 100, 0, APP)
    return t


SCENARIOS = [redundant_switch_records, switch_records_alone, off_cpu_profile, some_tasks,
             some_tasks_with_switch_records, cpu_by_cpu_start, overwriting_buffers,
             instances_on_two_clocks, aliased_symbols, section_start_as_a_frame]
