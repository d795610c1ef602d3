"""The benchmark's inputs, made once in the work folder."""
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import BinaryIO

import repeat

TEST = Path(__file__).resolve().parent.parent / "test"
SMALL = TEST / "data/workload.pftrace"
SEED, EVENTS = 7, 600_000
SHAPES = {
    "128 CPUs, 95,000 short-lived threads": {"cpus": 128, "threads": 600, "respawn": 8},
    "Mostly syscalls": {"syscall": 200, "threads": 40},
    "Mostly block and file events": {"io": 60, "threads": 40},
    "A stack on every switch": {"stacks": True, "threads": 40},
    "Many atrace markers": {"marker": 200, "threads": 40},
    "One CPU after another": {"cpus": 8, "threads": 40},
}


def made(path: Path, write: Callable[[BinaryIO], object]) -> Path:
    if not path.exists():
        partial = path.with_suffix(".partial")
        with partial.open("wb") as out:
            write(out)
        partial.rename(path)
    return path


def unpacked(path: Path, work: Path) -> Path:
    if path.exists():
        return path
    return made(work / path.name, lambda out: subprocess.run(["zstd", "-dc", f"{path}.zst"], stdout=out, check=True))


def write_shape(name: str, out: BinaryIO) -> None:
    sys.path.append(str(TEST))
    from synth import perfetto, text
    from synth.random_schedule import random_schedule
    trace = random_schedule(SEED, EVENTS, **SHAPES[name])
    # Perfetto's protobuf has no place for the kernel's stacks.
    out.write(text.ftrace(trace) if "stack" in name
              else perfetto.perfetto(trace, size=1000, cpu_by_cpu="after another" in name))


def shapes(work: Path) -> Iterator[tuple[str, Path]]:
    for number, name in enumerate(SHAPES):
        yield name, made(work / f"shape-{number}", lambda out: write_shape(name, out))


def once_and_ten_times(form: str, trace: Path, work: Path) -> tuple[Path, Path]:
    """The two compact formats are repeated ten times. The two bulky ones are set against their first tenth."""
    path = work / f"{form}-scaled"
    if form == "protobuf":
        return trace, made(path, lambda out: repeat.protobuf(trace.read_bytes(), 10, out))
    if form == "trace.dat":
        return trace, made(path, lambda out: repeat.trace_dat(trace, 10, work, out))
    cut = repeat.tenth_of_text if form == "text" else repeat.tenth_of_perf_data
    return made(path, lambda out: out.write(cut(trace.read_bytes()))), trace
