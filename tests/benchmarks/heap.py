"""The memory that a process has in use, apart from the holes that freed blocks leave."""

import ctypes
import gc


class Heap(ctypes.Structure):
    """glibc's mallinfo2."""

    _fields_ = tuple((f"field{n}", ctypes.c_size_t) for n in range(10))


def heap_mb():
    """What malloc has handed out, or 0 without glibc."""
    gc.collect()
    try:
        info = ctypes.CDLL(None).mallinfo2
    except (AttributeError, TypeError):
        return 0.0
    info.restype = Heap
    heap = info()
    return (heap.field4 + heap.field7) / 1e6  # mapped, and in arenas
