"""How the library speaks without printing: events go to whoever listens in the current context."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Literal, TypeAlias

from retint.core.errors import UsageError

NoticeKind: TypeAlias = Literal["result", "wait"]


@dataclass(frozen=True)
class Progress:
    """`done` of `total` units of a task are finished."""

    task: str
    done: int
    total: int
    unit: str = ""


@dataclass(frozen=True)
class Notice:
    """One line that the user should read."""

    text: str
    kind: NoticeKind = "result"
    """A "result" notice bears on what is made. A "wait" notice only explains a delay."""


Listener = Callable[[Progress | Notice], None]

_listeners: ContextVar[tuple[Listener, ...]] = ContextVar("listeners", default=())


@contextmanager
def listening(listener: Listener | None) -> Iterator[None]:
    """Send the events of the calls made inside the block to `listener`, possibly from other threads."""
    if listener and not callable(listener):
        raise UsageError(f"Progress goes to a function that takes an event, such as print, not {listener!r}.")
    token = _listeners.set((*_listeners.get(), listener) if listener else _listeners.get())
    try:
        yield
    finally:
        _listeners.reset(token)


def emit(event: Progress | Notice) -> None:
    for listener in _listeners.get():
        listener(event)


def notice(text: str, kind: NoticeKind = "result") -> None:
    emit(Notice(text, kind))
