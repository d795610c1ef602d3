"""What has to hold for any schedule, tried on seeded random ones."""
import random
import subprocess

from support import BUILD, Case, contents, rows
from synth import FORMATS, GROUPS
from synth.random_schedule import random_schedule

SEEDS = range(4)
BREAKDOWNS = ["thread", "process", "function", "kind", "file", "disk", "stack", "syscall", "slice"]
# These leave out only what some format cannot carry: a CPU's first thread, flags, and stacks.
COMPARED = [
    "SELECT ts, dur, cpu, tid, end_state, priority FROM sched JOIN thread USING (utid)",
    "SELECT ts, dur, cpu, tid, state, io_wait FROM thread_state JOIN thread USING (utid) WHERE tid > 1",
    "SELECT ts, dur, unfinished, tid, thread_name, pid, dev, ino, disk, slice_name FROM iowait",
    "SELECT tid, name, start_ts, end_ts FROM thread WHERE tid > 1 ORDER BY utid",
    "SELECT tid, priority, state, count, total_dur FROM thread_time WHERE tid > 1 ORDER BY 1, 2, 3",
    "SELECT ts, dur, nr, name, ret FROM syscall ORDER BY ts",
    "SELECT ts, dur, name, depth, running_dur, iowait_dur FROM slice_time",
    "SELECT disk, sector, queue_ts, issue_ts, complete_ts FROM block_request",
    "SELECT ts, name, cpu, key, display_value FROM ftrace_event JOIN args USING (arg_set_id) "
    "WHERE ts >= 1e10 AND key NOT IN ('caller', 'callchain', 'ip') ORDER BY ts, key",
]
FROM_A_DUMP = [
    "SELECT ts, dur, cpu, tid, end_state, priority FROM sched JOIN thread USING (utid)",
    "SELECT ts, dur, tid, state, io_wait, blocked_function, irq_context "
    "FROM thread_state JOIN thread USING (utid)",
    "SELECT ts, dur, unfinished, tid, thread_name, pid, kind, evidence, blocked_function, dev, ino, "
    "file_evidence, disk, syscall, slice_name, stack FROM iowait",
    "SELECT * FROM data_loss",
]


def lossy(seed):
    trace = random_schedule(seed, 1500, stacks=True)
    start = random.Random(seed).randrange(200, 1000)
    lost = [event for event in trace.events[start:start + 200] if event.cpu == 1]
    trace.events = [event for event in trace.events if event not in lost]
    next(e for e in trace.events[start:] if e.cpu == 1).lost_before = len(lost)
    return trace


class Properties(Case):
    def answers(self, data, queries, *options):
        db = self.imported(data, *options)
        return [rows(db, sql) for sql in queries]

    def test_rows_are_equal_across_formats(self):
        for seed in SEEDS:
            trace = random_schedule(seed, 1500, stacks=seed % 2)
            expected = self.answers(FORMATS["ftrace"](trace), COMPARED)
            self.assertTrue(all(expected))
            for name in GROUPS["all"]:
                if seed % 2 and name.startswith("perfetto"):
                    continue  # It has no place for the stacks, which show that a sleep was not for I/O.
                with self.subTest(seed=seed, format=name):
                    self.assertEqual(self.answers(FORMATS[name](trace), COMPARED), expected)

    def test_rows_are_equal_across_thread_counts_and_input_order(self):
        trace = random_schedule(7, 60_000, cpus=5, threads=40)
        for name in ("ftrace", "perfetto", "dat7-zstd", "perf-zstd", "shuffled"):
            path = self.write(FORMATS[name](trace))
            results = [contents(self.imported(path, "--threads", count)) for count in (1, 2, 7)]
            with self.subTest(format=name):
                self.assertTrue(results[0] == results[1] == results[2])
        self.assertTrue(self.answers(path, COMPARED) == self.answers(FORMATS["ftrace"](trace), COMPARED))

    def test_rows_are_equal_across_chunk_sizes_and_pipes(self):
        trace = random_schedule(3, 800, stacks=True)
        for name in ("ftrace", "perfetto-zlib", "dat7-zstd", "perf", "perf-pipe", "ftrace+gzip"):
            path = self.write(FORMATS[name](trace))
            expected = contents(self.imported(path))
            for size in (1, 13, 4096, 1 << 20):
                subprocess.run([BUILD / "test/push", path, self.out, str(size)], check=True)
                self.assertTrue(contents(self.out) == expected, (name, size))
            self.succeed("--force", "-", self.out, input=path.read_bytes())
            self.assertTrue(contents(self.out) == expected, name)

    def test_a_dump_gives_the_same_rows(self):
        for seed, name in enumerate(["perfetto", "dat7", "perf", "script", "ftrace"]):
            expected = self.answers(FORMATS[name](lossy(seed)), FROM_A_DUMP)
            with self.subTest(format=name):
                self.assertEqual(self.answers(self.succeed("dump", self.out).stdout, FROM_A_DUMP), expected)

    def check_consistency(self, db):
        def one(sql):
            return rows(db, sql)[0][0]

        self.assertEqual(one("PRAGMA integrity_check"), "ok")
        for view, key in (("thread_state", "utid"), ("sched", "cpu")):
            self.assertEqual(one(f"SELECT count(*) FROM (SELECT *, lead(ts) OVER (PARTITION BY {key} "
                                 f"ORDER BY ts, id) AS next FROM {view}) WHERE dur < -1 OR ts + dur > next"), 0)
        total = one("SELECT sum(dur) FROM iowait")
        self.assertGreater(total, 0)
        for key in BREAKDOWNS:
            self.assertEqual(one(f"SELECT sum(total_dur) FROM iowait_by_{key}"), total, key)
        self.assertEqual(one("SELECT sum(iowait_dur) FROM iowait_timeline"), total)
        blocked = one("SELECT sum(dur) FROM blocked")
        for sql in ("SELECT sum(total_dur) FROM blocked_by_thread", "SELECT sum(total_dur) FROM blocked_by_function",
                    "SELECT sum(total_dur) FROM thread_time WHERE state = 'blocked'"):
            self.assertEqual(one(sql), blocked, sql)
        self.assertEqual(one("SELECT sum(running_dur) FROM cpu_time"),
                         one("SELECT sum(total_dur) FROM thread_time WHERE state = 'running'"))
        self.assertEqual(one("SELECT count(*) FROM slice_time WHERE min(unknown_dur, blocked_dur) < 0"), 0)

    def test_states_never_overlap_and_breakdowns_add_up(self):
        for seed in SEEDS:
            for trace in (random_schedule(seed, 3000, stacks=True), lossy(seed)):
                for window in ([], ["--from", "+4ms", "--to", "+21ms"]):
                    with self.subTest(seed=seed, window=window):
                        self.check_consistency(self.imported(FORMATS["dat7"](trace), *window))

    def test_a_window_is_the_whole_trace_clipped(self):
        for seed in SEEDS:
            path = self.write(FORMATS["ftrace"](random_schedule(seed, 3000)))
            start, end = 10_009_000_500, 10_030_000_500
            expected = rows(self.imported(path),
                            "SELECT max(ts, ?1), min(ts + dur, ?2) - max(ts, ?1), tid, ino FROM iowait "
                            "WHERE ts <= ?2 AND ts + dur > ?1 ORDER BY 1, 3", start, end)
            window = ["--from", start, "--to", end]
            self.assertEqual(self.output("report", self.out, "--csv", "--section", "files", *window),
                             self.output("report", path, "--csv", "--section", "files", *window))
            self.assertEqual(rows(self.imported(path, *window),
                                  "SELECT ts, dur, tid, ino FROM iowait ORDER BY 1, 3"), expected)
