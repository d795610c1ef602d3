"""trace.dat, versions 6 and 7."""
import zlib

from .compress import zstd
from .tracepoints import Machine

DATE, CPUSTAT, BUFFER, TRACECLOCK, UNAME, OFFSET, CPUCOUNT = 1, 2, 3, 4, 5, 7, 8
TIME_SHIFT, TSC2NSEC = 12, 14
PAGES_PER_CHUNK = 2


def entry(machine, type_len, delta):
    return machine.pack("I", type_len << 27 | delta if machine.order == ">"
                        else delta << 5 | type_len)


def event_entry(machine, delta, record):
    record += bytes(-len(record) % 4)
    extend = b""
    if delta >> 27:
        extend = entry(machine, 30, delta & (1 << 27) - 1) + machine.pack("I", delta >> 27)
        delta = 0
    if len(record) <= 112:
        return extend + entry(machine, len(record) // 4, delta) + record
    return extend + entry(machine, 0, delta) + machine.pack("I", len(record) + 4) + record


def pages(machine, trace, events, page_size, ticks):
    word = machine.long.upper()
    room = page_size - 8 - 2 * machine.long_size
    filled, last = [], 0
    for event in events:
        ts = ticks(event.ts)
        records = [machine.record(trace, event)]
        records += [machine.stack_record(trace, event)] if event.stack else []
        for index, record in enumerate(records):
            lost = event.lost_before * (index == 0)
            data = event_entry(machine, ts - last, record) if filled else b""
            if not filled or lost or len(filled[-1][2]) + len(data) > room:
                filled.append((ts, lost, bytearray()))
                data = event_entry(machine, 0, record)
            filled[-1][2].extend(data)
            last = ts
    return b"".join(
        (machine.pack("Q" + word, ts, len(data) | (3 << 30 if lost else 0)) + data
         + machine.pack(word, lost)).ljust(page_size, b"\0") for ts, lost, data in filled)


def trace_dat(trace, version=7, codec="none", order="<", long_size=8, page_size=4096,
              instances=None, clock="local", ticks=lambda ts: ts, options=(), instance_lag=50):
    """`instances` maps each buffer's name to a filter of events. `ticks` gives raw timestamps."""
    machine = Machine(order, long_size, page_size if version == 6 or not instances else 4096)
    by_cpu = [[] for _ in range(trace.cpu_count())]
    for event in trace.in_order():
        by_cpu[event.cpu].append(event)
    buffers = {}
    for index, (name, wanted) in enumerate((instances or {"": None}).items()):
        buffers[name] = [pages(machine, trace, filter(wanted, events), page_size,
                               lambda ts, lag=instance_lag * index: ticks(ts) + lag) for events in by_cpu]
    options = [(UNAME, f"Linux box {trace.release} {trace.arch}\0".encode()),
               (TRACECLOCK, f"global [{clock}] mono\n\0".encode()), *options]
    options += [(CPUSTAT, f"CPU: {cpu}\nentries: 0\nread events: {len(data)}\n\0".encode())
                for cpus in buffers.values() for cpu, data in enumerate(cpus)]
    parts = machine.parts(trace, trace.kallsyms())
    if version == 6:
        return version_6(machine, parts, options, buffers)
    return version_7(machine, parts, options, buffers, codec, clock, page_size)


def option_list(machine, options):
    return b"".join(machine.pack("H", number) + machine.sized("I", data) for number, data in options)


def align(out, size):
    out.extend(bytes(-len(out) % size))


def version_6(machine, parts, options, buffers):
    cpus = len(next(iter(buffers.values())))
    out = bytearray(machine.start(b"6") + b"".join(parts) + machine.pack("I", cpus) + b"options  \0"
                    + option_list(machine, options))
    pointers = {}
    for name in filter(None, buffers):
        pointers[name] = len(out) + 6
        out += option_list(machine, [(BUFFER, bytes(8) + name.encode() + b"\0")])
    out += bytes(2)
    for name, data in ({"": [b""] * cpus} | buffers).items():
        if name:
            out[pointers[name]:pointers[name] + 8] = machine.pack("Q", len(out))
        out += b"flyrecord\0"
        table = len(out)
        out += bytes(16 * cpus)
        for cpu, cpu_data in enumerate(data):
            align(out, machine.page_size)
            out[table + 16 * cpu:table + 16 * cpu + 16] = machine.pack("QQ", len(out), len(cpu_data))
            out += cpu_data
    return bytes(out)


def version_7(machine, parts, options, buffers, codec, clock, page_size):
    pack = {"zstd": zstd, "zlib": zlib.compress}.get(codec)
    out = bytearray(machine.start(b"7") + codec.encode() + b"\0" + b"1\0" + bytes(8))
    link = len(out) - 8

    def chunk(data):
        packed = pack(data)
        return machine.pack("II", len(packed), len(data)) + packed

    def add_section(number, data, compressed):
        offset = len(out)
        out.extend(machine.pack("HHI", number, compressed, 0) + machine.sized("Q", data))
        return offset

    def add_options(more):
        nonlocal link
        offset = add_section(0, option_list(machine, [*more, (0, bytes(8))]), False)
        out[link:link + 8] = machine.pack("Q", offset)
        link = len(out) - 8

    sections = [(number, machine.pack("Q", add_section(number, chunk(part) if pack else part,
                                                       bool(pack))))
                for number, part in enumerate(parts, 16)]
    add_options([*sections, *options,
                 (CPUCOUNT, machine.pack("I", len(next(iter(buffers.values())))))])
    described = []
    for name, cpus in buffers.items():
        offset, table = add_section(BUFFER, b"", bool(pack)), []
        for cpu, data in enumerate(cpus):
            if not data:
                continue
            step = PAGES_PER_CHUNK * page_size
            chunks = [chunk(data[i:i + step]) for i in range(0, len(data), step)] if pack else [data]
            align(out, machine.page_size)
            table.append(machine.pack("IQQ", cpu, len(out), sum(map(len, chunks))))
            out += machine.pack("I", len(chunks)) * bool(pack) + b"".join(chunks)
        out[offset + 8:offset + 16] = machine.pack("Q", len(out) - offset - 16)
        described.append((BUFFER, machine.pack("Q", offset) + f"{name}\0{clock}\0".encode()
                          + machine.pack("II", page_size, len(table)) + b"".join(table)))
    add_options(described)
    return bytes(out)
