"""The command line, the databases that it is given, and text from a trace on its way out."""
import csv
import io
import json
import os
import pty
import re
import sqlite3
import subprocess
import sys
import unittest
from contextlib import closing

from support import BUILD, DATA, SANITIZED, TEST, TPIMPORT, Case, contents, rows, tpimport
from synth import FORMATS, Trace, wrappers
from synth.perf_data import COMPRESSED, perf_data, perf_folder
from synth.scenarios import attribution, sched

HOSTILE = ["\x1b]0;title\x07", "=1+1", "</script><b>", "a\nb", "\u009b2J\u202e", '"); x("', "@sum", "\x7f"]


def hostile_trace():
    t = Trace(dict(enumerate(HOSTILE, 10)), release="6.1.0-\x1b[2J")
    t.start(0)
    for tid, name in enumerate(HOSTILE, 10):
        t.switch(1000 * tid, 0, tid, "S")
        t.mark(1000 * tid + 1, 0, f"B|{tid}|{name}")
        t.iowait(1000 * tid + 10, 0, 1000 * tid + 500, ["__schedule", "io_schedule", name.split()[0]])
    return FORMATS["dat7"](t)


def on_terminal(*arguments):
    ours, theirs = pty.openpty()
    process = subprocess.Popen([TPIMPORT, *arguments], stdout=theirs, stderr=theirs)
    os.close(theirs)
    shown = b""
    try:
        while chunk := os.read(ours, 65536):
            shown += chunk
    except OSError:
        pass
    os.close(ours)
    process.wait()
    return shown.decode().replace("\r\n", "\n")


def fsyncs(count, wait_us, inode=13):
    t = attribution.running_app()
    t.paths = {(attribution.FS, 13): "/log", (attribution.FS, 14): "/log", (attribution.FS, 15): "/other"}
    for us in range(0, count * 10_000, 10_000):
        t.event(us + 10, 0, "ext4_sync_file_enter", dev=attribution.FS, ino=inode, parent=2, datasync=0)
        t.iowait(us + 20, 0, us + 19 + wait_us)
        t.event(us + 40 + wait_us, 0, "ext4_sync_file_exit", dev=attribution.FS, ino=inode, ret=0)
    return FORMATS["perfetto"](t)


class Usage(Case):
    def test_mistakes_get_a_useful_message(self):
        for words, message in [
            ("", "needs a trace and a database"), ("reprot x", r"did you mean report\?"),
            ("--froce a b", r"did you mean --force\?"), ("--kalsyms k a b", r"did you mean --kallsyms\?"),
            ("-z a b", "unknown option -z"), ("a b --from", "--from needs a value"),
            ("a b --from soon", "takes a time such as"), ("a b --json", "--json is not an option of import"),
            ("query a", "needs an input, and SQL"), ("report a lock", "there are iowait, tasks, locks"),
            ("report a --csv --json", "cannot go with"), ("diff a b --threshold 5", "such as 20% or 2ms"),
            (f"report {DATA}/format-1.db -F nonsense", "no column is named nonsense; there are: .*waits"),
            (f"report {DATA}/format-1.db --section x", "no section is named x; there are: .*files"),
            (f"report {DATA}/format-1.db --inodes x", "apply when its trace is imported"),
            (f"--arch vax {DATA}/demo.dat {self.out}", "architecture vax"),
        ]:
            with self.subTest(words):
                self.refused(message, *words.split(), status=2, cwd=self.folder)

    def test_help_completion_and_manual_have_every_option(self):
        options = set(re.findall(r'"([a-z-]+)", \w+_argument', (TEST.parent / "src/cli/arguments.c").read_text()))
        packaging = TEST.parent / "packaging"
        self.assertGreater(len(options), 20)
        for name, page in (("help", self.output("--help")), ("bash", (packaging / "tpimport.bash").read_text()),
                           ("man", (packaging / "tpimport.1").read_text().replace("\\-", "-"))):
            self.assertEqual(options - set(re.findall(r"--([a-z-]+)", page)), set(), name)
        self.assertRegex(self.output("--version"), r"^tpimport \d+\.\d+\.\d+\n$")

    def test_import_is_quiet_in_a_pipe_and_helpful_on_a_terminal(self):
        done = self.succeed(DATA / "demo.dat", self.out)
        self.assertEqual(done.stdout + done.stderr, b"")
        shown = on_terminal("--force", DATA / "demo.dat", self.out)
        self.assertRegex(shown, r"reading \[#* *\] +\d+%")
        self.assertIn(f"1,328 waits on I/O took 10.8 s.\nNext: tpimport report {self.out}\n", shown)
        self.assertEqual(on_terminal("--force", "-q", DATA / "demo.dat", self.out), "")

    def test_print_sample_keeps_file_order(self):
        trace = self.write("b 7/8 [001] 2.000000: sched:sched_waking: comm=a pid=1 prio=120\n"
                           "a 1/1 [000] 1.000000: sched:sched_waking: comm=b pid=8 prio=120\n")
        self.assertEqual(self.output("--print-sample", trace, self.out),
                         "sched_waking 2.000000000 b 7/8 [001]\nsched_waking 1.000000000 a 1/1 [000]\n")

    def test_side_files_as_people_save_them(self):
        trace = attribution.stacks()
        symbols = trace.kallsyms().encode()
        data = perf_data(trace).replace(symbols, bytes(len(symbols)))
        self.assertEqual(rows(self.imported(data), "SELECT count(*) FROM iowait"), [(0,)])
        for save in (bytes, *(wrappers.AROUND_TEXT[name] for name in ("bom-crlf", "utf16le", "cr")),
                     wrappers.AROUND_ANYTHING["gzip"]):
            db = self.imported(data, "--kallsyms", self.write(save(symbols), "symbols"),
                               "--inodes", self.write(save(b"2049 41 /a b \n2050 42 /c\n"), "inodes"))
            self.assertEqual(rows(db, "SELECT blocked_function, path FROM iowait LIMIT 2"),
                             [("folio_wait_bit_common", "/a b "), ("folio_wait_bit_common", None)])

    def test_raw_report_gives_its_stacks_as_bytes(self):
        symbols = self.write("ffffffff81000000 T __schedule\nffffffff81001000 T io_schedule\n"
                             "ffffffff81002000 T filemap_read\nffffffff81003000 T stale\n", "symbols")
        stack = ", ".join(f"10, {page}0, 00, 81, ff, ff, ff, ff" for page in range(4))
        db = self.imported("a-1 [000] 1.000000: sched_switch: prev_comm=a prev_pid=1 prev_prio=120 prev_state=2 "
                           "next_comm=b next_pid=2 next_prio=120\n"
                           f"a-1 [000] 1.000001: kernel_stack: size=3 caller=ARRAY[{stack}]\n", "--kallsyms", symbols)
        self.assertEqual(rows(db, "SELECT stack FROM iowait_by_stack"), [("filemap_read;io_schedule;__schedule",)])

    def test_a_perf_folder_reads_like_one_file(self):
        expected = contents(self.imported(perf_data(sched.basic()), name="file.db"))
        folder = self.folder / "perf.data"
        folder.mkdir()
        self.refused("perf.data: this is a folder, and not one that perf", folder, self.out)
        for compression in (COMPRESSED, 0):
            for name, data in perf_folder(sched.basic(), compression).items():
                (folder / name).write_bytes(data)
            self.assertEqual(contents(self.imported(folder, "--strict")), expected)
        self.refused("import the whole folder", "--force", folder / "data", self.out)
        self.refused("would destroy the input", "--force", folder, folder / "data.1")
        (folder / "data.0").write_bytes((folder / "data.0").read_bytes()[:-20])
        self.assertIn(b"cut short", self.succeed("--force", folder, self.out).stderr)
        self.assertEqual(*(rows(db, "SELECT ts, name FROM ftrace_event WHERE cpu = 1")
                           for db in (self.out, self.folder / "file.db")))

    def test_the_state_encoding_is_named_only_on_evidence(self):
        for scenario, encoding in ((sched.states_3_10, "raw mask"), (sched.states_6_1, "one bit"),
                                   (sched.states_as_index, "index"), (sched.states_too_high, "one bit too high"),
                                   (sched.early_waking, "as printed")):
            self.assertEqual(rows(self.imported(FORMATS["ftrace"](scenario())),
                                  "SELECT str_value FROM metadata WHERE name = 'task_state_encoding'"), [(encoding,)])

    def test_arch_names_the_syscalls(self):
        trace = self.write("a-1 [000] 1.000000: sys_enter: NR 63 (0, 0, 0, 0, 0, 0)\n")
        for options, name in (([], None), (["--arch", "arm64"], "read"), (["--arch", "x86_64"], "uname")):
            self.assertEqual(rows(self.imported(trace, *options), "SELECT name FROM syscall"), [(name,)])


class Queries(Case):
    def test_csv_is_perfettos(self):
        self.assertEqual(self.output("query", DATA / "format-1.db", "SELECT 'a\"b' t, 1.5 r, NULL n, -1 i; SELECT 2"),
                         '"t","r","n","i"\n"a""b",1.500000,"[NULL]",-1\n\n"2"\n2\n')

    def test_extract_arg(self):
        db = DATA / "format-1.db"
        self.assertEqual(self.output("query", db, "SELECT EXTRACT_ARG(NULL, 'x') a, EXTRACT_ARG(1, 'x') b"),
                         '"a","b"\n"[NULL]","[NULL]"\n')
        self.assertEqual(self.output("query", db, "SELECT count(*) n FROM args "
                                     "WHERE EXTRACT_ARG(arg_set_id, key) IS NOT coalesce(int_value, string_value)"),
                         '"n"\n0\n')
        self.refused("takes an integer", "query", db, "SELECT EXTRACT_ARG('1', 'x')")
        self.refused("no such table: nothing", "query", db, "SELECT * FROM 'nothing'")

    def altered(self, sql):
        with closing(sqlite3.connect(self.imported(FORMATS["ftrace"](sched.basic())))) as db:
            db.executescript(sql)
        return self.out

    def test_databases_are_read_only_and_checked(self):
        self.refused("readonly", "query", self.altered(""), "DROP VIEW iowait")
        for sql, message in (("PRAGMA user_version = 99", "version 99, is newer"),
                             ("PRAGMA application_id = 1; DROP TABLE _metadata", "not written by tpimport")):
            db = self.altered(sql)
            for command in (["query", db, "SELECT 1"], ["report", db], ["diff", db, db], ["dump", db]):
                self.refused(message, *command)
        self.refused("malformed|not a database", "report", self.write(self.out.read_bytes()[:5000], "cut.db"))

    def test_a_missing_view_costs_only_its_part(self):
        done = self.succeed("report", self.altered("DROP VIEW iowait_by_file"))
        self.assertIn(b"Threads", done.stdout)
        self.assertRegex(done.stderr, b"files is left out .*import the trace again")

    def test_a_view_that_never_ends_is_stopped(self):
        self.refused("does not end", "report", self.altered(
            "DROP VIEW trace_bounds; CREATE VIEW trace_bounds AS WITH RECURSIVE n(i) AS "
            "(SELECT 1 UNION ALL SELECT i FROM n) SELECT max(i) start_ts, 2 end_ts FROM n"))

    @unittest.skipIf(SANITIZED, "the shell is not built with the sanitizer")
    def test_the_extension_imports_and_extracts(self):
        extension = BUILD / "src/extension/tpimport"
        load = f"SELECT tpimport('{DATA}/demo.dat', 'inodes', '{DATA}/demo-inodes.txt')"
        ask = ("SELECT (SELECT path FROM iowait_by_file), sum(EXTRACT_ARG(arg_set_id, 'delay')) "
               "FROM instants JOIN thread ON ref = utid WHERE tid = 228")
        shell = subprocess.run(["sqlite3", self.out, f".load {extension}", load, ask], capture_output=True)
        self.assertEqual((shell.stdout, shell.stderr), (b"\n/slow/data/catalog.db|3476835015\n", b""))
        self.assertIn("cold-reader", self.output("report", self.out))
        script = ("import sqlite3; db = sqlite3.connect(':memory:'); db.enable_load_extension(True); "
                  f"db.load_extension('{extension}'); db.execute({load!r}).fetchall(); "
                  f"print(db.execute({ask!r}).fetchone()[1]); db.execute({load!r})")
        python = sys.executable if hasattr(sqlite3.Connection, "load_extension") else "/usr/bin/python3"
        done = subprocess.run([python, "-c", script], capture_output=True)
        self.assertEqual(done.stdout, b"3476835015\n")
        self.assertIn(b"already exists", done.stderr)


class Diff(Case):
    def setUp(self):
        super().setUp()
        self.before, self.after = self.write(fsyncs(30, 1000), "a"), self.write(fsyncs(10, 2000, 14), "b")

    def test_less_work_does_not_pass_for_faster(self):
        result = json.loads(self.output("diff", self.before, self.after, "--json"))
        total, fsync, file = result["total"][0], result["operation"][0], result["file"][0]
        self.assertEqual((total["change_dur"], total["old_count"], total["new_count"]), (-10_000_000, 30, 10))
        self.assertEqual((fsync["name"], fsync["old_mean_dur"], fsync["new_p95_dur"]), ("fsync", 1_030_000, 2_030_000))
        self.assertEqual((file["name"], file["status"], file["new_mean_dur"]), ("/log", None, 2_000_000))

    def test_what_has_no_match_is_new_or_gone(self):
        files = json.loads(self.output("diff", self.before, self.write(fsyncs(5, 1000, 15)), "--json"))["file"]
        self.assertEqual([(row["name"], row["status"]) for row in files], [("/log", "gone"), ("/other", "new")])

    def test_the_threshold_sets_the_status(self):
        for threshold, status in (("90%", 3), ("110%", 0), ("0.9ms", 3), ("1.1ms", 0)):
            self.assertEqual(tpimport("diff", self.before, self.after, "--threshold", threshold).returncode, status)
        self.succeed("diff", self.after, self.before, "--threshold", "0%")


class HostileText(Case):
    def test_no_control_character_reaches_a_terminal(self):
        trace = self.write(hostile_trace(), "a\x1b[1mb")
        for command in (["report", trace], ["report", trace, "tasks"], ["report", trace, "--thread", "10"],
                        ["report", trace, "--folded"], ["report", trace, "--csv"], ["report", trace, "--json"],
                        ["diff", trace, trace], ["dump", trace], ["--print-sample", trace, self.out],
                        ["query", trace, "SELECT name FROM thread"], ["report", trace, "--thread", "\x1b[1m"]):
            with self.subTest(command):
                shown = on_terminal("-q", *command)
                self.assertRegex(shown, r"\\x1b|\\u001b")
                self.assertNotRegex(shown, "[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]")

    def test_json_keeps_names_and_csv_disarms_formulas(self):
        trace = self.write(hostile_trace())
        threads = json.loads(self.output("report", trace, "--json"))["threads"]
        self.assertCountEqual([row["thread"] for row in threads], HOSTILE)
        names = [row["thread"] for row in csv.DictReader(io.StringIO(
            self.output("report", trace, "--csv", "--section", "threads")))]
        self.assertLessEqual({"'=1+1", "'@sum", '"); x("'}, set(names))
