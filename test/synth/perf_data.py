"""perf.data, as a file, a pipe or a folder, and as simpleperf writes it."""
from .compress import zstd
from .model import PERF_SWITCH, raw
from .tracepoints import IDS, Machine

TID, TIME, CALLCHAIN, CPU, PERIOD, RAW, IDENTIFIER = 2, 4, 0x20, 0x80, 0x100, 0x400, 0x10000
SAMPLE_TYPE = TID | TIME | CALLCHAIN | CPU | PERIOD | RAW | IDENTIFIER
LOST, COMM, SAMPLE, ATTR, TRACING_DATA, FINISHED_ROUND, FEATURE = 2, 3, 9, 64, 66, 68, 80
COMPRESSED, COMPRESSED2, SIMPLEPERF_SYMBOLS = 81, 83, 32769
SWITCH, SWITCH_OUT, SWITCH_PREEMPT = 14, 1 << 13, 1 << 14
ID_ALL_BIT, WRITE_BACKWARD_BIT, DIRECTORY_FEATURE = 18, 27, 24
KERNEL_CONTEXT = 2**64 - 128
ROUND = 50


def padded(data):
    return data + bytes(-len(data) % 8)


def record(machine, kind, body, misc=0):
    return machine.pack("IHH", kind, misc, 8 + len(body)) + body


def attr(machine, name, size, payloads=True, overwrite=False):
    flags = sum(1 << (63 - bit if machine.order == ">" else bit)
                for bit in [ID_ALL_BIT] + [WRITE_BACKWARD_BIT] * overwrite)
    kind, config = (1, 9) if name == PERF_SWITCH else (2, IDS[name])  # The software event "dummy".
    return machine.pack("IIQQQQQ", kind, size, config, 1, SAMPLE_TYPE & ~(0 if payloads else RAW), 0,
                        flags).ljust(size, b"\0")


def sample_id(name):
    return 9999 if name == PERF_SWITCH else IDS[name]


def event_records(machine, trace, event, tid_offset, named):
    tid = event.tid and event.tid + tid_offset
    pid = trace.tgids.get(event.tid, -1)
    trailer = machine.pack("iiQIIQ", pid, tid, event.ts, event.cpu, 0, sample_id(event.name))
    if event.lost_before:
        yield record(machine, LOST, machine.pack("QQ", 0, event.lost_before) + trailer)
    if tid and named.get(tid) != event.comm:
        named[tid] = event.comm
        yield record(machine, COMM, machine.pack("ii", pid, tid) + padded(raw(event.comm) + b"\0")
                     + trailer)
    if event.name == PERF_SWITCH:
        yield record(machine, SWITCH, trailer,
                     SWITCH_OUT * event.fields["out"] | SWITCH_PREEMPT * event.fields["preempt"])
        return
    frames = [KERNEL_CONTEXT, *(trace.address(name) + 0x10 for name in event.stack)]
    payload = machine.record(trace, event)
    payload += bytes(-(len(payload) + 4) % 8)
    yield record(machine, SAMPLE,
                 machine.pack(f"QiiQIIQQ{len(frames)}Q", IDS[event.name], pid, tid, event.ts,
                              event.cpu, 0, 1, len(frames), *frames) + machine.sized("I", payload))


def samples(machine, trace, events, tid_offset=0, size=ROUND):
    """perf drains one CPU after another, in rounds."""
    named = {}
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
              tid_offset=0, round_size=ROUND, payloads=True, overwrite=False, in_folder=False,
              version=2):
    """perf leaves the symbols out. They are put in here, so that one file is enough."""
    machine = Machine(order)
    names = list(dict.fromkeys(event.name for event in trace.events))
    tracing = machine.start(b"0.6") + b"".join(
        machine.parts(trace, "" if simpleperf else trace.kallsyms()))
    features = {4: machine.sized("I", padded(trace.release.encode() + b"\0")),
                6: machine.sized("I", padded(trace.arch.encode() + b"\0"))}
    events = trace.in_order()[::-1 if overwrite else 1]
    if in_folder:
        features[DIRECTORY_FEATURE], events = machine.pack("Q", 1), events[:1]
    data = b"".join(samples(machine, trace, events, tid_offset, round_size))
    if compression:
        data = compressed(machine, data, compression)
    magic = machine.pack("Q", int.from_bytes(b"PERFILE2", "little")) if version == 2 else b"PERFFILE"
    if pipe:
        return b"".join([
            magic, machine.pack("Q", 16),
            *(record(machine, ATTR, attr(machine, name, attr_size) + machine.pack("Q", sample_id(name)))
              for name in names),
            *(record(machine, FEATURE, machine.pack("Q", bit) + body)
              for bit, body in features.items()),
            record(machine, TRACING_DATA, machine.pack("II", len(padded(tracing)), 0)),
            padded(tracing), data])
    if simpleperf:
        data = (record(machine, TRACING_DATA, padded(machine.sized("I", tracing))) * payloads
                + record(machine, SIMPLEPERF_SYMBOLS,
                         padded(machine.sized("I", trace.kallsyms().encode()))) + data)
    else:
        features = {1: tracing} | features

    ids = b"".join(machine.pack("Q", sample_id(name)) for name in names)
    attrs = b"".join(attr(machine, name, attr_size, payloads, overwrite)
                     + machine.pack("QQ", 104 + 8 * index, 8) for index, name in enumerate(names))
    data_offset = 104 + len(ids) + len(attrs)
    table, offset = b"", data_offset + len(data) + 16 * len(features)
    for body in features.values():
        table += machine.pack("QQ", offset, len(body))
        offset += len(body)
    header = machine.pack("12Q", 104, attr_size + 16, 104 + len(ids), len(attrs), data_offset,
                          len(data), 0, 0, sum(1 << bit for bit in features), 0, 0, 0)
    return magic + header + ids + attrs + data + table + b"".join(features.values())


def perf_folder(trace, compression=0):
    """The files that perf record --threads writes, by name."""
    machine, files = Machine(), {"data": perf_data(trace, in_folder=True)}
    for cpu in range(trace.cpu_count()):
        data = b"".join(samples(machine, trace, [event for event in trace.in_order()[1:] if event.cpu == cpu]))
        files[f"data.{cpu}"] = compressed(machine, data, compression) if compression else data
    return files
