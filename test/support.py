"""What the Python tests share. meson sets TPIMPORT; the default is for running them by hand."""
import os
import sqlite3
import subprocess
import tempfile
import unittest
from contextlib import closing
from pathlib import Path

TEST = Path(__file__).resolve().parent
DATA = TEST / "data"
TPIMPORT = Path(os.environ.get("TPIMPORT", TEST.parent / "build/tpimport")).resolve()
BUILD = TPIMPORT.parent
SANITIZED = os.environ.get("TPIMPORT_SANITIZER", "none") != "none"


def tpimport(*arguments, **options):
    return subprocess.run([TPIMPORT, *map(str, arguments)], timeout=300,
                          **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options)


def connect(path):
    return closing(sqlite3.connect(f"file:{path}?mode=ro", uri=True))


def rows(path, sql, *values):
    with connect(path) as db:
        return db.execute(sql, values).fetchall()


def views(path):
    return [name for name, in rows(path, "SELECT name FROM sqlite_schema WHERE type = 'view' "
                                         "AND name NOT GLOB '_*' ORDER BY rowid")]


def contents(path):
    """Every row of every public view."""
    with connect(path) as db:
        return {view: db.execute(f"SELECT * FROM {view}").fetchall() for view in views(path)}


class Case(unittest.TestCase):
    maxDiff = 3000

    def setUp(self):
        self.folder = Path(self.enter(tempfile.TemporaryDirectory()))
        self.out = self.folder / "out.db"

    def enter(self, manager):
        self.addCleanup(manager.__exit__, None, None, None)
        return manager.__enter__()

    def write(self, data, name="trace"):
        path = self.folder / name
        path.write_bytes(data.encode() if isinstance(data, str) else data)
        return path

    def succeed(self, *arguments, **options):
        done = tpimport(*arguments, **options)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done

    def output(self, *arguments):
        return self.succeed(*arguments).stdout.decode()

    def imported(self, data, *options, name="out.db"):
        """Imports bytes or a file, and returns the database's path."""
        trace = data if isinstance(data, Path) else self.write(data)
        self.succeed("--force", *options, trace, self.folder / name)
        return self.folder / name

    def refused(self, message, *arguments, status=1, **options):
        """The command fails with the message, and leaves the folder as it was."""
        before = self.listing()
        done = tpimport(*arguments, **options)
        self.assertEqual(done.returncode, status, done.stderr)
        self.assertRegex(done.stderr.decode(), message)
        self.assertEqual(self.listing(), before)

    def listing(self):
        return {path.name: path.is_file() and hash(path.read_bytes())
                for path in self.folder.iterdir()}
