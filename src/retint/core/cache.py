"""Arrays kept between runs in the user's cache folder, by content. Losing them costs only time."""

import hashlib
import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import fields, is_dataclass
from pathlib import Path

import numpy as np
from platformdirs import user_cache_path
from safetensors import SafetensorError
from safetensors.numpy import load, save

from retint.core.arrays import Array
from retint.core.errors import FileError, UsageError
from retint.core.files import whole_file

Arrays = dict[str, Array]

_DEFAULT_MEGABYTES = 1000
_TRIMS_PER_CAP = 20
_written_since_trim = float("inf")


def digest(*parts: object) -> str:
    """A name for bytes, arrays, and values whose `repr` says all. A dataclass counts by its fields' values alone."""
    hasher = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray):
            hasher.update(repr((part.dtype.str, part.shape)).encode() + part.tobytes())
        else:
            hasher.update(part if isinstance(part, bytes) else repr(_values(part)).encode())
    return hasher.hexdigest()[:32]


def _values(part: object) -> object:
    """Without the names of classes, so that renaming one does not make `--resume` redo finished work."""
    if is_dataclass(part):
        return tuple(_values(getattr(part, each.name)) for each in fields(part))
    if isinstance(part, tuple | list):
        return tuple(map(_values, part))
    return part


def file_digest(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()[:32]
    except OSError as error:
        raise FileError(f"{path}: cannot be read ({error.strerror}). Check the name.") from error


def cached(key: str, compute: Callable[[], Arrays]) -> Arrays:
    """What `compute` returns, from the cache if it is there whole."""
    cap = _cap()
    if cap == 0:
        return compute()
    path = _folder() / f"{key}.arrays"
    with suppress(OSError, SafetensorError):
        stored = path.read_bytes()
        if stored[:32] == digest(stored[32:]).encode():
            os.utime(path)
            return load(stored[32:])
    arrays = compute()
    content = save({name: np.ascontiguousarray(array) for name, array in arrays.items()})
    with suppress(OSError, FileError):  # a read-only or full cache must not stop the work
        path.parent.mkdir(0o700, parents=True, exist_ok=True)  # it holds small copies of private photos
        with whole_file(path, durable=False) as partial:
            partial.write_bytes(digest(content).encode() + content)
        _trim(len(content), cap)
    return arrays


def _folder() -> Path:
    return Path(os.environ.get("RETINT_CACHE") or user_cache_path("retint")) / "arrays"


def _cap() -> int:
    megabytes = os.environ.get("RETINT_CACHE_MB") or str(_DEFAULT_MEGABYTES)
    if not megabytes.isdecimal():
        raise UsageError(f"RETINT_CACHE_MB must be a whole number of megabytes, not {megabytes!r}.")
    return int(megabytes) * 10**6


def _trim(added: int, cap: int) -> None:
    """Drop what was used longest ago. The folder is listed only now and then, so room is left for that."""
    global _written_since_trim
    _written_since_trim += added
    if _written_since_trim < cap / _TRIMS_PER_CAP:
        return
    _written_since_trim = 0
    total = cap / _TRIMS_PER_CAP
    entries = [(path.stat(), path) for path in _folder().glob("*.arrays")]
    for status, path in sorted(entries, key=lambda entry: -entry[0].st_mtime):
        total += status.st_size
        if total > cap:
            path.unlink(missing_ok=True)
