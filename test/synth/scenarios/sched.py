"""Scheduling: states, wakeups, lifecycles and losses."""
from ..model import HARDIRQ, Trace

NAMES = {10: "app", 20: "svc", 30: "hog"}


def basic():
    t = Trace(NAMES)
    t.start(0, 1)
    t.switch(0, 0, 10)
    t.switch(5, 1, 20)
    t.iowait(100, 0, 4100)
    t.switch(5000, 0, 30, "S")
    t.event(5500, 0, "vendor_probe", level=-3, label="two words")
    t.wake(6000, 1, 10)
    t.wake(6002, 1, 10, name="sched_wakeup")
    t.switch(7000, 0, 10, "R+")
    t.switch(8000, 1, 0, "I")
    return t


def thread_groups():
    t = basic()
    t.tgids = {10: 10, 20: 10}
    return t


def blocked_reason():
    t = Trace(NAMES)
    t.start(0)
    t.switch(0, 0, 10)
    t.switch(100, 0, 20, "D")
    t.wake(300, 0, 10)
    t.event(301, 0, "sched_blocked_reason", pid=10, caller="folio_wait_bit_common", io_wait=1)
    t.switch(400, 0, 10, "D")
    t.event(401, 0, "sched_blocked_reason", pid=20, caller="vfork_wait", io_wait=0)
    t.wake(500, 0, 20)
    t.switch(600, 0, 20, "D")  # Nothing reports this sleep.
    t.wake(700, 0, 10)
    t.event(800, 0, "sched_blocked_reason", pid=30, caller="submit_bio_wait", io_wait=1)
    t.switch(900, 0, 10, "D")
    t.event(901, 0, "sched_blocked_reason", pid=20, caller="filemap_fault", io_wait=1)
    t.switch(5900, 0, 0, "S")
    return t


def early_waking():
    t = Trace(NAMES)
    t.start(0, 1)
    t.switch(0, 1, 20)
    for start, ending in ((1000, None), (2000, "sched_wakeup"), (3000, "sched_waking")):
        t.switch(start, 0, 10)
        t.wake(start + 98, 1, 10)
        t.switch(start + 100, 0, 30, "D")
        if ending:
            t.wake(start + 300, 0, 10, name=ending)
    t.switch(4000, 0, 10)
    return t


def awkward_names():
    names = ["a-1 [2] x=y", "pid=7 iowait=1", "x ==> y", 'wal,"sync"', "a:1 [120] S", " lead",
             "x-1 [0] 1.0: a:", "b pid=3 prio=4", "caf\udce9", "#1", "=> 7", "1/2 (3)", "sixteen-chars-1"]
    t = Trace(dict(enumerate(names, 10)))
    t.start(0)
    for tid in range(10, 10 + len(names)):
        t.wake(100 * tid, 0, tid)
        t.switch(100 * tid + 10, 0, tid, "S" if tid > 10 else "R")
        t.stat(100 * tid + 20, 0, tid, tid)
    return t


def lifecycle():
    t = Trace({10: "sh", 11: "sh", 12: "tar"})
    t.start(0)
    t.spawn(-10, 0, 10)
    t.switch(0, 0, 10)
    t.spawn(10, 0, 11)
    t.wake(11, 0, 11, name="sched_wakeup_new")
    t.switch(20, 0, 11, "S")
    t.event(30, 0, "task_rename", pid=11, oldcomm="sh", newcomm="tar", oom_score_adj=0)
    t.names[11] = "tar"
    t.spawn(40, 0, 12, as_thread=True)
    t.switch(50, 0, 12, "Z")
    t.switch(60, 0, 10, "X")
    t.event(70, 0, "sched_process_free", comm="tar", pid=11, prio=120)
    t.names[11] = "again"
    t.spawn(80, 0, 11)
    t.switch(90, 0, 11, "S")
    t.names[12] = "unannounced"
    t.switch(900_000, 0, 12, "D")
    return t


def loss():
    t = Trace(NAMES)
    t.start(0, 1)
    t.switch(0, 1, 30)
    t.switch(10, 0, 10)
    t.event(15, 0, "sys_enter", id=0, args=[0] * 6)
    t.switch(20, 0, 20, "D")
    t.lose(0, 500, running=10)
    t.event(800_000, 0, "sys_exit", id=0, ret=1)
    t.switch(800_010, 0, 20, "S")
    t.switch(800_100, 0, 0, "S")
    t.wake(800_200, 0, 10, HARDIRQ)
    t.switch(900_000, 1, 0, "S")
    return t


def states_on(release, runnable, preempted, sleeping, blocked, killable, idle, dead):
    """Ends one run in each state, given as the numbers that this kernel logs."""
    t = Trace({10: "app", 40: "kworker/0:1"}, release=release)
    t.running[0] = 1
    t.switch(0, 0, 0, sleeping)
    steps = [(10, sleeping), (10, blocked), (10, preempted), (40, idle), (10, killable), (10, dead)]
    for index, (tid, state) in enumerate(steps, 1):
        t.switch(100 * index, 0, tid, runnable)
        t.switch(100 * index + 10, 0, 0, state)
    return t


def states_3_4():
    return states_on("3.4.0", 0, 0x200, 1, 2, 0x82, 1, 0x40)


def states_3_10():
    return states_on("3.10.0", 0, 0x400, 1, 2, 0x82, 1, 0x40)


def states_4_4():
    return states_on("4.4.88", 0, 0x800, 1, 2, 0x82, 0x402, 0x40)


def states_4_9():
    return states_on("4.9.1", 0, 0x1000, 1, 2, 0x82, 0x402, 0x40)


def states_6_1():
    return states_on("6.1.0", 0, 0x100, 1, 2, 2, 0x80, 0x10)


def states_as_index():
    return states_on("4.14.3", 0, 0x100, 1, 2, 2, 8, 5)


def states_too_high():
    return states_on("4.19.2", 1, 0x100, 2, 4, 4, 0x100, 0x20)


def long_states():
    """States that outlast the rows kept in memory, and more threads than are kept after death."""
    t = Trace(NAMES)
    t.start(0, 1)
    t.switch(0, 1, 10)
    t.switch(1, 1, 30, "D")
    for index in range(70_000):
        t.switch(10 + index, 0, 1000 + index // 4, "X" if index % 4 == 0 and index else "R")
    t.wake(80_000, 1, 10)
    t.stat(80_001, 1, 10, 80_000)
    t.switch(80_002, 1, 10, "S")
    return t


SCENARIOS = [basic, thread_groups, blocked_reason, early_waking, awkward_names, lifecycle, loss, states_3_4,
             states_3_10, states_4_4, states_4_9, states_6_1, states_as_index, states_too_high,
             long_states]
