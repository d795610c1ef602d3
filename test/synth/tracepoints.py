"""Event formats and raw records, which trace.dat and perf.data share."""
import struct

from .catalog import KINDS
from .model import PERF_SWITCH, raw

STACK_ID = 4
IDS = {name: 100 + index for index, name in enumerate(KINDS)}
COMMON = ("\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n"
          "\tfield:unsigned char common_flags;\toffset:2;\tsize:1;\tsigned:0;\n"
          "\tfield:unsigned char common_preempt_count;\toffset:3;\tsize:1;\tsigned:0;\n"
          "\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n\n")


class Machine:
    """A kernel's byte order and word size."""

    def __init__(self, order="<", long_size=8, page_size=4096):
        self.order, self.long_size, self.page_size = order, long_size, page_size
        self.long = "q" if long_size == 8 else "i"
        ulong = self.long.upper()
        self.types = {
            "int": ("int {}", "i"), "uint": ("unsigned int {}", "I"), "u64": ("u64 {}", "Q"),
            "long": ("long {}", self.long), "ulong": ("unsigned long {}", ulong),
            "dev": ("dev_t {}", "I"), "ptr": ("void * {}", ulong), "comm": ("char {}[16]", "16s"),
            "rwbs": ("char {}[8]", "8s"), "string": ("__data_loc char[] {}", "I"),
            "buf": ("char {}[]", "0s"), "args": ("unsigned long {}[6]", "6" + ulong)}

    def pack(self, codes, *values):
        return struct.pack(self.order + codes, *values)

    def sized(self, code, data):
        return self.pack(code, len(data)) + data

    def format(self, name, number, fields, printed=""):
        lines, offset = "", 8
        for declaration, code in fields:
            size = struct.calcsize("<" + code)
            lines += (f"\tfield:{declaration};\toffset:{offset};\tsize:{size};"
                      f"\tsigned:{int(code in 'iq')};\n")
            offset += size
        text = f"name: {name}\nID: {number}\nformat:\n{COMMON}{lines}\nprint fmt: \"\"{printed}\n"
        return self.sized("Q", text.encode())

    def event_format(self, trace, name):
        fields = [(self.types[ctype][0].format(key), self.types[ctype][1])
                  for key, ctype in KINDS[name].types.items()]
        is_new = tuple(map(int, trace.release.split(".")[:2])) >= (4, 14)
        letters = ', { 2, "D" }' + ', { 0x80, "I" }' * is_new
        return self.format(name, IDS[name], fields, letters * (name == "sched_switch"))

    def record(self, trace, event):
        types = KINDS[event.name].types
        codes = "HBBi" + "".join(self.types[ctype][1] for ctype in types.values())
        values, tail = [IDS[event.name], event.flags, 0, event.tid], b""
        for name, ctype in types.items():
            value = event.fields[name]
            if ctype in ("string", "buf"):
                data = raw(value) + b"\0"
                value = len(data) << 16 | struct.calcsize("<" + codes) + len(tail)
                value = b"" if ctype == "buf" else value
                tail += data
            elif ctype == "ptr" and isinstance(value, str):
                value = trace.address(value) + 0x10
            elif isinstance(value, str):
                value = raw(value)
            values += value if ctype == "args" else [value]
        return self.pack(codes, *values) + tail

    def stack_record(self, trace, event):
        frames = [trace.address(frame) + 0x10 for frame in event.stack]
        return self.pack(f"HBBii{len(frames)}{self.long.upper()}", STACK_ID, 0, 0, event.tid,
                         len(frames), *frames)

    def start(self, version):
        return (b"\x17\x08\x44tracing" + version + b"\0" + bytes([self.order == ">", self.long_size])
                + self.pack("I", self.page_size))

    def parts(self, trace, kallsyms):
        """The sections from header_page to the saved command lines."""
        page = ("\tfield: u64 timestamp;\toffset:0;\tsize:8;\tsigned:0;\n"
                f"\tfield: local_t commit;\toffset:8;\tsize:{self.long_size};\tsigned:1;\n"
                f"\tfield: char data;\toffset:{8 + self.long_size};\tsize:4080;\tsigned:1;\n")
        stack = [("int size", "i"), ("unsigned long caller[8]", "8" + self.long.upper())]
        names = dict.fromkeys(event.name for event in trace.events if event.name != PERF_SWITCH)
        tasks = {event.tid: event.comm for event in trace.events if event.tid}
        return [
            b"header_page\0" + self.sized("Q", page.encode()) + b"header_event\0"
            + self.sized("Q", b"# compressed entry header\n\ttype_len    :    5 bits\n"),
            self.pack("I", 1) + self.format("kernel_stack", STACK_ID, stack),
            self.pack("I", len(names)) + b"".join(
                KINDS[name].group.encode() + b"\0" + self.pack("I", 1)
                + self.event_format(trace, name) for name in names),
            self.sized("I", kallsyms.encode()),
            self.sized("I", b""),
            self.sized("Q", raw("".join(f"{tid} {comm}\n" for tid, comm in tasks.items()))),
        ]
