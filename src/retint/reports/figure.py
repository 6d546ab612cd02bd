"""A report as a picture."""

from abc import ABC, abstractmethod
from dataclasses import replace
from pathlib import Path

from retint.core.arrays import Pixels
from retint.core.files import PathLike
from retint.io.display import mime_bundle
from retint.io.picture import Picture


class Figure(ABC):
    reads: tuple[Path, ...]
    """The files that it was made from, which `save` never replaces."""

    @abstractmethod
    def draw(self) -> Pixels:
        """(height, width, 3) uint8 sRGB."""

    def save(self, path: PathLike, *, overwrite: bool = False) -> None:
        replace(Picture.open(self.draw()), reads=self.reads).save(path, overwrite=overwrite)

    def _repr_mimebundle_(self, **_: object) -> dict[str, str]:
        return mime_bundle(self.draw())
