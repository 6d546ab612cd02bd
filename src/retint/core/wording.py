"""Naming an option in a message as its reader gives it: as a flag on the command line, or as an argument."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_as_flags: ContextVar[bool] = ContextVar("as_flags", default=False)


@contextmanager
def naming_flags(as_flags: bool = True) -> Iterator[None]:
    """For the command line to run in."""
    token = _as_flags.set(as_flags)
    try:
        yield
    finally:
        _as_flags.reset(token)


def names_flags() -> bool:
    return _as_flags.get()


def option(name: str, value: object = None) -> str:
    """`like_mask=`, `overwrite=True` and `method='paper'`, or --like-mask, --overwrite and --method paper."""
    if not names_flags():
        return f"{name}=" if value is None else f"{name}={value!r}"
    flag = "--" + name.replace("_", "-")
    return flag if value is None or value is True else f"{flag} {value}"
