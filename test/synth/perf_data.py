"""perf.data, as a file or a pipe, and as simpleperf writes it."""
from .compress import zstd
from .model import raw
from .tracepoints import IDS, Machine

TID, TIME, CALLCHAIN, CPU, PERIOD, RAW, IDENTIFIER = 2, 4, 0x20, 0x80, 0x100, 0x400, 0x10000
SAMPLE_TYPE = TID | TIME | CALLCHAIN | CPU | PERIOD | RAW | IDENTIFIER
LOST, COMM, SAMPLE, ATTR, TRACING_DATA, FINISHED_ROUND, FEATURE = 2, 3, 9, 64, 66, 68, 80
COMPRESSED, COMPRESSED2, SIMPLEPERF_SYMBOLS = 81, 83, 32769
KERNEL_CONTEXT = 2**64 - 128
ROUND = 50


def padded(data):
    return data + bytes(-len(data) % 8)


def record(machine, kind, body):
    return machine.pack("IHH", kind, 0, 8 + len(body)) + body


def attr(machine, name, size):
    id_all = 1 << (45 if machine.order == ">" else 18)
    return machine.pack("IIQQQQQ", 2, size, IDS[name], 1, SAMPLE_TYPE, 0, id_all).ljust(size, b"\0")


def event_records(machine, trace, event, tid_offset, named):
    tid = event.tid and event.tid + tid_offset
    pid = trace.tgids.get(event.tid, -1)
    trailer = machine.pack("iiQIIQ", pid, tid, event.ts, event.cpu, 0, IDS[event.name])
    if event.lost_before:
        yield record(machine, LOST, machine.pack("QQ", 0, event.lost_before) + trailer)
    if tid and named.get(tid) != event.comm:
        named[tid] = event.comm
        yield record(machine, COMM, machine.pack("ii", pid, tid) + padded(raw(event.comm) + b"\0")
                     + trailer)
    frames = [KERNEL_CONTEXT, *(trace.address(name) + 0x10 for name in event.stack)]
    payload = machine.record(trace, event)
    payload += bytes(-(len(payload) + 4) % 8)
    yield record(machine, SAMPLE,
                 machine.pack(f"QiiQIIQQ{len(frames)}Q", IDS[event.name], pid, tid, event.ts,
                              event.cpu, 0, 1, len(frames), *frames) + machine.sized("I", payload))


def samples(machine, trace, tid_offset, size):
    """perf drains one CPU after another, in rounds."""
    events, named = trace.in_order(), {}
    for start in range(0, len(events), size):
        for event in sorted(events[start:start + size], key=lambda event: event.cpu):
            yield from event_records(machine, trace, event, tid_offset, named)
        yield record(machine, FINISHED_ROUND, b"")


def compressed(machine, data, kind):
    """Cuts one stream into records without regard to those inside it."""
    stream = zstd(data)
    parts = [stream[i:i + 333] for i in range(0, len(stream), 333)]
    return b"".join(record(machine, kind, padded(machine.sized("Q", part)) if kind == COMPRESSED2
                           else part) for part in parts)


def perf_data(trace, pipe=False, compression=0, order="<", attr_size=128, simpleperf=False,
              tid_offset=0, round_size=ROUND):
    """perf leaves the symbols out. They are put in here, so that one file is enough."""
    machine = Machine(order)
    names = list(dict.fromkeys(event.name for event in trace.events))
    tracing = machine.start(b"0.6") + b"".join(
        machine.parts(trace, "" if simpleperf else trace.kallsyms()))
    features = {4: machine.sized("I", padded(trace.release.encode() + b"\0")),
                6: machine.sized("I", padded(trace.arch.encode() + b"\0"))}
    data = b"".join(samples(machine, trace, tid_offset, round_size))
    if compression:
        data = compressed(machine, data, compression)
    magic = machine.pack("Q", int.from_bytes(b"PERFILE2", "little"))
    if pipe:
        return b"".join([
            magic, machine.pack("Q", 16),
            *(record(machine, ATTR, attr(machine, name, attr_size) + machine.pack("Q", IDS[name]))
              for name in names),
            *(record(machine, FEATURE, machine.pack("Q", bit) + body)
              for bit, body in features.items()),
            record(machine, TRACING_DATA, machine.pack("II", len(padded(tracing)), 0)),
            padded(tracing), data])
    if simpleperf:
        data = (record(machine, TRACING_DATA, padded(machine.sized("I", tracing)))
                + record(machine, SIMPLEPERF_SYMBOLS,
                         padded(machine.sized("I", trace.kallsyms().encode()))) + data)
    else:
        features = {1: tracing} | features

    ids = b"".join(machine.pack("Q", IDS[name]) for name in names)
    attrs = b"".join(attr(machine, name, attr_size) + machine.pack("QQ", 104 + 8 * index, 8)
                     for index, name in enumerate(names))
    data_offset = 104 + len(ids) + len(attrs)
    table, offset = b"", data_offset + len(data) + 16 * len(features)
    for body in features.values():
        table += machine.pack("QQ", offset, len(body))
        offset += len(body)
    header = machine.pack("12Q", 104, attr_size + 16, 104 + len(ids), len(attrs), data_offset,
                          len(data), 0, 0, sum(1 << bit for bit in features), 0, 0, 0)
    return magic + header + ids + attrs + data + table + b"".join(features.values())
