"""Everything about a video's pictures that a result keeps."""

from dataclasses import dataclass
from fractions import Fraction

from retint.io.video.planes import BT709, Layout

PROGRESSIVE = 1
TOP_FIELD_FIRST, BOTTOM_FIELD_FIRST = (2, 4), (3, 5)
"""FFmpeg's field orders, by the field that it shows first."""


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
    field_order: int = PROGRESSIVE
    display_matrix: tuple[int, ...] | None = None

    @property
    def orientation(self) -> int:
        """The EXIF orientation nearest to the display matrix."""
        a, b, _, c, d = (self.display_matrix or (1, 0, 0, 0, 1))[:5]
        if abs(a) >= abs(b):
            return {(True, True): 1, (False, True): 2, (False, False): 3, (True, False): 4}[a > 0, d > 0]
        return {(True, True): 5, (True, False): 6, (False, False): 7, (False, True): 8}[b > 0, c > 0]
