"""What the operations need of a film, be it a video file or a folder of frames."""

from collections.abc import Iterator
from typing import Protocol, TypeVar

from retint.core.arrays import Floats
from retint.io.picture import Picture


class Frame(Protocol):
    @property
    def is_small(self) -> bool:
        """Whether a hundred or two may be held, so that they need not be read again."""

    def picture(self) -> Picture:
        """Upright, at full size."""

    def lightness(self, long_side: int) -> Floats:
        """Close to the L* of the picture's preview, and much cheaper for video."""


Kind = TypeVar("Kind", bound=Frame)
"""The kind of frame that a film has: one of a video, a picture file or an array."""
Kind_co = TypeVar("Kind_co", bound=Frame, covariant=True)


class Film(Protocol[Kind_co]):
    @property
    def length(self) -> int:
        """In frames. It may be an estimate."""

    @property
    def first(self) -> Picture:
        """All frames have its size and space, and it bears the film's name."""

    def frames(self, start: int) -> Iterator[Kind_co]:
        """From the frame with this index on. Each call reads on its own."""

    def samples(self, count: int) -> Iterator[Kind_co]:
        """Up to this many frames from all over it."""
