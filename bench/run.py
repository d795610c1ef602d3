#!/usr/bin/env python3
"""Times tpimport beside its peers and prints the tables of docs/performance.md.

RECORDING is a folder with one workload as trace.pftrace, trace.dat and perf.data, each perhaps
with .zst after its name. Set TRACE_PROCESSOR to Perfetto's trace_processor_shell to compare with it.
"""
import argparse
import os
import shutil
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path

import inputs
from measure import Command, Cost, race
from queries import QUERIES, SUMMARIES

BUILD = Path(os.environ.get("TPIMPORT", Path(__file__).resolve().parent.parent / "build/tpimport")).resolve().parent
PERFETTO = os.environ.get("TRACE_PROCESSOR")
MEMORY_LIMIT = 128


def heading(title: str, *columns: str) -> None:
    print(f"\n### {title}\n")
    row(*columns)
    print("|---" * len(columns) + "|")


def row(*cells: str) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)


def verdict(target: str, holds: bool) -> str:
    return f"{target}: {'met' if holds else '**missed**'}"


def elapsed(cost: Cost | None) -> str:
    if not cost:
        return "not run"
    return f"{cost.seconds:.2f} s" if cost.seconds >= 0.3 else f"{cost.seconds * 1000:.0f} ms"


def speedup(ours: Cost, peer: Cost | None, target: float) -> list[str]:
    if not peer:
        return ["", ""]
    ratio = peer.seconds / ours.seconds
    return [f"{ratio:.2f}×", verdict(f"{target:g}×", ratio >= target)]


def memory(cost: Cost) -> str:
    return f"{cost.mebibytes:.0f} MiB" + " **over**" * (cost.mebibytes >= MEMORY_LIMIT)


def ask(db: Path, sql: str) -> int:
    with closing(sqlite3.connect(db)) as connection:
        return connection.execute(sql).fetchone()[0]


class Benchmark:
    def __init__(self, recording: Path, work: Path, runs: int) -> None:
        self.work, self.runs = work, runs
        self.db, self.exported = work / "ours.db", work / "exported.db"
        self.protobuf, self.dat, self.perf = (
            inputs.unpacked(recording / name, work) for name in ("trace.pftrace", "trace.dat", "perf.data"))

    def ours(self, trace: Path) -> Command:
        return Command([BUILD / "tpimport", "--quiet", trace, self.db], self.db)

    def piped(self, trace: Path) -> Command:
        return Command(["sh", "-c", 'cat "$1" | "$0" --quiet - "$2"', BUILD / "tpimport", trace, self.db], self.db)

    def export(self, trace: Path) -> Command | None:
        return Command([PERFETTO, "export", "sqlite", "-o", self.exported, trace], self.exported) if PERFETTO else None

    def load(self, sql: str) -> Command | None:
        return Command([PERFETTO, "query", self.protobuf, sql]) if PERFETTO else None

    def compare(self, name: str, trace: Path, peer_name: str, peer: Command | None, target: float) -> None:
        ours, theirs = race(self.runs, self.ours(trace), peer)
        row(name, elapsed(ours), memory(ours), peer_name, elapsed(theirs),
            f"{theirs.mebibytes:.0f} MiB" if theirs else "", *speedup(ours, theirs, target))

    def text(self) -> Path:
        return inputs.made(self.work / "trace.txt", lambda out: subprocess.run(
            ["trace-cmd", "report", "-N", "-t", "-i", self.dat], stdout=out, check=True))

    def imports(self) -> None:
        heading("Import", "Input", "Time", "Memory", "Peer", "Its time", "Its memory", "Ratio", "Target")
        self.compare("protobuf", self.protobuf, "Perfetto export", self.export(self.protobuf), 5)
        self.compare("protobuf", self.protobuf, "Perfetto load", self.load("SELECT 1"), 2)
        self.compare("text", self.text(), "Perfetto export", self.export(self.text()), 10)
        self.compare("trace.dat", self.dat, "`trace-cmd report`", Command(["trace-cmd", "report", "-i", self.dat]), 7)
        self.compare("perf.data", self.perf, "`perf sched latency`",
                     Command(["perf", "sched", "-f", "-i", self.perf, "latency"]), 1)
        self.compare("small protobuf", inputs.SMALL, "Perfetto export", self.export(inputs.SMALL), 3)

    def shapes(self) -> None:
        heading("Other shapes", "Shape", "Time", "Memory", "Peer", "Its time", "Its memory", "Ratio", "Target")
        for name, trace in inputs.shapes(self.work):
            self.compare(name, trace, "Perfetto export", self.export(trace), 2)

    def streams(self) -> None:
        heading("Pipes and the library", "Input", "From a pipe", "Memory", "`tpimport_push`, 64 KiB", "Memory")
        for name, trace in (("protobuf", self.protobuf), ("text", self.text()), ("trace.dat", self.dat),
                            ("perf.data", self.perf)):
            piped, pushed = race(self.runs, self.piped(trace),
                                 Command([BUILD / "test/push", trace, self.db, "65536"], self.db))
            row(name, elapsed(piped), memory(piped), elapsed(pushed), memory(pushed))

    def growth(self) -> None:
        heading("Ten times the events", "Input", "Events", "Time", "Memory", "Ratio to once", "Target")
        for name, trace in (("protobuf", self.protobuf), ("text", self.text()), ("trace.dat", self.dat),
                            ("perf.data", self.perf)):
            short, long = inputs.once_and_ten_times(name, trace, self.work)
            once, tenfold = race(self.runs, self.ours(short), self.ours(long))
            ratio = tenfold.seconds / once.seconds
            row(name, f"{ask(self.db, 'SELECT count(*) FROM ftrace_event'):,}", elapsed(tenfold), memory(tenfold),
                f"{ratio:.1f}×", verdict("at most 11×", ratio <= 11))

    def queries(self) -> None:
        race(1, self.ours(self.protobuf), self.export(self.protobuf))
        heading("Queries", "Query", "tpimport", "On Perfetto's export", "Perfetto load and query", "Target")
        totals = [0.0, 0.0]
        for name, template in QUERIES.items():
            sql = template(lambda query: ask(self.db, query))
            ours, exported, loaded = race(
                self.runs, Command(["sqlite3", self.db, f".load {BUILD}/src/extension/tpimport", sql.native]),
                Command(["sqlite3", self.exported, sql.plain]) if PERFETTO else None, self.load(sql.native))
            totals = [totals[0] + ours.seconds, totals[1] + (exported.seconds if exported else 0)]
            row(name, elapsed(ours), elapsed(exported), elapsed(loaded),
                verdict("load and query", ours.seconds <= loaded.seconds) if loaded else "")
        if PERFETTO:
            row("All ten", f"{totals[0]:.2f} s", f"{totals[1]:.2f} s", "", verdict("export", totals[0] <= totals[1]))
            ours, theirs = self.db.stat().st_size, self.exported.stat().st_size
            row("File size", f"{ours / 2**20:.0f} MiB", f"{theirs / 2**20:.0f} MiB", "",
                verdict("a third", ours * 3 <= theirs))

    def answers(self) -> None:
        race(1, self.ours(self.dat))
        heading("Views and reports", "Work", "Time", "Target")
        costs = race(self.runs, *(Command(["sqlite3", self.db, f"SELECT * FROM {view}"]) for view in SUMMARIES))
        slowest, view = max(zip(costs, SUMMARIES))
        row(f"Slowest of {len(SUMMARIES)} summary views, `{view}`", elapsed(slowest),
            verdict("50 ms", slowest.seconds < 0.05))
        page = self.work / "page.html"
        busiest = ask(self.db, "SELECT tid FROM iowait_by_thread ORDER BY total_dur DESC")
        for name, words in {"report": ["report", self.db], "report tasks": ["report", self.db, "tasks"],
                            "report --thread": ["report", "--thread", str(busiest), self.db],
                            "report --html": ["report", "--html", page, self.db],
                            "diff": ["diff", self.db, self.db], "report trace.dat": ["report", self.dat],
                            "dump trace.dat": ["dump", self.dat]}.items():
            cost, = race(self.runs, Command([BUILD / "tpimport", *words], page))
            row(f"`{name}`", elapsed(cost), "")


def main() -> None:
    tables = ["imports", "shapes", "streams", "growth", "queries", "answers"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recording", metavar="RECORDING", type=Path)
    parser.add_argument("--runs", type=int, default=3, help="runs of each command, of which the best counts")
    parser.add_argument("--work", type=Path, help="keep the generated inputs in this folder")
    parser.add_argument("--only", nargs="+", choices=tables, default=tables)
    options = parser.parse_args()
    for program in ("trace-cmd", "perf", "zstd", "sqlite3", "time"):
        if not shutil.which(program):
            parser.error(f"{program} is not installed")
    with tempfile.TemporaryDirectory() as scratch:
        work = options.work or Path(scratch)
        work.mkdir(exist_ok=True)
        benchmark = Benchmark(options.recording, work, options.runs)
        for table in options.only:
            getattr(benchmark, table)()


if __name__ == "__main__":
    main()
