"""What the command line shows: results on stdout; notices, errors and progress bars on stderr."""

import argparse
import json
import re
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, TextIO

from retint.core.progress import Notice, Progress, listening

if TYPE_CHECKING:
    from retint.cli.bars import Bars

_printing = threading.Lock()


def say(text: str, arguments: argparse.Namespace) -> None:
    """A line of a command's result, unless --quiet or --json is given."""
    if not (arguments.quiet or arguments.json):
        _print_line(text, sys.stdout)


def warn(text: str) -> None:
    _print_line(f"retint: {text}", sys.stderr)


def print_json(summary: object) -> None:
    """Paths become strings, and NumPy's numbers and arrays plain ones."""
    print(json.dumps(summary, indent=2, default=lambda o: o.tolist() if hasattr(o, "tolist") else str(o)))


def _print_line(text: str, stream: TextIO) -> None:
    # A file's name may hold a line break, a terminal's escape code, or letters that the stream lacks.
    text = re.sub(r"[\x00-\x1f\x7f-\x9f]", lambda found: ascii(found[0])[1:-1], text)
    encoding = stream.encoding or "utf-8"
    with _printing:
        print(text.encode(encoding, "backslashreplace").decode(encoding), file=stream, flush=True)


@contextmanager
def showing(*, quiet: bool) -> Iterator[None]:
    """Show the library's notices, each once, and on a terminal its progress."""
    bars: Bars | None = None
    noticed: set[str] = set()
    on_terminal = sys.stderr.isatty()
    lock = threading.Lock()

    def show(event: Progress | Notice) -> None:
        nonlocal bars
        with lock:
            if isinstance(event, Notice):
                if event.text not in noticed:
                    noticed.add(event.text)
                    warn(event.text)
            elif on_terminal:
                from retint.cli import bars as drawing

                bars = bars or drawing.Bars()
                bars.update(event)

    try:
        with listening(None if quiet else show):
            yield
    finally:
        if bars:
            bars.close()
