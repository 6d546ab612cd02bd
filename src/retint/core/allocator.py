"""Steering glibc's allocator, whose defaults suit small objects. With another C library, these do nothing."""

import ctypes
import sys

_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3
"""The numbers of mallopt's parameters."""


def release_freed_memory() -> None:
    """glibc keeps what each thread has freed, about 30 MB, and other threads do not reuse it."""
    _call("malloc_trim", 0)


def reuse_large_blocks() -> None:
    """Otherwise large arrays are mapped afresh for each picture, and page faults take a seventh of a batch's time.

    This holds for the whole process and costs about 20 MB, so only the command line asks for it.
    """
    _call("mallopt", _MMAP_THRESHOLD, 32 << 20)
    _call("mallopt", _TRIM_THRESHOLD, 96 << 20)


def _call(name: str, *arguments: int) -> None:
    if sys.platform == "linux" and (function := getattr(ctypes.CDLL(None), name, None)):
        function(*arguments)
