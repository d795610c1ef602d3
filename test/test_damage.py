"""Cut and damaged traces, files that are no trace, and input past the limits."""
import gzip
import lzma
import random
import resource
import struct

from support import DATA, SANITIZED, Case, rows, tpimport
from synth import FORMATS, perfetto, text, wrappers
from synth.compress import zstd
from synth.random_schedule import random_schedule
from synth.scenarios.sched import basic
from synth.trace_dat import trace_dat

EVENTS = "SELECT ts, name, cpu FROM ftrace_event"
LINE = b"app-10 [000] 1.000000: sched_waking: comm=app pid=10 prio=120 target_cpu=000\n"


class Damage(Case):
    @classmethod
    def setUpClass(cls):
        cls.trace = random_schedule(1, 2500)
        cls.events = {(event.ts, event.name, event.cpu) for event in cls.trace.events}

    def try_import(self, data):
        """Returns the events and the warnings, or None and the error."""
        self.out.unlink(missing_ok=True)
        done = tpimport(self.write(data), self.out)
        self.assertIn(done.returncode, (0, 1), done.stderr)
        self.assertEqual(self.out.exists(), done.returncode == 0)
        return set(rows(self.out, EVENTS)) if self.out.exists() else None, done.stderr.decode()

    def test_a_cut_keeps_what_precedes_it(self):
        for name in ("perfetto", "perfetto-zlib", "dat6", "dat7", "dat7-zstd", "dat7-zlib-be32", "perf-pipe",
                     "simpleperf", "ftrace+gzip", "ftrace+xz", "ftrace+zip", "ftrace+html", "perfetto+gzip"):
            data = FORMATS[name](self.trace)
            kept = 0
            for cut in sorted(random.Random(2).sample(range(1, len(data) - 40), 12)):
                with self.subTest(format=name, cut=cut):
                    events, said = self.try_import(data[:cut])
                    self.assertRegex(said, "cut|damaged|not a trace|holds no")
                    if events is None:
                        self.assertEqual(kept, 0)
                        continue
                    self.assertTrue(events <= self.events and len(events) >= kept)
                    kept = len(events)
                    self.assertTrue(rows(self.out, "SELECT 1 FROM stats WHERE name IN "
                                         "('truncated', 'damaged_wrapper') AND first_at NOT NULL"))
                    self.assertGreater(kept / len(self.events), cut / len(data) - 0.3)

    def test_text_cut_at_any_byte_keeps_whole_lines_and_invents_no_value(self):
        data = text.ftrace(basic())
        start = data.rindex(b"\n", 0, data.index(b"sched_stat_iowait")) + 1
        end = data.index(b"\n", start)
        whole_lines = data[:start].count(b": sched_")
        for cut in range(len(data[:start]) + len(data[start:]) - len(data[start:].lstrip()) + 1, end):
            events, said = self.try_import(data[:cut])
            self.assertEqual((len(events), "cut short" in said), (whole_lines, True), data[start:cut])

    def test_perf_data_without_its_formats_is_refused(self):
        data = FORMATS["perf"](self.trace)
        self.refused("event formats are missing", self.write(data[:len(data) // 2]), self.out)

    def test_damage_in_the_middle_costs_only_its_surroundings(self):
        for name in ("ftrace", "perfetto", "perfetto-zlib", "dat6", "dat7-zlib-be32", "perf", "perf-pipe"):
            data = FORMATS[name](self.trace)
            for filler in (b"\0", b"\xff"):
                for place in (0.45, 0.6, 0.8):
                    start, length = int(len(data) * place), 4200 if name.startswith("dat") else 300
                    with self.subTest(format=name, filler=filler, place=place):
                        events, said = self.try_import(data[:start] + filler * length + data[start + length:])
                        self.assertGreater(len(events & self.events), 0.7 * len(self.events))
                        self.assertRegex(said, "skipped|malformed_events")
                        self.refused("refused by --strict", "--strict", "--force", self.folder / "trace", self.out)

    def test_strict_accepts_a_whole_trace_and_refuses_loss(self):
        self.imported(DATA / "demo.dat", "--strict")
        self.refused("missing from the recording", "--strict", "--force",
                     self.write(LINE + b"CPU:0 [LOST 3 EVENTS]\n" + LINE), self.out)

    def test_a_trace_without_scheduler_events_says_so(self):
        for data in (b"# tracer: nop\n", b"app-10 [000] 1.000000: tracing_mark_write: hello\n"):
            self.assertIn("no scheduler events", self.try_import(data)[1])


class Refusals(Case):
    def test_what_is_no_trace_is_refused_by_name(self):
        line = LINE.replace(b"1.000000", b"123456")
        for data, message in [
            (b"", "is empty"), (gzip.compress(b""), "is empty"), (b"hello\nworld\n", "not a trace"),
            (b"hello\n" * 200_000, "not a trace"), (random.Random(1).randbytes(5000), "not a trace"),
            (b"\n" + random.Random(1).randbytes(5000), "not a trace"),
            (b'{"traceEvents": []}', "Chrome JSON"), (b'[\n{"ph": "B"}]', "Chrome JSON"),
            (bytes(72) + b"\x02\x00\x02\xc0" + bytes(400), "ETW"),
            ((DATA / "format-1.db").read_bytes(), "an SQLite database"),
            (b"<html><body>Hello</body></html>", "no systrace data"),
            (wrappers.zip_of({"notes": b"hello"}), "holds no trace"),
            (wrappers.zip_of({"a.txt": LINE, "b.txt": LINE}), "both a.txt and b.txt"),
            (b"# tracer: function_graph\n 0) | /* sched_switch: prev_pid=1 */\n", "funcgraph-abstime"),
            (line, "bare counter"), (trace_dat(basic(), clock="x86-tsc"), "its clock, x86-tsc"),
            (trace_dat(basic(), codec="lzo"), "compression, lzo"),
            (perfetto.perfetto(basic(), bundle=[(5, 1)]), "ftrace_clock UNKNOWN"),
        ]:
            with self.subTest(message=message):
                self.refused("trace: .*" + message, self.write(data), self.out)

    def test_side_files_that_are_wrong_are_refused_by_name(self):
        trace, junk = self.write(LINE), self.write("not a list\n", "junk")
        self.refused("junk: line 1 is not DEVICE INODE PATH", "--inodes", junk, trace, self.out)
        self.refused("junk: no line in it is ADDRESS", "--kallsyms", junk, trace, self.out)
        self.refused("every address in it is zero", "--kallsyms", self.write("0000 T _text\n", "k"), trace, self.out)
        self.refused("cannot open .*missing", "--inodes", self.folder / "missing", trace, self.out)
        self.refused("runs from 1.000000000 to 1.000000000", "--from", "2.5", trace, self.out)


def cap_memory():
    if not SANITIZED:
        resource.setrlimit(resource.RLIMIT_AS, (512 << 20, 512 << 20))


class Limits(Case):
    def past(self, data, message):
        self.refused("past the limit of .*" + message, self.write(data), self.out, preexec_fn=cap_memory)

    def test_line_length(self):
        self.past(gzip.compress(LINE + b"x" * (20 << 20), 1), "for a line")

    def test_packet_size(self):
        self.past(perfetto.perfetto(basic()) + b"\n" + perfetto.varint(40 << 20) + bytes(41 << 20), "32 MiB")

    def test_packet_of_very_many_fields(self):
        self.past(perfetto.field(1, perfetto.field(1, b"\x12\x00" * (8 << 20)) + b"\x50\x02"), "when unpacked")

    def test_decompression(self):
        self.past(zstd(LINE * 100_000) * 400, "times the file's size")
        self.past(perfetto.perfetto(basic()) + perfetto.field(1, perfetto.field(133, zstd(bytes(80 << 20)))),
                  "after decompression|times the file's size")

    def test_decompression_window(self):
        frame = b"\x28\xb5\x2f\xfd\x00\xa8" + struct.pack("<I", len(LINE) << 3 | 1)[:3] + LINE
        self.past(frame, "128 MiB")

    def test_wrapper_nesting(self):
        data = LINE
        for wrap in [gzip.compress, lzma.compress, zstd, wrappers.tar] * 2:
            data = wrap(data)
        self.imported(data, name="eight.db")
        self.past(gzip.compress(data), "8 wrappers")

    def test_cpus(self):
        self.imported(LINE.replace(b"[000]", b"[8191]"), name="last.db")
        self.refused("line 2: CPU 8192 is past the limit of 8192 CPUs",
                     self.write(LINE + LINE.replace(b"[000]", b"[8192]")), self.out)

    def test_fields(self):
        self.past(b"a-1 [0] 1.000000: wide: " + b" ".join(b"f%d=1" % n for n in range(5000)) + b"\n", "250 fields")

    def test_stack_depth(self):
        self.past(LINE + b"app-10 [000] 1.000001: <stack trace>\n" + b" => frame\n" * 3000, "2048 frames")

    def test_event_types(self):
        self.past(b"".join(b"a-1 [0] 1.000000: event%d: x\n" % n for n in range(40_000)), "event types")

    def test_distinct_strings(self):
        line = b"a-1 [0] 1.000000: tracing_mark_write: C|1|counter%d|1\n"
        self.past(b"".join(line % n for n in range(1_000_001)), "distinct strings")

    def test_slice_depth(self):
        self.past(b"a-1 [0] 1.000000: tracing_mark_write: B|1|x\n" * 70_000, "open slices")
