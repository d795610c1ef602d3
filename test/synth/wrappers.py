"""What traces travel in. Each function takes a file's bytes, and gives another file's."""
import gzip
import io
import lzma
import tarfile
import zipfile
import zlib

from .compress import zstd

VIEWER = (b"<!DOCTYPE html>\n<html><head><script>\nvar example = '<script class=\"trace-data\">';\n"
          b'var old = /^  var linuxPerfData = "\\\\$/, end = /^  <\\/script>$/;\n'
          b"// # tracer: nop\n x-1 [000] 1.000000: sched_waking: comm=decoy pid=99 prio=1\n</script>")


def data_block(text):
    return b'\n  <script class="trace-data" type="application/text">\n' + text + b"  </script>"


def html(text, dump=b""):
    return (VIEWER + (data_block(dump) if dump else b"") + data_block(text)
            + data_block(b'{"traceEvents": []}') + b"\n</html>\n")


def old_html(text):
    lines = text.replace(b"\\", b"\\\\").replace(b'"', b'\\"').replace(b"\n", b"\\n\\\n")
    return (VIEWER + b'<script>\n  var linuxPerfData = "\\\n' + lines
            + b'  dummy-0000  [000] 0.0: 0: trace_event_clock_sync: parent_ts=0.0\\n";\n</script>\n')


def zip_of(members):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return out.getvalue()


def tar(data):
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w") as archive:
        member = tarfile.TarInfo("trace")
        member.size = len(data)
        archive.addfile(member, io.BytesIO(data))
    return out.getvalue()


def utf16(text, encoding):
    return ("\ufeff" + text.decode(errors="replace")).replace("\n", "\r\n").encode(encoding)


AROUND_ANYTHING = {
    "gzip": gzip.compress,
    "gzip-members": lambda data: gzip.compress(data[:99]) + gzip.compress(data[99:]) + bytes(9),
    "zstd": zstd,
    "xz": lzma.compress,
    "zip": lambda data: zip_of({"notes/": b"", "notes/README": b"A trace.\n", "a.bin": data}),
    "tar-gzip": lambda data: gzip.compress(tar(data)),
}
AROUND_TEXT = {
    "html": html,
    "old-html": old_html,
    "atrace-z": lambda text: b"capturing trace... done\nTRACE:\n" + zlib.compress(text),
    "atrace-z-adb": lambda text: (b"TRACE:\n" + zlib.compress(text, 0)).replace(b"\n", b"\r\n"),
    "atrace-z-windows": lambda text: (b"TRACE:\n" + zlib.compress(text, 0)).replace(b"\n", b"\r\r\n"),
    "html-crlf": lambda text: html(text).replace(b"\n", b"\r\n"),
    "old-html-crlf": lambda text: old_html(text).replace(b"\n", b"\r\n"),
    "cr": lambda text: text.replace(b"\n", b"\r"),
    "utf16le": lambda text: utf16(text, "utf-16-le"),
    "utf16be": lambda text: utf16(text, "utf-16-be"),
    "bom-crlf": lambda text: b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n"),
    "adb": lambda text: b"TRACE:\r\r\n" + text.replace(b"\n", b" \r\r\n"),
    "blank-first-no-last": lambda text: b"\n" + text.rstrip(b"\n"),
}
