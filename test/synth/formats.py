"""The ways to write a scenario, by name, and the groups of them that the golden index uses."""
import random
from functools import partial

from . import text, wrappers
from .perf_data import COMPRESSED, COMPRESSED2, perf_data
from .perfetto import perfetto
from .trace_dat import DATE, OFFSET, TIME_SHIFT, TSC2NSEC, trace_dat
from .tracepoints import Machine

PACK = Machine().pack


def shuffled(trace):
    events = trace.in_order()
    random.Random(1).shuffle(events)
    return text.ftrace(trace, events=events)


def wrapped(wrap, write):
    return lambda trace: wrap(write(trace))


# These say which events are in interrupts.
WITH_FLAGS = {
    "ftrace": text.ftrace,
    "report-l": partial(text.report, latency=True, instance="io: "),
    "report-l-R": partial(text.report, latency=True, show=text.raw_payload),
    "ftrace-sym-addr": partial(text.ftrace, addresses=True),
    "perfetto": perfetto,
    "perfetto-zlib": partial(perfetto, codec="zlib", dense=False),
    "perfetto-zstd": partial(perfetto, codec="zstd", cpu_by_cpu=True),
    "dat6": partial(trace_dat, version=6),
    "dat6-be32": partial(trace_dat, version=6, order=">", long_size=4),
    "dat7": trace_dat,
    "dat7-zstd": partial(trace_dat, codec="zstd"),
    "dat7-zlib-be32": partial(trace_dat, codec="zlib", order=">", long_size=4),
    "perf": perf_data,
    "perf-pipe": partial(perf_data, pipe=True, attr_size=200),
    "perf-zstd": partial(perf_data, compression=COMPRESSED),
    "perf-zstd2-be": partial(perf_data, compression=COMPRESSED2, pipe=True, order=">"),
    "perf-version1-be": partial(perf_data, version=1, attr_size=64, order=">"),
    "simpleperf": partial(perf_data, simpleperf=True, attr_size=112),
}
WITHOUT_FLAGS = {
    "report": text.report,
    "report-R": partial(text.report, show=text.raw_payload),
    "perfetto-plain": partial(perfetto, compact=False),
    "script": text.perf_script,
    "script-long": partial(text.perf_script, period=True, address=True),
    "script-extras": partial(text.perf_script, extras=True),
}
SPECIAL = {
    "ftrace-ns": partial(text.ftrace, decimals=9),
    "ftrace-fields": partial(text.ftrace, show=text.fields_payload),
    "ftrace-latency": text.latency_format,
    "ftrace-graph": text.function_graph,
    "shuffled": shuffled,
    "report-short": partial(text.report, show=text.short_payload),
    "script-bare": partial(text.perf_script, pid=False, cpu=False),
    "script-namespace": partial(text.perf_script, pid=False, tid_offset=500),
    "perf-namespace": partial(perf_data, tid_offset=500),
}
# Each of these has to come out at the scenario's own times.
CLOCKS = {
    "dat-offset": partial(trace_dat, ticks=lambda ts: ts - 5_000_000_016,
                          options=[(DATE, b"0x4c4b40\0"), (OFFSET, b"16\0")]),
    "dat-tsc": partial(trace_dat, clock="x86-tsc", ticks=lambda ts: ts * 4,
                       options=[(TSC2NSEC, PACK("IIQ", 1 << 31, 33, 12345))]),
    "dat-guest": partial(trace_dat, ticks=lambda ts: ts // 2, options=[(TIME_SHIFT, PACK(
        "QII", 1, 1, 2) + 2 * PACK("I6Q", 2, 0, 1 << 34, 0, 1 << 34, 4, 4) + PACK("4Q", 2, 2, 2, 2))]),
    "dat-gpuvis": partial(trace_dat, version=6, options=[(8, b"10 10\n20 10\n")]),
}
INSTANCES = {
    "dat6-instances": partial(trace_dat, version=6, instances={
        "": None, "io": lambda event: event.name.startswith("sched_")}),
    "dat7-instance": partial(trace_dat, page_size=16384, codec="zstd", instances={"io": None}),
    "dat7-twice": partial(trace_dat, instances={"": None, "copy": None}),
}
WRAPPED = {f"{name}+{wrapper}": wrapped(wrap, WITH_FLAGS[name])
           for wrapper, wrap in wrappers.AROUND_ANYTHING.items()
           for name in ("ftrace", "perfetto", "dat7-zstd", "perf")}
WRAPPED |= {f"ftrace+{wrapper}": wrapped(wrap, text.ftrace)
            for wrapper, wrap in wrappers.AROUND_TEXT.items()}

FORMATS = WITH_FLAGS | WITHOUT_FLAGS | SPECIAL | CLOCKS | INSTANCES | WRAPPED
EVERY = [*WITH_FLAGS, *WITHOUT_FLAGS]
COMPACT = ["perfetto", "perfetto-zlib", "perfetto-zstd"]
GROUPS = {
    "compact": COMPACT,
    "all": EVERY,
    "flags": list(WITH_FLAGS),
    # Perfetto records no stacks, and ids in place of pointers.
    "stacks": [name for name in EVERY if not name.startswith("perfetto")],
    "whole-switches": [name for name in EVERY if name not in COMPACT],
    "trace-options": ["ftrace-fields", "ftrace-latency", "ftrace-graph"],
    "perf-records": [name for name in EVERY if name.startswith(("perf-", "script"))] + ["perf"],
    "clocks": list(CLOCKS),
    "instances": list(INSTANCES),
    "wrapped": list(WRAPPED),
}
