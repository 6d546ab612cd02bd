"""Writing files for the page to download: in the background, so that they show progress and outlast a reload."""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import retint
from retint import FileError, Notice, Progress, listening
from retint.batch.naming import result_suffix
from retint.operations.base import Operation
from retint.studio.files import Files
from retint.studio.messages import error_text, page_text

_AT_ONCE = 3
"""A photo must not wait for a whole folder and a video."""
_KEPT_AFTER_FETCHING = 8
"""A browser may ask for a file again, for instance after its "Save as" dialog."""


@dataclass
class _Download:
    path: Path
    state: Literal["running", "ready", "failed"] = "running"
    progress: Progress | None = None
    messages: list[str] = field(default_factory=list)
    cancelled: bool = False


class Downloads:
    def __init__(self, files: Files) -> None:
        self._files = files
        self._open: dict[str, _Download] = {}
        self._fetched: list[str] = []
        self._pool = ThreadPoolExecutor(_AT_ONCE, thread_name_prefix="retint-download")
        self._lock = threading.Lock()

    def start(self, name: str, write: Callable[[Path], object]) -> dict[str, str]:
        download_id, path = self._files.add(name)
        self._open[download_id] = download = _Download(path)
        self._pool.submit(self._run, download_id, download, write)
        return {"id": download_id}

    def described(self) -> list[dict[str, Any]]:
        return [
            {"id": key, "name": each.path.name, "state": each.state, "progress": each.progress}
            | {"messages": list(each.messages)}
            for key, each in list(self._open.items())
        ]

    def fetch(self, download_id: str) -> Path:
        with self._lock:
            if (download := self._open.get(download_id)) and download.state == "ready":
                del self._open[download_id]
                self._fetched.append(download_id)
                if len(self._fetched) > _KEPT_AFTER_FETCHING:
                    self._files.remove(self._fetched.pop(0))
            if download_id not in self._fetched:
                raise FileError("That download is no longer in the studio. Start it again.")
            return self._files.paths[download_id]

    def cancel(self, download_id: str) -> None:
        with self._lock:
            if download := self._open.pop(download_id, None):
                download.cancelled = True
                if download.state != "running":
                    self._files.remove(download_id)

    def close(self) -> None:
        for download_id in list(self._open):
            self.cancel(download_id)
        self._pool.shutdown(cancel_futures=True)

    def _run(self, download_id: str, download: _Download, write: Callable[[Path], object]) -> None:
        def listen(event: Progress | Notice) -> None:
            if download.cancelled:
                raise KeyboardInterrupt  # the library stops all its threads for this, as for Ctrl-C
            if isinstance(event, Progress):
                if event.total > 1:  # a single step would only hide the count of photos or frames
                    download.progress = Progress(
                        page_text(event.task, self._files), event.done, event.total, event.unit
                    )
            elif event.kind == "result" and (text := page_text(event.text, self._files)) not in download.messages:
                download.messages.append(text)

        written = False
        try:
            with listening(listen):
                write(download.path)
            written = True
        except Exception as error:
            download.messages = [error_text(error, self._files)]
        finally:
            with self._lock:
                download.state = "ready" if written else "failed"
                if download.cancelled or not written:
                    self._files.remove(download_id)


def result_name(source: Path, word: str) -> str:
    """As the command line names a result beside its input."""
    return f"{source.stem}.{word}{result_suffix(source, None, 'rgb')}"


def write_result(operation: Operation, source: Path, target: Path) -> None:
    """The full-size result of a picture or video, as the command line makes it."""
    (outcome,) = retint.process(operation, source, target).outcomes
    if outcome.status != "written":
        raise FileError(outcome.message)
