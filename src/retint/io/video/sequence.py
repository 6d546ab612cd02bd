"""Numbered picture files as a film."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import Path

import numpy as np

from retint.core.arrays import Floats
from retint.core.cache import digest, file_digest
from retint.core.errors import FileError
from retint.core.stopping import check_stop
from retint.core.threads import parallel_map
from retint.io.picture import Picture

_NUMBERED = re.compile(r"(.*?)(\d+)(\D*)", re.DOTALL)


@dataclass(frozen=True)
class StillFrame:
    opened: Picture
    is_small = False

    def picture(self) -> Picture:
        return self.opened

    def lightness(self, long_side: int) -> Floats:
        return self.opened.preview(long_side).lab[..., 0].copy()


@dataclass(frozen=True)
class Sequence:
    """A `Film` whose frames are picture files."""

    paths: tuple[Path, ...]

    @property
    def length(self) -> int:
        return len(self.paths)

    @property
    def first_gap(self) -> Path | None:
        """The first frame after which the numbers jump."""
        numbered = ((int(re.findall(r"\d+", path.stem)[-1]), path) for path in self.paths)
        return next((path for (number, path), (after, _) in pairwise(numbered) if after != number + 1), None)

    @cached_property
    def digest(self) -> str:
        """Changes when the content of any frame does."""
        return digest(*parallel_map(_frame_digest, self.paths))

    @cached_property
    def first(self) -> Picture:
        return Picture.open(self.paths[0])

    def frames(self, start: int) -> Iterator[StillFrame]:
        return map(self._frame, self.paths[start:])

    def samples(self, count: int) -> Iterator[StillFrame]:
        return map(self._frame, self.paths[:: -(-len(self.paths) // count)])

    def _frame(self, path: Path) -> StillFrame:
        check_stop()
        check_alike(picture := Picture.open(path), self.first)
        return StillFrame(picture)


def check_alike(picture: Picture, first: Picture) -> None:
    """Raise unless both can be frames of one film."""
    if len(picture.pages) > 1:
        raise FileError(f"{picture.name}: has several pages, so it is not a frame. Save each as a file.")
    is_alike = (picture.width, picture.height) == (first.width, first.height) and all(
        np.array_equal(getattr(picture.space, part), getattr(first.space, part)) for part in ("to_xyz", "curves")
    )
    if not is_alike:
        raise FileError(f"{picture.name}: differs from {first.name} in size or profile. Make all frames alike.")


def _frame_digest(path: Path) -> str:
    check_stop()
    with suppress(FileError, OSError):  # it fails in its turn
        if path.is_file():
            return file_digest(path)
    return ""


def sequences_among(paths: Iterable[Path]) -> list[Sequence]:
    """Files of one folder whose names differ only in their last number, in the order of that number."""
    groups = defaultdict(list)
    for path in paths:
        if parts := _NUMBERED.fullmatch(path.stem):
            groups[path.parent, parts[1], parts[3], path.suffix.lower()].append((int(parts[2]), path))
    return [Sequence(tuple(path for _, path in sorted(group))) for group in groups.values() if len(group) > 1]
