"""Makes a real little-endian recording longer or shorter."""
import struct
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

PERIOD = 100 * 10**9
PAGE = 4096
# Field numbers down to each timestamp: packet, ftrace bundle, then event or compact_sched.
TIMESTAMPS = {1: {1: {2: {1: "time"}, 4: {1: "deltas", 7: "deltas"}, 10: "time"}}}


def read_varint(data: bytes, at: int) -> tuple[int, int]:
    number = shift = 0
    while data[at] & 0x80:
        number |= (data[at] & 0x7f) << shift
        at, shift = at + 1, shift + 7
    return number | data[at] << shift, at + 1


def varint(number: int) -> bytes:
    return bytes([number]) if number < 0x80 else bytes([number & 0x7f | 0x80]) + varint(number >> 7)


def shifted(data: bytes, paths: dict, by: int) -> Iterator[bytes]:
    at = 0
    while at < len(data):
        start = at
        tag, at = read_varint(data, at)
        if tag & 7 in (1, 5):
            at += 8 if tag & 7 == 1 else 4
        else:
            value, at = read_varint(data, at)
            at += value if tag & 7 == 2 else 0
        path = paths.get(tag >> 3)
        if not path or not value:
            yield data[start:at]
        elif path == "time":
            yield varint(tag) + varint(value + by)
        else:
            body = data[at - value:at]
            if path == "deltas":
                first, rest = read_varint(body, 0)
                body = varint(first + by) + body[rest:]
            else:
                body = b"".join(shifted(body, path, by))
            yield varint(tag) + varint(len(body)) + body


def protobuf(data: bytes, times: int, out: BinaryIO) -> None:
    for turn in range(times):
        out.writelines(shifted(data, TIMESTAMPS, turn * PERIOD))


def convert(source: Path, target: Path, version: str, compression: str) -> None:
    subprocess.run(["trace-cmd", "convert", "-i", source, "-o", target, "--file-version", version,
                    "--compression", compression], check=True, capture_output=True)


def trace_dat(trace: Path, times: int, work: Path, out: BinaryIO) -> None:
    """Repeats each CPU's pages in version 6, where they lie bare, and compresses the result again."""
    bare, packed = work / "bare.dat", work / "packed.dat"
    convert(trace, bare, "6", "none")
    data = bare.read_bytes()
    table = data.index(b"flyrecord\0") + 10
    cpus = int(subprocess.check_output(["trace-cmd", "dump", "--flyrecord", "-i", bare]).count(b"of cpu"))
    places = [struct.unpack_from("<QQ", data, table + 16 * cpu) for cpu in range(cpus)]
    with bare.open("r+b") as file:
        end = places[0][0]
        for cpu, (offset, size) in enumerate(places):
            file.seek(table + 16 * cpu)
            file.write(struct.pack("<QQ", end, size * times))
            file.seek(end)
            for turn in range(times):
                pages = bytearray(data[offset:offset + size])
                for page in range(0, size, PAGE):
                    struct.pack_into("<Q", pages, page, struct.unpack_from("<Q", pages, page)[0] + turn * PERIOD)
                end += file.write(pages)
    convert(bare, packed, "7", "zstd")
    out.write(packed.read_bytes())
    bare.unlink()
    packed.unlink()


def tenth_of_text(data: bytes) -> bytes:
    return data[:data.index(b"\n", len(data) // 10) + 1]


def tenth_of_perf_data(data: bytes) -> bytes:
    """The sections after the data keep their offsets, so the gap stays in the file, unread."""
    start, size = struct.unpack_from("<QQ", data, 40)
    end = start
    while end < start + size // 10:
        end += struct.unpack_from("<H", data, end + 6)[0]
    table = data[start + size:][:16 * int.from_bytes(data[72:104], "little").bit_count()]
    return data[:48] + struct.pack("<Q", end - start) + data[56:end] + table + data[end + len(table):]
