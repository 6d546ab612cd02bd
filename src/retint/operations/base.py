"""What a batch runs: a model with its options."""

from abc import ABC, abstractmethod
from dataclasses import replace
from pathlib import Path
from typing import Any, Protocol, Self

from retint.io.picture import Picture, RenderPlan
from retint.io.sources import Sources, keeps_kind, transform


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

    @keeps_kind
    def apply(self, source: Sources) -> Any:
        """Run on a picture, or on each of a list or a batch.

        Parameters
        ----------
        source : path, Picture, array, Pillow image, bytes, binary file, list or batch
            See `Picture.open`. A batch is an array of (n, height, width, channels) or (n, channels, height, width).

        Returns
        -------
        result
            The same kind as `source`. A path gives a Picture, and a tensor an array.
        """
        return transform(source, lambda picture: self.protecting(picture.repaint(self.plan)))

    def protecting(self, result: Picture) -> Picture:
        """The result, which from now on refuses to be saved over a file that this operation reads."""
        return replace(result, reads=(*result.reads, *(path.absolute() for path in self.reads)))

    def using(self) -> Self:
        """Itself: models make an operation under this name, so a batch can take either."""
        return self

    def __repr__(self) -> str:
        return f"<{type(self).__name__}, which makes {self.word} pictures>"


class Model(Protocol):
    def using(self) -> Operation: ...
