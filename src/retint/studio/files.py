"""The private folder that holds uploads and downloads, each under its own name in a numbered subfolder."""

import os
import re
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from retint import FileError

_MOST_STEM_BYTES = 200


class Files:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._paths: dict[str, Path] = {}
        separator = re.escape(os.sep)
        self._subfolder = re.compile(rf"{re.escape(str(folder))}{separator}(\w+){separator}")

    def __getitem__(self, file_id: str) -> Path:
        if file_id not in self._paths:
            raise FileError("A file is no longer in the studio. Remove it here, and add it again.")
        return self._paths[file_id]

    @contextmanager
    def adding(self, name: str) -> Iterator[tuple[str, Path]]:
        """An id and a path to write. If the block fails, nothing is kept."""
        file_id = secrets.token_hex(8)
        path = self._paths[file_id] = self._folder / file_id / _harmless(name)
        try:
            path.parent.mkdir()
            yield file_id, path
        except BaseException:
            self.remove(file_id)
            raise

    def remove(self, file_id: str) -> None:
        if path := self._paths.pop(file_id, None):
            shutil.rmtree(path.parent, ignore_errors=True)

    def named_in(self, message: str) -> str | None:
        found = self._subfolder.search(message)
        return found[1] if found else None

    def without_folders(self, message: str) -> str:
        return self._subfolder.sub("", message)


def _harmless(name: str) -> Path:
    """A name that every disk takes, and that names no other folder."""
    plain = Path(re.sub(r'[\x00-\x1f<>:"/\\|?*]', "_", name).strip(". ") or "picture")
    return Path(plain.stem.encode()[:_MOST_STEM_BYTES].decode(errors="ignore") + plain.suffix[:10])
