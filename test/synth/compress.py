"""zstd, which Python's library lacks, from the libzstd that tpimport links."""
import ctypes

LIBRARY = ctypes.CDLL("libzstd.so.1")
LIBRARY.ZSTD_compress.restype = LIBRARY.ZSTD_decompress.restype = ctypes.c_size_t


def zstd(data):
    room = len(data) + len(data) // 128 + 512
    packed = ctypes.create_string_buffer(room)
    size = LIBRARY.ZSTD_compress(packed, ctypes.c_size_t(room), bytes(data),
                                 ctypes.c_size_t(len(data)), 3)
    return packed.raw[:size]


def unzstd(packed, size):
    data = ctypes.create_string_buffer(size)
    assert size == LIBRARY.ZSTD_decompress(data, ctypes.c_size_t(size), bytes(packed),
                                           ctypes.c_size_t(len(packed)))
    return data.raw
