"""Calling FFmpeg in the same way through PyAV 18, which Python 3.11 gets, and through later ones."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from typing import Any

import av

TEXT_OPTIONS: dict[str, Any] = {"metadata_errors": "surrogateescape"} if av.__version__.startswith("18.") else {}
"""For `av.open`, so that tags which are not UTF-8 pass through. Later versions do that unasked."""

_level_lock = threading.RLock()
logging.getLogger("libav").addHandler(logging.NullHandler())  # or Python would print what nobody captures


def fraction(rational: Any) -> Fraction | None:
    """PyAV 19 has a type of its own for these. None if it is not stated."""
    return Fraction(rational.numerator, rational.denominator) if rational else None


@contextmanager
def captured_log(level: int) -> Iterator[list[tuple[int, str, str]]]:
    """What FFmpeg logs on this thread within the block, as (level, source, text).

    The level is the whole process's. It stays at ERROR afterwards, because other threads may be capturing too.
    """
    with _level_lock:
        usual = max(av.logging.get_level() or 0, av.logging.ERROR)
        av.logging.set_level(max(level, usual))
        av.logging.set_skip_repeated(False)
        if level > usual:
            try:
                with av.logging.Capture() as lines:
                    yield lines
            finally:
                av.logging.set_level(usual)
            return
    with av.logging.Capture() as lines:
        yield lines
