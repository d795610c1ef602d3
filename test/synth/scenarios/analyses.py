"""Slices, time by state, syscalls and locks."""
from ..model import HARDIRQ, Trace
from .attribution import running_app

SPIN, READ, MUTEX = 1, 2, 32


def slices():
    t = running_app()
    t.mark(50, 0, "E|10")
    t.mark(100, 0, "B|10|start | up")
    t.mark(110, 0, "S|10|launch|7")
    t.mark(120, 0, "C|10|heap|1.5")
    t.mark(200, 0, "B|10|load")
    t.iowait(300, 0, 1299)
    t.mark(1400, 0, "E")
    t.mark(1410, 0, "I|10|tick")
    t.switch(1500, 0, 20, "R+")
    t.mark(1510, 0, "F|10|launch|7")
    t.mark(1520, 0, "G|10|jobs|sync|1")
    t.mark(1530, 0, "C|10|heap|-2")
    t.mark(1540, 0, "just a note")
    t.switch(1600, 0, 10, "S")
    t.switch(1700, 0, 0, "S")
    t.wake(1900, 0, 10, HARDIRQ)
    t.switch(2000, 0, 10)
    t.mark(2100, 0, "E|10")
    t.iowait(2200, 0, 2299)
    t.mark(2400, 0, "B|10|never ends")
    t.switch(2500, 0, 0, "D")
    t.mark(3000, 1, "H|10|jobs|1")
    return t


def times():
    t = Trace({10: "app", 20: "svc"})
    t.start(0)
    t.spawn(-100, 0, 10)
    t.switch(0, 0, 10)
    t.spawn(1500, 0, 20, as_thread=True)
    t.switch(2000, 0, 20, "R+")
    t.switch(3000, 0, 10, "X")
    t.switch(4000, 0, 0, "S")
    t.wake(10_000, 0, 10, HARDIRQ)
    t.switch(11_000, 0, 10)
    t.switch(14_000, 0, 0, "D")
    t.priorities[10] = 49
    t.wake(15_000, 0, 10, HARDIRQ)
    t.switch(15_500, 0, 10)
    t.switch(20_000, 0, 0, "I")
    t.event(30_000, 0, "cpu_idle", state=1, cpu_id=0)
    return t


def syscalls():
    t = running_app()
    t.event(10, 0, "sys_exit", id=1, ret=5)
    for us, number, result in ((100, 17, 4096), (200, 17, -11), (300, 999, 0)):
        t.event(us, 0, "sys_enter", id=number, args=[3, 0xdeadbeef, 0, 0, 0, 6])
        t.event(us + us // 10, 0, "sys_exit", id=number, ret=result)
    t.event(400, 0, "sys_enter", id=74, args=[3, 0, 0, 0, 0, 0])
    t.iowait(410, 0, 500)
    t.event(600, 0, "sys_exit", id=74, ret=0)
    t.iowait(700, 0, 750)
    t.event(800, 0, "sys_enter", id=231, args=[0] * 6)
    return t


def contention():
    t = running_app()
    t.event(50, 0, "contention_end", lock_addr=0x5000, ret=0)
    t.event(100, 0, "contention_begin", lock_addr=0x1000, flags=SPIN | MUTEX)
    t.event(110, 0, "contention_begin", lock_addr=0x2000, flags=SPIN)
    t.event(112, 0, "contention_end", lock_addr=0x2000, ret=0)
    t.event(120, 0, "contention_begin", lock_addr=0x1000, flags=MUTEX)
    t.event(201, 0, "contention_end", lock_addr=0x1000, ret=0)
    t.event(300, 0, "contention_begin", lock_addr=0x3000, flags=READ)
    return t


def lockdep():
    t = running_app()
    t.switch(1, 1, 20)
    queue, table = {"lockdep_addr": 0x1000, "name": "&rq->lock"}, {"lockdep_addr": 8, "name": "t"}
    t.event(100, 0, "lock_acquire", flags=0, **queue)
    t.event(101, 0, "lock_acquired", **queue)
    t.event(102, 1, "lock_acquire", flags=0, **queue)
    t.event(103, 1, "lock_contended", **queue)
    t.event(108, 0, "lock_release", **queue)
    t.event(109, 1, "lock_acquired", **queue)
    t.event(110, 1, "lock_release", **queue)
    t.event(120, 1, "lock_acquire", flags=2, **table)
    t.event(121, 1, "lock_release", **table)
    t.event(130, 0, "lock_acquired", **table)
    return t


SCENARIOS = [slices, times, syscalls, contention, lockdep]
