"""A failing machine: OUT.db is afterwards the old file or a whole new one, and nothing else stays."""
import os
import resource
import shutil
import signal
import sqlite3
import subprocess
import time
import unittest

from support import BUILD, DATA, SANITIZED, TPIMPORT, Case, contents, rows, tpimport
from synth import FORMATS
from synth.random_schedule import random_schedule
from synth.scenarios.attribution import chain

OLD = b"the old file"


class Faults(Case):
    @classmethod
    def setUpClass(cls):
        # Large enough to need the scratch file.
        cls.large = FORMATS["ftrace"](random_schedule(1, 3000)) * 80

    def setUp(self):
        super().setUp()
        self.out.write_bytes(OLD)

    def assert_untouched(self):
        self.assertEqual(self.out.read_bytes(), OLD)
        self.assertLessEqual({path.name for path in self.folder.iterdir()}, {"out.db", "trace"})

    def inject(self, fault, trace, steps, may_crash=False):
        """Fails the nth call, for n in `steps`, until an import makes no nth call."""
        self.succeed("--force", trace, self.out)
        expected, failures = contents(self.out), 0
        for nth in steps:
            self.out.write_bytes(OLD)
            done = tpimport("--force", "--threads", 2, trace, self.out, env=os.environ | {
                "LD_PRELOAD": str(BUILD / "test/libinject.so"), "INJECT": fault, "INJECT_AT": str(nth)})
            if may_crash and done.returncode == -signal.SIGSEGV:
                self.assertEqual(self.out.read_bytes(), OLD)
                for path in self.folder.glob(".tpimport-*"):
                    path.unlink()
                continue
            with self.subTest(nth=nth):
                self.assertIn(done.returncode, (0, 1), done.stderr)
                if done.returncode:
                    failures += 1
                    self.assertRegex(done.stderr, b"tpimport: .*(memory|No space|full|Input/output|I/O error)")
                    self.assert_untouched()
                else:
                    self.assertTrue(contents(self.out) == expected)
            if b"injected" not in done.stderr:
                break
        self.assertGreater(failures, 0)

    @unittest.skipIf(SANITIZED, "the sanitizer has its own malloc")
    def test_each_failed_allocation(self):
        # Nearly all allocations are SQLite's, while it makes the views, so those are sampled.
        for name, fault, steps in [("ftrace+zip", "malloc", range(1, 10**6, 397)),
                                   *((name, "malloc-outside-sqlite", range(1, 10**6))
                                     for name in ("ftrace+gzip", "perfetto-zstd", "dat7-zstd", "perf-zstd"))]:
            with self.subTest(format=name):
                self.inject(fault, self.write(FORMATS[name](chain())), steps)

    @unittest.skipIf(SANITIZED, "the sanitizer has its own malloc")
    def test_a_failed_allocation_in_libtraceevent_gives_no_wrong_rows(self):
        """Its parser crashes on some of them, which docs/reliability.md lists as a limit."""
        self.inject("malloc-in-libtraceevent", self.write(FORMATS["dat7"](chain())), range(1, 10**6, 5), True)

    @unittest.skipIf(SANITIZED, "the sanitizer has to be the first library")
    def test_each_failed_write_read_and_sync(self):
        trace = self.write(self.large)
        self.inject("write", trace, [1, 2, 5, *range(9, 10**6, 23)])
        self.inject("read", trace, [1, 2, 5, *range(9, 10**6, 53)])
        self.inject("fsync", trace, [1])
        self.inject("rename", trace, [1])

    def test_file_size_limit(self):
        for trace in (DATA / "demo.dat", self.write(self.large)):
            self.refused("cannot write", "--force", trace, self.out, preexec_fn=lambda: resource.setrlimit(
                resource.RLIMIT_FSIZE, (200_000, 200_000)))

    def test_folder_that_cannot_be_written(self):
        self.refused("cannot write /proc/out.db", DATA / "demo.dat", "/proc/out.db")
        self.refused("cannot write .*No such file", DATA / "demo.dat", self.folder / "missing/out.db")
        self.refused("not a regular file", "--force", DATA / "demo.dat", self.folder)

    def start(self, *arguments, **options):
        return self.enter(subprocess.Popen([TPIMPORT, "--force", *arguments, self.out], **options))

    def test_signal_while_waiting_for_input(self):
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGKILL):
            process = self.start("-", stdin=subprocess.PIPE,
                                 preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
            process.stdin.write(self.large)
            process.stdin.flush()
            process.send_signal(number)
            self.assertEqual(process.wait(60), -number)
            self.assert_untouched()

    def test_signal_while_writing(self):
        """The list of inodes is read last, so a pipe for it holds the import with its file open."""
        for number in (signal.SIGTERM, signal.SIGKILL):
            reader, writer = os.pipe()
            os.write(writer, b"1 2 /path\n" * 200)
            process = self.start("--inodes", f"/dev/fd/{reader}", DATA / "demo.dat", pass_fds=[reader])
            while not [path for path in self.folder.glob(".tpimport-*") if path.stat().st_mode & 0o077 == 0]:
                self.assertIsNone(process.poll())
                time.sleep(0.01)
            process.send_signal(number)
            self.assertEqual(process.wait(60), -number)
            os.close(reader)
            os.close(writer)
            self.assertEqual(self.out.read_bytes(), OLD)
            if number != signal.SIGKILL:
                self.assert_untouched()

    def test_closed_output_pipe(self):
        process = self.start("--print-sample", DATA / "demo.dat", stdout=subprocess.PIPE)
        process.stdout.close()
        self.assertEqual(process.wait(60), -signal.SIGPIPE)
        self.assert_untouched()
        with open("/dev/full", "wb") as full:
            self.refused("cannot write", "--force", "--print-sample", DATA / "demo.dat", self.out, stdout=full)
            self.refused("cannot write the output", "dump", DATA / "demo.dat", stdout=full)

    def test_input_that_shrinks(self):
        """Printing samples into a full pipe holds the import still while the file is cut."""
        for data in (self.large, FORMATS["dat6"](random_schedule(1, 30_000))):
            trace = self.write(data)
            process = self.start("--print-sample", trace, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
            process.stdout.read(1)
            os.truncate(trace, 1000)
            self.assertIn(b"it shrank during the import", process.communicate()[1])
            self.assertEqual(process.returncode, 1)
            self.assert_untouched()


class Output(Case):
    def setUp(self):
        super().setUp()
        self.trace = self.write(FORMATS["ftrace"](chain()))

    def test_an_existing_file_needs_force_unless_it_is_empty(self):
        self.out.touch()
        self.succeed(self.trace, self.out)
        self.refused("exists; --force replaces it", self.trace, self.out)
        self.succeed("--force", self.trace, self.out)

    def test_swapped_arguments(self):
        self.refused("cannot open .*out.db", self.out, self.trace)
        self.succeed(self.trace, self.out)
        self.refused("the trace comes first", self.out, self.trace)
        self.refused("the trace comes first", "--force", self.out, self.trace)

    def test_the_input_is_never_the_output(self):
        os.link(self.trace, self.folder / "hard")
        os.symlink("trace", self.folder / "soft")
        for name in ("trace", "hard", "soft"):
            self.refused("would destroy the input", "--force", self.trace, self.folder / name)
        with open(self.trace) as stdin:
            self.refused("would destroy the input", "--force", "-", self.trace, stdin=stdin)
        self.refused("would destroy the input", "--force", "--inodes", self.trace, DATA / "demo.dat", self.trace)
        self.refused("would destroy the input", shutil.copy(self.trace, f"{self.out}-wal"), self.out)
        self.refused("would destroy the input", "report", self.trace, "--force", "--html", self.trace)

    def test_of_two_imports_to_one_name_one_wins(self):
        for _ in range(5):
            self.out.unlink(missing_ok=True)
            processes = [subprocess.Popen([TPIMPORT, "-", self.out], stdin=subprocess.PIPE,
                                          stderr=subprocess.DEVNULL) for _ in range(2)]
            for process in processes:
                process.stdin.write(self.trace.read_bytes())
                process.stdin.flush()
            for process in processes:
                process.stdin.close()
            self.assertEqual(sorted(process.wait() for process in processes), [0, 1])
            self.assertEqual(rows(self.out, "SELECT count(*) FROM iowait"), [(2,)])

    def test_a_stale_wal_does_not_reach_the_new_file(self):
        old = sqlite3.connect(self.folder / "old.db")
        old.executescript("PRAGMA journal_mode = WAL; CREATE TABLE t AS SELECT zeroblob(99999)")
        for suffix in ("", "-wal", "-shm"):
            shutil.copy(self.folder / f"old.db{suffix}", f"{self.out}{suffix}")
        old.close()
        self.write(b"\xd9\xd5\x05\xf9\x20\xa1\x63\xd7" + bytes(600), "out.db-journal")
        self.succeed("--force", self.trace, self.out)
        self.assertEqual([path.name for path in self.folder.glob("out.db*")], ["out.db"])
        self.assertEqual(rows(self.out, "PRAGMA integrity_check"), [("ok",)])

    def test_no_more_readable_than_the_trace(self):
        for mode, umask, expected in ((0o600, 0o022, 0o600), (0o640, 0o022, 0o640), (0o444, 0o022, 0o644),
                                      (0o666, 0o077, 0o600)):
            self.trace.chmod(mode)
            self.succeed("--force", self.trace, self.out, umask=umask)
            self.assertEqual(self.out.stat().st_mode & 0o777, expected)
        self.succeed("--force", "-", self.out, input=self.trace.read_bytes(), umask=0)
        self.assertEqual(self.out.stat().st_mode & 0o777, 0o600)
