"""Finding the pictures that a user means by a list of files and folders."""

import os
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import TypeVar

from retint.core.errors import FileError
from retint.core.files import Identity, identity
from retint.io.formats.catalog import BY_SUFFIX

_One = TypeVar("_One")

# Thumbnail stores and waste bins of Synology, macOS archives, QNAP and Windows.
_SYSTEM_FOLDERS = {"@eaDir", "__MACOSX", "#recycle", "@Recycle", "$RECYCLE.BIN", "System Volume Information"}
_CLUTTER = {
    ".db",
    ".ini",
    ".xmp",
    ".aae",
    ".thm",
    ".pp3",
    ".dop",
    ".xml",
    ".json",
    ".txt",
    ".md",
    ".csv",
    ".md5",
}


def walk(folder: Path, suffixes: Collection[str] = BY_SUFFIX) -> Iterator[Path]:
    """The files with such a suffix in a folder and below it, sorted, without hidden ones.

    A subfolder that cannot be listed is yielded itself, so that it fails as an input and is not overlooked.
    """
    seen: set[Identity | None] = set()

    def visit(current: Path) -> Iterator[Path]:
        if (key := identity(current)) in seen:  # a link back to a folder already walked
            return
        seen.add(key)
        try:
            with os.scandir(current) as listing:
                entries = sorted((entry.name, entry.is_dir()) for entry in listing)
        except OSError:
            yield current
            return
        for name, is_folder in entries:
            if name.startswith(".") or name in _SYSTEM_FOLDERS:
                continue
            if is_folder:
                yield from visit(current / name)
            elif Path(name).suffix.lower() in suffixes:
                yield current / name

    return visit(folder)


def files_in(path: Path, suffixes: Collection[str] = BY_SUFFIX) -> list[Path]:
    """A file itself, or the pictures in a folder, which must have some."""
    found = list(walk(path, suffixes)) if os.path.isdir(path) else [path]  # noqa: PTH112  (never raises)
    if not found:
        raise FileError(f"{path}: no pictures in this folder. Check the name.")
    return found


def file_state(path: Path) -> tuple[str, int, int]:
    """Changes when the file does."""
    try:
        status = path.stat()
    except OSError as error:
        raise FileError(f"{path}: cannot be read ({error.strerror}). Check the name.") from error
    return path.name, status.st_size, status.st_mtime_ns


def without_clutter(paths: list[Path]) -> list[Path]:
    """Drop the sidecars and notes that a shell's `*` lists. Named alone, they stay and get their error."""
    kept = [path for path in paths if not (path.name.startswith("._") or path.suffix.lower() in _CLUTTER)]
    return kept or paths


def as_list(given: "_One | Iterable[_One]") -> "list[_One]":
    """One or several as a list. A text is one, although it can be iterated."""
    is_one = isinstance(given, str) or not isinstance(given, Iterable)
    return [given] if is_one else list(given)  # type: ignore[list-item, arg-type]
