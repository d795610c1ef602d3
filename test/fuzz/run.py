#!/usr/bin/env python3
"""Fuzzes each reader and wrapper, starting from the tests' own traces.

usage: run.py FUZZER WORK_DIR (--seconds N | --runs N) [TARGET...]

With --runs it is seeded and repeatable. A finding is left in WORK_DIR, and the status is 1.
"""
import argparse
import os
import re
import subprocess
import sys
from pathlib import Path

TEST = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(TEST))

from synth import FORMATS, GROUPS, Trace  # noqa: E402
from synth.model import PERF_SWITCH  # noqa: E402
from synth.scenarios import SCENARIOS  # noqa: E402

TARGETS = {
    "perfetto": r"perfetto[^+]*",
    "text": r"(ftrace|report|script)[^+]*",
    "trace.dat": r"dat[^+]*",
    "perf.data": r"(perf|perf-.*|simpleperf)",
    "compression": r".*\+(gzip|gzip-members|zstd|xz|atrace-z.*|cr)",
    "archive": r".*\+(zip|tar-gzip)",
    "html": r".*html.*",
    "utf16": r".*utf16..",
}
LONGEST_SEED = 40_000


def target_of_file(data):
    starts = {b"<!": "html", b"\n": "perfetto", b"PERF": "perf.data", b"\x17": "trace.dat"}
    return next((target for start, target in starts.items() if data.startswith(start)), "text")


def formats_for(trace, target):
    only_perf = any(event.name == PERF_SWITCH for event in trace.events)
    return [name for name in (GROUPS["perf-records"] if only_perf else FORMATS)
            if re.fullmatch(TARGETS[target], name)]


def write_seeds(target, folder):
    folder.mkdir(parents=True, exist_ok=True)
    for index, (name, generate) in enumerate(SCENARIOS.items()):
        trace = generate() if name != "sched.long_states" else None
        if isinstance(trace, Trace):
            formats = formats_for(trace, target)
            for turn in range(3 if formats else 0):
                chosen = formats[(3 * index + turn) % len(formats)]
                (folder / f"{name}.{chosen}").write_bytes(FORMATS[chosen](trace)[:LONGEST_SEED])
        elif trace and target_of_file(trace) == target:
            (folder / name).write_bytes(trace)
    if target == "perfetto":
        (folder / "recorded").write_bytes((TEST / "data/workload.pftrace").read_bytes()[:8000])


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("fuzzer", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("targets", nargs="*", default=list(TARGETS))
    length = parser.add_mutually_exclusive_group(required=True)
    length.add_argument("--seconds", type=int)
    length.add_argument("--runs", type=int)
    args = parser.parse_intermixed_args()
    failed = False
    for target in args.targets:
        corpus = args.work / target
        write_seeds(target, corpus)
        limit = ([f"-max_total_time={args.seconds}"] if args.seconds
                 else [f"-runs={args.runs}", "-seed=1"])
        done = subprocess.run(
            [args.fuzzer.resolve(), corpus, TEST / "fuzz/regressions", *limit, "-timeout=10",
             f"-max_len={LONGEST_SEED}", "-malloc_limit_mb=512",
             f"-artifact_prefix={args.work}/{target}-"],
            capture_output=True, text=True, errors="replace",
            env=os.environ | {"ASAN_OPTIONS": "quarantine_size_mb=32:malloc_context_size=8"})
        summary = [line for line in done.stderr.splitlines() if re.match(r"#\d+\s+DONE", line)]
        print(f"{target}: {summary[0] if summary else done.stderr[-6000:]}", flush=True)
        failed |= done.returncode != 0
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
