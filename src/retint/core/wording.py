"""Naming an option in a message as its reader gives it: as a flag on the command line, or as an argument."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_as_flags: ContextVar[bool] = ContextVar("as_flags", default=False)


@contextmanager
def naming_flags() -> Iterator[None]:
    """For the command line to run in."""
    token = _as_flags.set(True)
    try:
        yield
    finally:
        _as_flags.reset(token)


def option(name: str, value: object = None, *, flag: str | None = None) -> str:
    """`like_mask=`, `overwrite=True` and `method='paper'`, or --like-mask, --overwrite and --method paper.

    `flag` is the flag without its dashes, where it has another name than the argument.
    """
    if not _as_flags.get():
        return f"{name}=" if value is None else f"{name}={value!r}"
    flag = "--" + (flag or name).replace("_", "-")
    return flag if value is None or value is True else f"{flag} {value}"
