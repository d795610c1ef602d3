"""Real recordings, against the account that the kernel itself kept."""
import csv
import shutil

from support import DATA, Case, contents, rows, views


def truth(name, kind):
    with open(DATA / name) as file:
        return [row for row in csv.DictReader(file) if row["kind"] == kind and row["iowait_ns"] != "0"]


class Recordings(Case):
    def test_iowait_by_thread_to_the_nanosecond(self):
        for trace, account in (("demo.dat", "demo-truth.csv"), ("workload.pftrace", "workload-truth.csv"),
                               ("workload-perf.data", "workload-truth.csv")):
            got = rows(self.imported(DATA / trace), "SELECT tid, count, total_dur FROM iowait_by_thread")
            self.assertEqual(len(truth(account, "thread")), 5)
            for row in truth(account, "thread"):
                self.assertIn((int(row["tid"]), int(row["iowait_count"]), int(row["iowait_ns"])), got)

    def test_iowait_by_file_to_the_nanosecond(self):
        db = self.imported(DATA / "demo.dat", "--inodes", DATA / "demo-inodes.txt")
        got = rows(db, "SELECT dev, ino, path, count, total_dur FROM iowait_by_file WHERE ino")
        account = {(row["dev"], int(row["ino"]), row["path"]): (int(row["iowait_count"]), int(row["iowait_ns"]))
                   for row in truth("demo-truth.csv", "file")}
        # The workload books every wait in a step to the step's file, even this fault on its own code.
        stray, = rows(db, "SELECT dur FROM iowait WHERE stack GLOB '*;shmem_fault;*' AND ino IS NULL")
        count, total = account["254:17", 133, "/fast/cache/table.ibd"]
        account["254:17", 133, "/fast/cache/table.ibd"] = count - 1, total - stray[0]
        self.assertEqual({row[:3]: row[3:] for row in got}, account)

    def test_extract_arg_agrees_with_args(self):
        db = self.imported(DATA / "demo.dat")
        self.assertGreater(rows(db, "SELECT max(arg_set_id) FROM args")[0][0], 2048)
        for key in ("pid", "sector", "comm"):
            self.assertEqual(
                self.output("query", db, f"SELECT EXTRACT_ARG(arg_set_id, '{key}') AS v FROM ftrace_event"),
                self.output("query", db, "SELECT (SELECT coalesce(int_value, string_value) FROM args a WHERE "
                                         f"a.arg_set_id = e.arg_set_id AND key = '{key}') AS v FROM ftrace_event e"))

    def test_joins_to_args_and_to_the_waker_use_a_key(self):
        db = self.imported(DATA / "workload.pftrace")
        for sql in ("SELECT count(*) FROM instants CROSS JOIN args USING (arg_set_id)",
                    "SELECT count(key) FROM ftrace_event LEFT JOIN args USING (arg_set_id)",
                    "SELECT w.state, count(*) FROM thread_state s "
                    "LEFT JOIN thread_state w ON w.id = s.waker_id GROUP BY 1"):
            plan = " ".join(row[3] for row in rows(db, "EXPLAIN QUERY PLAN " + sql))
            self.assertEqual(plan.count("SCAN"), 1, plan)
            self.assertNotRegex(plan, "AUTOMATIC|MATERIALIZE")


class ReleasedFormats(Case):
    """data/format-N.db was written by the first release with that format. It is never rewritten."""

    def test_every_view_of_version_1_reads(self):
        db = DATA / "format-1.db"
        self.assertEqual(rows(db, "SELECT * FROM pragma_application_id, pragma_user_version"),
                         [(0x7470696d, 1)])
        for view in views(db):
            lines = self.output("query", db, f"SELECT count(*) FROM (SELECT * FROM {view})").split()
            self.assertEqual(int(lines[1]), len(contents(db)[view]))
        self.assertEqual(
            self.output("query", db, "SELECT tid, EXTRACT_ARG(arg_set_id, 'delay') AS delay FROM instants "
                        "JOIN thread ON ref = utid WHERE instants.name = 'sched_stat_iowait'"),
            '"tid","delay"\n20,500000\n50,2000000\n')

    def test_every_command_reads_version_1(self):
        db = shutil.copy(DATA / "format-1.db", self.folder)
        self.assertIn("I/O wait: 2.50 ms of thread time, in 2 waits", self.output("report", db))
        self.assertIn("I/O wait: 1.00 ms", self.output("report", db, "--from", "10.002", "--to", "10.003"))
        self.assertIn("jbd2/sda1-8", self.output("report", db, "tasks"))
        self.assertIn("fsync", self.output("diff", db, db))
        self.assertIn("ext4_sync_file_exit: dev 8,1 ino 13 ret 0", self.output("dump", db))
