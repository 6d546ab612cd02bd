"""Everything about a video's pictures that a result keeps."""

from dataclasses import dataclass
from enum import IntEnum
from fractions import Fraction
from typing import NamedTuple

from retint.io.video.planes import BT709, Layout


class FieldOrder(IntEnum):
    """FFmpeg's. It shows the top field first in TT and TB, and the bottom one in BB and BT."""

    PROGRESSIVE = 1
    TT = 2
    BB = 3
    TB = 4
    BT = 5

    @property
    def is_top_first(self) -> bool:
        return self in (FieldOrder.TT, FieldOrder.TB)


class Aperture(NamedTuple):
    """The clean aperture: how many pixels a player hides on each side."""

    left: Fraction
    top: Fraction
    right: Fraction
    bottom: Fraction

    def within(self, width: int, height: int) -> "Aperture | None":
        """None if it hides nothing, or makes no sense for a picture of this size."""
        fits = min(self) >= 0 and self.left + self.right < width and self.top + self.bottom < height
        return self if fits and any(self) else None


@dataclass(frozen=True, kw_only=True)
class StreamInfo:
    width: int
    height: int
    """As stored, before any rotation."""
    layout: Layout
    rate: Fraction
    time_base: Fraction
    codec: str
    """FFmpeg's name."""
    lossless: bool
    tag: str = ""
    """The codec's four letters, which tell the kinds of ProRes apart."""
    primaries: int = BT709
    transfer: int = BT709
    pixel_aspect: Fraction | None = None
    field_order: FieldOrder = FieldOrder.PROGRESSIVE
    aperture: Aperture | None = None
    display_matrix: tuple[int, ...] | None = None

    @property
    def orientation(self) -> int:
        """The EXIF orientation nearest to the display matrix."""
        a, b, _, c, d = (self.display_matrix or (1, 0, 0, 0, 1))[:5]
        if abs(a) >= abs(b):
            return {(True, True): 1, (False, True): 2, (False, False): 3, (True, False): 4}[a > 0, d > 0]
        return {(True, True): 5, (True, False): 6, (False, False): 7, (False, True): 8}[b > 0, c > 0]
