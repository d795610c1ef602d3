"""The time and peak memory of whole processes."""
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple


class Command(NamedTuple):
    words: list[str | Path]
    output: Path | None = None


class Cost(NamedTuple):
    seconds: float
    mebibytes: float


def run(command: Command) -> Cost:
    if command.output:
        command.output.unlink(missing_ok=True)
    # Otherwise one command would pay for writing back what the last one left dirty.
    os.sync()
    start = time.perf_counter()
    # A child of this process would start with its peak memory, so GNU time goes in between.
    done = subprocess.run(["time", "--format=\n%M", "timeout", "120", *command.words], stdin=subprocess.DEVNULL,
                          stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    seconds = time.perf_counter() - start
    if done.returncode:
        sys.exit(f"{' '.join(map(str, command.words))} failed:\n{done.stderr.decode(errors='replace')}")
    return Cost(seconds, int(done.stderr.split()[-1]) / 1024)


def race(runs: int, *commands: Command | None) -> list[Cost | None]:
    """Runs the commands in turn, so that drift hits all alike. Gives the best time and the worst memory."""
    rounds = [[command and run(command) for command in commands] for _ in range(runs)]
    return [costs[0] and Cost(min(cost.seconds for cost in costs), max(cost.mebibytes for cost in costs))
            for costs in zip(*rounds)]
