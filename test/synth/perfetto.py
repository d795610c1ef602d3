"""Perfetto protobuf."""
import itertools
import os
import zlib

from .catalog import KINDS
from .compress import zstd
from .model import raw

FIRST_DENSE = 65536
SIGNED = ("int", "long")
TEXT = ("comm", "rwbs", "string", "buf")


def varint(number):
    number &= (1 << 64) - 1
    out = bytearray()
    while number > 0x7f:
        out.append(number & 0x7f | 0x80)
        number >>= 7
    return bytes(out) + bytes([number])


def field(number, value):
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    if isinstance(value, (list, tuple)):
        return b"".join(field(number, item) for item in value)
    value = raw(value) if isinstance(value, str) else value
    return varint(number << 3 | 2) + varint(len(value)) + value


def message(*pairs):
    return b"".join(field(number, value) for number, value in pairs)


def packet(*pairs):
    return field(1, message(*pairs, (10, 2)))


def st_dev(device):
    return os.makedev(device >> 20, device & 0xfffff)


def column(number, values):
    return field(number, b"".join(map(varint, values)))


def deltas(events):
    times = [event.ts for event in events]
    return [after - before for before, after in zip([0] + times, times)]


def compact_sched(events):
    switches = [event for event in events if event.name == "sched_switch"]
    wakings = [event for event in events if event.name == "sched_waking"]
    names = {}

    def columns(rows, numbers):
        return b"".join(
            column(number, [names.setdefault(row.fields[name], len(names)) if "comm" in name
                            else row.fields[name] for row in rows])
            for name, number in numbers.items())

    return (column(1, deltas(switches))
            + columns(switches, {"prev_state": 2, "next_pid": 3, "next_prio": 4, "next_comm": 6})
            + column(7, deltas(wakings))
            + columns(wakings, {"pid": 8, "target_cpu": 9, "prio": 10, "comm": 11})
            + column(12, [event.flags for event in wakings]) + field(5, list(names)))


class Bundle:
    """One read of one CPU, with its own numbering of pointers and of dense events."""

    def __init__(self, dense):
        self.dense = {} if dense else None
        self.pointers = {}

    def values(self, event):
        for name, ctype in KINDS[event.name].types.items():
            value = event.fields[name]
            if ctype == "ptr":
                value = self.pointers.setdefault(value, len(self.pointers) + 1)
            yield name, ctype, st_dev(value) if ctype == "dev" else value

    def payload(self, event):
        kind = KINDS[event.name]
        values = list(self.values(event))
        if kind.perfetto:
            return kind.perfetto, message(*((kind.numbers[name], v) for name, _, v in values))
        if self.dense is not None:
            number = self.dense.setdefault(event.name, FIRST_DENSE + len(self.dense))
            return number, message(*enumerate((value for _, _, value in values), 1))
        return 327, message((1, event.name), *(
            (2, message((1, name), (3 if ctype in TEXT else 4 if ctype in SIGNED else 5, value)))
            for name, ctype, value in values))

    def layouts(self):
        for name, number in (self.dense or {}).items():
            fields = [message((1, key), (3, index), (5, 9 if t in TEXT else 3 if t in SIGNED else 4))
                      for index, (key, t) in enumerate(KINDS[name].types.items(), 1)]
            yield 11, message((1, number), (2, message((1, name), (2, fields))))

    def symbols(self):
        return [message((1, index), (2, name))
                for name, index in self.pointers.items() if isinstance(name, str)]


def bundle_packet(events, previous_end, compact, dense, more):
    bundle = Bundle(dense)
    is_compact = ("sched_switch", "sched_waking") if compact else ()
    plain = [message((1, event.ts), (2, event.tid), bundle.payload(event))
             for event in events if event.name not in is_compact]
    body = message((1, events[0].cpu), (2, plain), (3, int(events[0].lost_before > 0)),
                   (10, previous_end), *([(4, compact_sched(events))] if compact else []),
                   *bundle.layouts(), *more.get("bundle", ()))
    return packet((1, body), (12, message((26, bundle.symbols()))), (13, 1), *more.get("packet", ()))


def batches(events, size):
    batch = []
    for event in events:
        if batch and (len(batch) == size or event.lost_before):
            yield batch
            batch = []
        batch.append(event)
    if batch:
        yield batch


def packets(trace, compact=True, dense=True, size=16, cpu_by_cpu=False, **more):
    """`more` gives extra fields for each `packet` and `bundle`."""
    own = more.get("packet", ())
    yield packet((45, message((1, message((3, trace.release), (4, trace.arch))))), *own)
    threads = [message((1, tid), (3, tgid)) for tid, tgid in trace.tgids.items()]
    yield packet((2, message((2, threads))), *own)
    for (device, inode), path in trace.paths.items():
        yield packet((4, message((1, st_dev(device)), (3, message((1, inode), (2, path))))), *own)
    reads = []
    by_cpu = sorted(trace.in_order(), key=lambda event: event.cpu)
    for _, events in itertools.groupby(by_cpu, lambda event: event.cpu):
        previous_end = 0
        for batch in batches(events, size):
            reads.append((batch[-1].ts, bundle_packet(batch, previous_end, compact, dense, more)))
            previous_end = batch[-1].ts
    if not cpu_by_cpu:
        reads.sort(key=lambda read: read[0])
    yield from (data for _, data in reads)


def perfetto(trace, codec=None, **options):
    parts = list(packets(trace, **options))
    if codec:
        number, pack = {"zlib": (50, zlib.compress), "zstd": (133, zstd)}[codec]
        parts = [field(1, field(number, pack(b"".join(parts[i:i + 4]))))
                 for i in range(0, len(parts), 4)]
    return b"".join(parts)
