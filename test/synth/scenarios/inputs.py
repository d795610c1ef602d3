"""Files with the quirks of one format."""
from .. import perfetto, text, wrappers
from ..model import Trace
from .sched import basic

SWITCH = ("sched_switch: prev_comm={} prev_pid={} prev_prio=120 prev_state={} ==> "
          "next_comm={} next_pid={} next_prio=120")


def lines(*texts):
    return "\n".join([*texts, ""]).encode()


def io_wait_example():
    """Two reasons and nothing else, at the very start of time."""
    t = Trace()
    for ts, tid in ((100, 1), (110, 2)):
        t.event(0, 0, "sched_blocked_reason", pid=tid, caller="worker_thread", io_wait=tid - 1)
        t.events[-1].ts = ts
    return t


def text_forms():
    return lines(
        "capturing trace... done", "TRACE:", "# tracer: nop", "version = 6", "CPU 3 is empty",
        "com.example.longer.name-10 (10) [002] d..5 1.000001: " + SWITCH.format(
            "le.longer.name", 10, "D|K", "b", 20),
        "<...>-20 (-----) [002] dNh2.a.. 1.000002000: sched_wakeup: comm=c pid=30 prio=120 "
        "success=0 target_cpu=2",
        "driver chatter",
        "<20>-20 [002]1.000003: 0: B|20|old marker",
        "b-20 [002] ...11.000004: print: 0xffff0001s: E",
        "b-20 [002] .... 1.000005: do_open <-path_openat",
        "b-20 [002] .... 1.000006: sys_read(fd: 3, buf: 7ffe, count: 10)",
        "b-20 [002] .... 1.000007: sys_read -> 0xfffffffffffffff5",
        "b-20 [002] .... 1.000008: sched_blocked_reason: pid=10 iowait=3 "
        "caller=f2fs_wait+0x4/0x8 [f2fs] delay=12",
        "b-20 [002] .... 1.000009: sched_blocked_reason: pid=30 io_wait=0 caller=0xffffffc0001",
        "b-20 [002] 1.000010: sched_switch: task b:20 [120] (S) ==> swapper:0 [140]",
        "b-20 [002] 1.000010: sched_process_fork: parent b:20 child b:21",
        "b-20 [002] 1.000011: sched_switch: something else",
        "b-20 [002] 1.000012: block_rq_issue: 8,0 R 4096 () 16 + 8 be,0,4 [a [b]]",
        "b-20 [002] 1.000013: mm_vmscan: order=0 gfp=GFP_KERNEL|X, nr=0x10",
        "b-20 [002] 1.000013: sched_switch: prev_comm=b prev_pid=20 prev_state=D ==> next_comm=c next_pid=30",
        "CPU:2 [SUBBUFFER START]",
        ":-1 -1 [002] 1.000014: 250000 cpu-clock:pppH: ffffffff8100 native_halt+0x2 (vmlinux)")


def user_stack():
    head = "app-10 [000] d..2 1.00000{}: "
    return lines(
        head.format(1) + SWITCH.format("app", 10, "D", "swapper/0", 0),
        head.format(2) + "<stack trace>", " => __schedule+0x1/0x2", " => io_schedule",
        " => xfs_buf_iowait [xfs]", " => 0",
        head.format(3) + "<user stack trace>", " =>  <00007f0000001000>", " => /bin/app[+0x12]",
        "<idle>-0 [000] d.h2 1.000101: sched_waking: comm=app pid=10 prio=120 target_cpu=000")


def repeated_reports():
    report = "swapper 0 [002] 412.{}: sched_stat_iowait: comm=tar pid=951 delay={} [ns] ino={}"
    return lines(*(report.format(*values) for values in [
        ("500310", 2740, 52817), ("500310", 2740, 52817), ("500314", 2740, 52817),
        ("600000", 2740, 52817), ("700000", 9000000, 0), ("700300", 9000000, 0)]))


def clock_skew():
    """CPU 1's clock is behind, so app seems to start there before it leaves CPU 0."""
    return lines(
        "<idle>-0 [000] 1.000000: " + SWITCH.format("swapper/0", 0, "R", "app", 10),
        "<idle>-0 [001] 1.000098: " + SWITCH.format("swapper/1", 0, "R", "app", 10),
        "app-10 [000] 1.000100: " + SWITCH.format("app", 10, "R+", "swapper/0", 0),
        "app-10 [001] 1.000200: " + SWITCH.format("app", 10, "S", "swapper/1", 0))


def overwritten():
    return lines(
        "app-10 [000] 1.000000: " + SWITCH.format("app", 10, "D", "swapper/0", 0),
        "##### CPU 1 buffer started ####",
        "<idle>-0 [001] 1.500000: " + SWITCH.format("swapper/1", 0, "R", "app", 10))


def far_apart():
    """A span too long for the timeline's usual layout."""
    return lines(
        "<idle>-0 [4095] 0.000001: " + SWITCH.format("swapper", 0, "R", "app", 10),
        "app-10 [4095] 4000000000.000001: " + SWITCH.format("app", 10, "S", "swapper", 0))


def process_dump():
    dump = lines("PROCESS DUMP", "USER PID PPID VSZ RSS WCHAN PC S NAME COMM",
                 "root 2 0 0 0 kthreadd 0 S [kthreadd] 2",
                 "u0_a1 10 5 900 80 ep_poll 0 S com.example.app app_process64",
                 "USER PID TID CMD", "u0_a1 10 30 stale name", "u0_a1 10 31 Jit thread pool")
    return wrappers.html(text.ftrace(basic()), dump)


def two_machines():
    """The same CPUs and tids on both, with the guest's events between the host's."""
    guest = Trace({10: "guest app"})
    guest.start(0)
    guest.switch(50, 0, 10)
    guest.iowait(60, 0, 7059)
    parts = zip(perfetto.packets(guest, size=1, packet=[(98, 7)]), perfetto.packets(basic(), size=3))
    parts = [packet for pair in parts for packet in pair]
    return b"".join(parts + list(perfetto.packets(basic(), size=3))[len(parts) // 2:])


def perfetto_extras():
    """Another clock, a process list, an event that our schema lacks, and a dropped packet."""
    m = perfetto.message
    clock = [(5, 4), (6, 1000), (7, 3000)]
    packets = list(perfetto.packets(basic(), size=3, cpu_by_cpu=True, bundle=clock))
    del packets[3]
    process = m((1, 10), (2, 1), (3, ["/bin/app", "--fast"]), (5, 1000))
    unknown = m((1, 10_000_500_000), (2, 20), (9999, m((1, 7), (2, "text"))))
    return b"".join([*packets, perfetto.packet((2, m((1, process)))),
                     perfetto.packet((1, m((1, 2), (2, unknown), *clock)))])


SCENARIOS = [io_wait_example, text_forms, user_stack, repeated_reports, clock_skew, overwritten,
             far_apart, process_dump, two_machines, perfetto_extras]
