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
    """The event that a task has come further.

    Attributes
    ----------
    task : str
        Its name, the same in all of its events.
    done, total : int
        `done` runs from 0 to `total`, which may be an estimate until the two are equal.
    unit : str
        What is counted, such as "files" or "frames". It may be empty.

    Examples
    --------
    >>> event = Progress("Processing", 3, 12, "files")
    >>> event.done / event.total
    0.25
    """

    task: str
    done: int
    total: int
    unit: str = ""


@dataclass(frozen=True)
class Notice:
    """The event that there is something for the user to read.

    Attributes
    ----------
    text : str
        One line.
    kind : {"result", "wait"}
        A "result" notice bears on what is made. A "wait" notice only explains a delay.

    Examples
    --------
    >>> def show(event):
    ...     if isinstance(event, Notice) and event.kind == "result":
    ...         print(event.text)
    """

    text: str
    kind: NoticeKind = "result"


Listener = Callable[[Progress | Notice], None]

_listeners: ContextVar[tuple[Listener, ...]] = ContextVar("listeners", default=())


@contextmanager
def listening(listener: Listener | None) -> Iterator[None]:
    """Receive the events of the calls made inside a block.

    Parameters
    ----------
    listener : function or None
        Gets each `Progress` and `Notice`, from any thread. The listeners of enclosing blocks get them too.

    Examples
    --------
    >>> with listening(print):
    ...     colorizer = retint.Colorizer.fit("examples/references")
    """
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
