#!/usr/bin/env python3
"""Runs the golden tests that golden/index lists.

usage: golden.py [--update] [NAME...]

--update rewrites each .out file from the test's first format. Read the change before committing it.
"""
import difflib
import shlex
import sys
import tempfile
from pathlib import Path

from support import DATA, TEST, tpimport
from synth import FORMATS, GROUPS, Trace
from synth.scenarios import SCENARIOS

GOLDEN = TEST / "golden"


def read_index():
    lines = [line for line in (GOLDEN / "index").read_text().splitlines() if line[:1].isalpha()]
    return {words[0]: words[1:] for words in map(shlex.split, lines)}


def inputs(source, formats):
    if source.startswith("data/"):
        return {source: (TEST / source).read_bytes()}
    made = SCENARIOS[source]()
    if not isinstance(made, Trace):
        return {source: made}
    names = [name for word in formats.split(",") for name in GROUPS.get(word, [word])]
    return {name: FORMATS[name](made) for name in names}


def run(name, words, update, folder):
    source, formats, *rest = words
    expected = GOLDEN / f"{name}.out"
    sql = GOLDEN / f"{name.partition('.')[0]}.sql"
    command = rest if rest and not rest[0].startswith("-") else ["query", "{}", "-f", sql, *rest]
    failures = 0
    for label, data in inputs(source, formats).items():
        trace = folder / "trace"
        trace.write_bytes(data)
        done = tpimport(*(trace.name if word == "{}" else str(word).replace("data/", f"{DATA}/")
                          for word in command), cwd=folder)
        got = done.stdout.decode()
        if update:
            expected.write_text(got)
            update = False
        if done.returncode or got != expected.read_text():
            failures += 1
            print(f"FAIL {name} as {label}\n{done.stderr.decode()}", end="")
            sys.stdout.writelines(difflib.unified_diff(
                expected.read_text().splitlines(True), got.splitlines(True), "expected", "got", n=1))
    return failures


def main():
    index = read_index()
    names = [word for word in sys.argv[1:] if word != "--update"] or index
    with tempfile.TemporaryDirectory() as folder:
        return int(sum(run(name, index[name], "--update" in sys.argv, Path(folder))
                       for name in names) > 0)


if __name__ == "__main__":
    sys.exit(main())
