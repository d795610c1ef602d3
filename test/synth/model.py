"""A scenario: kernel events in no particular format. Times are in microseconds from 10 s."""
from dataclasses import dataclass

START_NS = 10_000_000_000
HARDIRQ, SOFTIRQ = 0x08, 0x10
STATE_BITS = {"R": 0, "S": 1, "D": 2, "T": 4, "t": 8, "X": 0x10, "Z": 0x20, "P": 0x40, "I": 0x80,
              "R+": 0x100}
PERF_SWITCH = "perf_switch"  # A record of perf's own, with the fields out and preempt.
IO_STACK = ["__schedule", "schedule", "io_schedule"]


def dev(major, minor):
    """A device number as the kernel holds it."""
    return major << 20 | minor


@dataclass(slots=True)
class Event:
    ts: int
    cpu: int
    tid: int
    comm: str
    name: str
    fields: dict
    flags: int = 0
    stack: tuple = ()  # Function names, innermost first.
    lost_before: int = 0


class Trace:
    def __init__(self, names=None, tgids=None, release="6.1.0", arch="x86_64"):
        self.names = dict(names or {})
        self.tgids = dict(tgids or {})
        self.release = release
        self.arch = arch
        self.events = []
        self.paths = {}  # (device, inode) to path, for Perfetto's inode map.
        self.priorities = {}
        self.running = {}
        self.pending_loss = {}
        self.symbols = {}

    def comm(self, tid, cpu):
        return self.names.get(tid, f"task{tid}") if tid else f"swapper/{cpu}"

    def address(self, function):
        return self.symbols.setdefault(function, 0xC1000000 + 0x1000 * len(self.symbols))

    def event(self, us, cpu, name, /, *, irq=0, stack=(), **fields):
        tid = self.running.get(cpu, 0)
        for function in [*stack, *([fields["caller"]] if "caller" in fields else [])]:
            self.address(function)
        self.events.append(Event(START_NS + round(us * 1000), cpu, tid, self.comm(tid, cpu), name,
                                 fields, irq, tuple(stack), self.pending_loss.pop(cpu, 0)))

    def switch(self, us, cpu, tid, state="R", stack=()):
        """Switches to `tid`. The state, of the thread that leaves, is letters or a raw number."""
        prev = self.running.get(cpu, 0)
        self.event(us, cpu, "sched_switch", stack=stack, prev_comm=self.comm(prev, cpu),
                   prev_pid=prev, prev_prio=self.priorities.get(prev, 120),
                   prev_state=STATE_BITS.get(state, state), next_comm=self.comm(tid, cpu),
                   next_pid=tid, next_prio=self.priorities.get(tid, 120))
        self.running[cpu] = tid

    def start(self, *cpus):
        """Shows the CPUs going idle, so that compact_sched knows who is running from here on."""
        for cpu in cpus:
            self.running[cpu] = 1
            self.switch(cpu - 1000, cpu, 0, "S")

    def spawn(self, us, cpu, tid, as_thread=False):
        self.event(us, cpu, "task_newtask", pid=tid, comm=self.comm(tid, cpu),
                   clone_flags=0x3d0f00 if as_thread else 0x1200000, oom_score_adj=0)

    def wake(self, us, cpu, tid, irq=0, name="sched_waking"):
        self.event(us, cpu, name, irq=irq, comm=self.comm(tid, cpu), pid=tid,
                   prio=self.priorities.get(tid, 120), target_cpu=cpu)

    def stat(self, us, cpu, tid, delay_us, kind="iowait", irq=0):
        self.event(us, cpu, f"sched_stat_{kind}", irq=irq, comm=self.comm(tid, cpu), pid=tid,
                   delay=round(delay_us * 1000))

    def iowait(self, us, cpu, until, stack=(), during=None):
        """The running thread waits on I/O until an interrupt wakes it, and runs 10 us later."""
        tid = self.running[cpu]
        self.switch(us, cpu, 0, "D", stack)
        if during:
            during()
        self.wake(until, cpu, tid, HARDIRQ)
        self.stat(until + 1, cpu, tid, until + 1 - us, irq=HARDIRQ)
        self.switch(until + 10, cpu, tid)

    def block(self, us, cpu, name, device, sector, sectors=8, rwbs="R", irq=0, **more):
        fields = {"dev": device, "sector": sector, "nr_sector": sectors, "rwbs": rwbs}
        if name in ("rq_issue", "rq_insert"):
            fields |= {"bytes": sectors * 512, "cmd": ""}
        if name in ("rq_complete", "rq_requeue"):
            fields |= {"cmd": "", "error": 0}
        elif name != "bio_remap":
            fields["comm"] = self.comm(self.running.get(cpu, 0), cpu)
        self.event(us, cpu, f"block_{name}", irq=irq, **fields | more)

    def fill(self, us, cpu, device, inode, index=0):
        self.event(us, cpu, "mm_filemap_add_to_page_cache", pfn=0x1000 + index, i_ino=inode,
                   index=index, s_dev=device)

    def mark(self, us, cpu, text):
        self.event(us, cpu, "print", buf=text + "\n")

    def lose(self, cpu, count, running=0):
        """Events are missing before the CPU's next one, by when `running` is on it."""
        self.pending_loss[cpu] = count
        self.running[cpu] = running

    def in_order(self):
        return sorted(self.events, key=lambda event: event.ts)

    def cpu_count(self):
        return max((event.cpu for event in self.events), default=0) + 1

    def kallsyms(self):
        return "".join(f"{address:016x} T {name}\n" for name, address in self.symbols.items())


def raw(text):
    """Names may hold bytes that are not UTF-8, as surrogates."""
    return text.encode(errors="surrogateescape")
