"""The private folder that holds uploads and downloads, each under its own name in a subfolder of its own."""

import re
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_MOST_STEM_BYTES, _MOST_SUFFIX_LETTERS = 200, 10
"""Most disks allow names of 255 bytes, and a result's name is longer than its input's."""


class Files:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.paths: dict[str, Path] = {}
        """By id. Those of removed files stay, since a message may still name them."""

    def add(self, name: str) -> tuple[str, Path]:
        """An id, and a path to write."""
        file_id = secrets.token_hex(8)
        path = self.paths[file_id] = self.folder / file_id / portable_name(name)
        path.parent.mkdir()
        return file_id, path

    @contextmanager
    def adding(self, name: str) -> Iterator[tuple[str, Path]]:
        """As `add`, but if the block fails, nothing is kept."""
        file_id, path = self.add(name)
        try:
            yield file_id, path
        except BaseException:
            self.remove(file_id)
            raise

    def remove(self, file_id: str) -> None:
        shutil.rmtree(self.paths[file_id].parent, ignore_errors=True)


def portable_name(name: str) -> str:
    """A name that every disk takes, and that names no other folder."""
    plain = Path(re.sub(r'[\x00-\x1f<>:"/\\|?*]', "_", name).strip(". ") or "picture")
    return plain.stem.encode()[:_MOST_STEM_BYTES].decode(errors="ignore") + plain.suffix[:_MOST_SUFFIX_LETTERS]
