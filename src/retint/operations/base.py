"""What a batch runs: a model with its options."""

from abc import ABC, abstractmethod
from dataclasses import replace
from pathlib import Path
from typing import Self, overload

import numpy as np

from retint.core.arrays import Array
from retint.core.files import PathLike
from retint.io.picture import Picture, RenderPlan, Source


class Operation(ABC):
    """Ready to run on pictures, from several threads at once. It must pickle, to be sent to a cluster."""

    word: str
    """A result beside its input is called NAME.word.EXT."""
    reads: tuple[Path, ...] = ()
    """Its references, hints, masks and model files, which no result may replace."""

    @abstractmethod
    def plan(self, page: Picture) -> RenderPlan:
        """Decide on a small copy how to paint a page. Raises SkippedError if it needs no work."""

    @abstractmethod
    def fingerprint(self, source: Path) -> str:
        """A text that changes whenever the model, the options or this input's hints do."""

    @overload
    def apply(self, source: Array) -> Array: ...
    @overload
    def apply(self, source: PathLike | Picture) -> Picture: ...
    def apply(self, source: Source) -> Picture | Array:
        """An array gives an array of the same size, dtype and alpha. Anything else gives a Picture."""
        result = Picture.open(source).repaint(self.plan)
        if isinstance(source, np.ndarray):
            pixels = np.asarray(result, source.dtype)
            if pixels.shape[2] == 4 and pixels.itemsize > 4:  # painting is done in float32
                pixels[..., 3] = source[..., -1]
            return pixels
        return replace(result, reads=(*result.reads, *(path.absolute() for path in self.reads)))

    def using(self) -> Self:
        """Itself: models make an operation under this name, so a batch can take either."""
        return self
