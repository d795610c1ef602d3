"""Text: the kernel's own, trace-cmd report's and perf script's."""
from .catalog import KINDS
from .model import HARDIRQ, PERF_SWITCH, SOFTIRQ, raw

CONTENTION_FLAGS = ["SPIN", "READ", "WRITE", "RT", "PERCPU", "MUTEX"]
DEVICES_WITH_A_COLON = ("filemap", "iomap", "xfs")


def state_letters(bits, letters, plus):
    shown = "|".join(letter for bit, letter in enumerate(letters) if bits >> bit & 1)
    return (shown or "R") + ("+" if bits & plus else "")


def kernel_state(trace, bits):
    version = tuple(int(part) for part in trace.release.split(".")[:2])
    if version >= (4, 14):
        return state_letters(bits, "SDTtXZPI", 0x100)
    if version >= (3, 9):
        letters = "SDTtZXxKWPN" if version >= (4, 2) else "SDTtZXxKWP"
        return state_letters(bits, letters, 0x1000 if version >= (4, 8) else 1 << len(letters))
    return state_letters(bits, "SDTtZXxW", 0x200)


def payload(trace, event):
    kind = KINDS[event.name]
    fields = dict(event.fields)
    for name, ctype in kind.types.items():
        if ctype == "dev":
            separator = ":" if kind.group in DEVICES_WITH_A_COLON else ","
            fields[name] = f"{fields[name] >> 20}{separator}{fields[name] & 0xfffff}"
        elif ctype == "args":
            fields[name] = ", ".join(f"{number:x}" for number in fields[name])
    if kind.group == "filemap":
        fields["index"] <<= 12
    elif event.name == "sched_switch":
        fields["prev_state"] = kernel_state(trace, fields["prev_state"])
    elif event.name == "contention_begin":
        fields["flags"] = "|".join(
            name for bit, name in enumerate(CONTENTION_FLAGS) if fields["flags"] >> bit & 1)
    elif event.name == "lock_acquire":
        fields["flags"] = "try " * (fields["flags"] & 1) + "read " * (fields["flags"] >> 1)
    return kind.text.format_map(fields).rstrip("\n")


def short_payload(trace, event):
    """What trace-cmd's plugin prints. Before libtraceevent 1.8 its letters are fixed."""
    f = event.fields
    if event.name == "sched_switch":
        return (f"{f['prev_comm']}:{f['prev_pid']} [{f['prev_prio']}] "
                f"{state_letters(f['prev_state'], 'SDTtZXxW', 0)} ==> "
                f"{f['next_comm']}:{f['next_pid']} [{f['next_prio']}]")
    if event.name in ("sched_wakeup", "sched_wakeup_new"):
        return f"{f['comm']}:{f['pid']} [{f['prio']}] CPU:{f['target_cpu']:03}"
    return payload(trace, event)


def raw_payload(trace, event):
    if event.name == "print":
        return "ip=tracing_mark_write buf=" + event.fields["buf"].rstrip("\n")
    if event.name in ("sys_enter", "sched_blocked_reason"):
        return payload(trace, event)
    in_hex = ("i_ino", "pfn", "clone_flags")
    return " ".join(f"{name}={event.fields[name]:x}" if name in in_hex
                    else f"{name}={event.fields[name]}" for name in KINDS[event.name].types)


def fields_payload(trace, event):
    """Under the kernel's trace option `fields`."""
    return " ".join(f"{name}={value & 0xffffffff:#x} ({value})" if isinstance(value, int) else f"{name}={value}"
                    for name, value in event.fields.items())


def seconds(ts, decimals):
    return f"{ts // 10**9:5}.{ts % 10**9 // 10**(9 - decimals):0{decimals}}"


def flags(event):
    return "d." + {HARDIRQ: "h", SOFTIRQ: "s"}.get(event.flags, ".") + "2."


def ftrace(trace, decimals=6, events=None, show=payload, addresses=False):
    lines = ["# tracer: nop", "#", f"# arch : {trace.arch}"]
    for event in events or trace.in_order():
        if event.lost_before:
            lines.append(f"CPU:{event.cpu} [LOST {event.lost_before} EVENTS]")
        tgid = f"{trace.tgids[event.tid]:7}" if event.tid in trace.tgids else "-------"
        head = (f"{event.comm if event.tid else '<idle>':>16}-{event.tid:<7} ({tgid}) "
                f"[{event.cpu:03}] {flags(event)} {seconds(event.ts, decimals)}: ")
        name = "tracing_mark_write" if event.name == "print" else event.name
        lines.append(f"{head}{name}: {show(trace, event)}")
        if event.stack:
            lines += [head + "<stack trace>", *(f" => {frame}" + f" <{trace.address(frame):016x}>" * addresses
                                                for frame in event.stack)]
    return raw("\n".join(lines) + "\n")


def latency_format(trace):
    """The kernel counts from the start of the trace. Here that is time zero."""
    return raw("# tracer: nop\n" + "".join(
        f"{event.comm[:8]:>8}-{event.tid:<7} {event.cpu:3}{flags(event)} {event.ts // 1000:4}us{' +!#'[index % 4]}: "
        f"{event.name}: {payload(trace, event)}\n" for index, event in enumerate(trace.in_order())))


def function_graph(trace):
    return raw("# tracer: function_graph\n" + "".join(
        f"{seconds(event.ts, 6)} | {event.cpu:3}) {f'{event.comm}-{event.tid}':^14} |               |  "
        f"/* {event.name}: {payload(trace, event)} */\n" for event in trace.in_order()))


def report(trace, show=payload, latency=False, instance=""):
    lines = [f"cpus={trace.cpu_count()}", f"# arch : {trace.arch}"]
    for event in trace.in_order():
        if event.lost_before:
            lines.append(f"CPU:{event.cpu} [{event.lost_before} EVENTS DROPPED]")
        comm = event.comm if event.tid else "<idle>"
        marks = f"-{event.flags:#x}" if show is raw_payload else flags(event)
        task = (f"{comm[:8]:>8}-{event.tid:<5} {event.cpu:3}{marks}" if latency
                else f"{comm:>16}-{event.tid:<5} [{event.cpu:03}]")
        head = f"{instance}{task} {seconds(event.ts, 9)}: "
        marker = "tracing_mark_write: " * (event.name == "print" and show is not raw_payload)
        lines.append(f"{head}{event.name + ':':21} {marker}{show(trace, event)}")
        if event.stack:
            lines.append(head + "kernel_stack:         <stack trace >")
            lines += [f"=> {frame} ({trace.address(frame):x})" for frame in event.stack]
    return raw("\n".join(lines) + "\n")


def perf_script(trace, pid=True, cpu=True, period=False, address=False, tid_offset=0, extras=False):
    """`tid_offset` makes the ids in the columns those of a pid namespace. `extras` is -F +tod,+srcline."""
    lines = [f"# arch : {trace.arch}"]
    for event in trace.in_order():
        tid = event.tid and event.tid + tid_offset
        task = f"{trace.tgids[event.tid]}/{tid}" if pid and event.tid in trace.tgids else str(tid)
        head = (f"{event.comm:>16} {task:>5} {f'[{event.cpu:03}] ' * cpu}"
                f"{'2024-05-06 07:08:27.217143799 ' * extras}{seconds(event.ts, 9)}: ")
        if event.lost_before:
            lines.append(f"{head}PERF_RECORD_LOST lost {event.lost_before}")
        if event.name == PERF_SWITCH:
            lines += [f"{head}PERF_RECORD_SWITCH {'OUT' if event.fields['out'] else 'IN'}"
                      f"{' preempt' * event.fields['preempt']}", "PERF_RECORD_FINISHED_ROUND"]
            continue
        marker = "tracing_mark_write: " * (event.name == "print")
        where = " ffffffff81000010 __traceiter+0x2a ([kernel.kallsyms])"
        lines.append(f"{head}{'         1 ' * period}{KINDS[event.name].group}:{event.name}: "
                     f"{marker}{payload(trace, event)}{where * (address and not event.stack)}")
        if event.stack:
            lines += [f"\t{trace.address(frame):16x} {frame}+0x10 ([kernel.kallsyms])" + "\n  core.c:12" * extras
                      for frame in event.stack] + [""]
    return raw("\n".join(lines) + "\n")
