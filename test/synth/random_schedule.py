"""Seeded schedules that a kernel could have produced, for property tests and the benchmark."""
import random

from .model import HARDIRQ, IO_STACK, Trace, dev

DISK, FILE_SYSTEM = dev(8, 0), dev(8, 1)
CALLERS = ["filemap_read", "filemap_fault", "ext4_sync_file", "__iomap_dio_rw"]
SYSCALLS = [0, 1, 3, 17, 74, 202]


class Schedule:
    """The keyword weights say how often a running thread does each thing."""

    def __init__(self, seed, cpus=3, threads=8, stacks=False, switch=6, io=2, syscall=1, marker=1,
                 respawn=0.2):
        self.random = random.Random(seed)
        self.trace = Trace()
        self.cpus, self.stacks = cpus, stacks
        self.now = 0
        self.next_tid = 100
        self.runnable, self.asleep, self.in_io = [], [], []
        self.depths = {}
        self.actions = [self.switch, self.start_io, self.syscall, self.marker, self.respawn]
        self.weights = [switch, io, syscall, marker, respawn]
        self.trace.start(*range(cpus))
        for _ in range(threads):
            self.asleep.append(self.new_tid())

    def new_tid(self):
        self.next_tid += 1
        self.trace.names[self.next_tid] = f"worker {self.next_tid % 97}"
        return self.next_tid

    def tick(self):
        self.now += self.random.randint(1, 30)
        return self.now

    def take(self, items):
        index = self.random.randrange(len(items))
        items[index], items[-1] = items[-1], items[index]
        return items.pop()

    def stack(self, inner):
        outer = [f"caller_{self.random.randrange(4)}" for _ in range(3)]
        return [*inner, *outer, "do_syscall_64"] if self.stacks else ()

    def leave(self, cpu, state, inner=("__schedule", "schedule")):
        tid = self.runnable.pop(0) if self.runnable else 0
        self.trace.switch(self.tick(), cpu, tid, state, self.stack(inner))

    def switch(self, cpu, tid):
        state = self.random.choice(["S", "S", "S", "R", "R+", "D", "I"])
        if state.startswith("R") and not self.runnable:
            state = "S"
        self.leave(cpu, state)
        (self.runnable if state.startswith("R") else self.asleep).append(tid)

    def start_io(self, cpu, tid):
        sector = 8 * len(self.trace.events)
        if self.random.random() < 0.8:
            self.trace.fill(self.tick(), cpu, FILE_SYSTEM, 20 + self.random.randrange(6), sector)
        self.trace.block(self.tick(), cpu, "bio_queue", DISK, sector)
        self.trace.block(self.tick(), cpu, "rq_issue", DISK, sector)
        self.leave(cpu, "D", [*IO_STACK, "folio_wait_bit_common", self.random.choice(CALLERS)])
        self.in_io.append((tid, sector, self.now))

    def finish_io(self, cpu):
        tid, sector, since = self.take(self.in_io)
        self.trace.block(self.tick(), cpu, "rq_complete", DISK, sector, irq=HARDIRQ)
        self.trace.wake(self.tick(), cpu, tid, HARDIRQ)
        self.trace.stat(self.tick(), cpu, tid, self.now - since, irq=HARDIRQ)
        self.runnable.append(tid)

    def syscall(self, cpu, _tid):
        number = self.random.choice(SYSCALLS)
        self.trace.event(self.tick(), cpu, "sys_enter", id=number,
                         args=[self.random.randrange(1 << 20), 4096, 0, 0, 0, 0])
        self.trace.event(self.tick(), cpu, "sys_exit", id=number, ret=self.random.randint(-2, 9))

    def marker(self, cpu, tid):
        depth = self.depths.get(tid, 0)
        ends = self.random.randrange(4) < depth
        self.depths[tid] = depth + (-1 if ends else 1)
        name = f"step {self.random.randrange(50)}"
        self.trace.mark(self.tick(), cpu, f"E|{tid}" if ends else f"B|{tid}|{name}")

    def respawn(self, cpu, tid):
        child = self.new_tid()
        self.trace.spawn(self.tick(), cpu, child)
        self.runnable.append(child)
        self.leave(cpu, "X")
        self.trace.event(self.tick(), cpu, "sched_process_free", comm=self.trace.names[tid],
                         pid=tid, prio=120)

    def step(self):
        cpu = self.random.randrange(self.cpus)
        tid = self.trace.running[cpu]
        chance = self.random.random()
        if self.in_io and chance < 0.3:
            self.finish_io(cpu)
        elif self.asleep and chance < 0.5:
            woken = self.take(self.asleep)
            self.trace.wake(self.tick(), cpu, woken, 0 if tid else HARDIRQ)
            self.runnable.append(woken)
        elif tid:
            self.random.choices(self.actions, self.weights)[0](cpu, tid)
        elif self.runnable:
            self.leave(cpu, "R")


def random_schedule(seed, events, **shape):
    schedule = Schedule(seed, **shape)
    while len(schedule.trace.events) < events:
        schedule.step()
    return schedule.trace
