"""Between RGB and the planes in which video is stored (ITU-T H.273)."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import cv2
import numpy as np

from retint.core.arrays import Array, Floats, Pixels, full_scale
from retint.io.raster import dtype_for

BT709, UNSPECIFIED, BT601 = 1, 2, 6
LUMA_WEIGHTS = {
    BT709: (0.2126, 0.0722),
    4: (0.30, 0.11),
    5: (0.299, 0.114),
    BT601: (0.299, 0.114),
    7: (0.212, 0.087),
    9: (0.2627, 0.0593),
}
"""Of red and blue, for each matrix's code."""
SUBSAMPLINGS = {"420": (2, 2), "422": (1, 2), "444": (1, 1), "411": (1, 4), "410": (4, 4), "440": (2, 1)}
"""The rows and columns that share a chroma sample."""


def usual_matrix(width: int, height: int) -> int:
    """What players assume where a file names none."""
    return BT709 if width >= 1280 or height > 576 else BT601


@dataclass(frozen=True)
class Layout:
    family: Literal["yuv", "gbr", "gray"]
    bits: int
    subsampling: str = "444"
    alpha: bool = False
    matrix: int = 0
    full_range: bool = True

    @property
    def name(self) -> str:
        """FFmpeg's name for these planes."""
        shape = {"yuv": f"{self.subsampling}p", "gbr": "p", "gray": ""}[self.family]
        return f"{self.family}{'a' * self.alpha}{shape}{f'{self.bits}le' * (self.bits > 8)}"

    @property
    def dtype(self) -> np.dtype[Any]:
        return dtype_for(self.bits)

    @property
    def luma_range(self) -> tuple[int, int]:
        return (0, 2**self.bits - 1) if self.full_range else (16 << self.bits - 8, 235 << self.bits - 8)

    @cached_property
    def _from_rgb(self) -> Floats:
        """(4, 4): red, green and blue in 0..1, and a 1, to the stored numbers."""
        black, white = self.luma_range
        rows, offsets = np.eye(3)[[1, 2, 0]] * (white - black), [black] * 3
        if self.family == "yuv":
            red, blue = LUMA_WEIGHTS[self.matrix]
            luma, swing = np.array([red, 1 - red - blue, blue]), white if self.full_range else 14 * black
            differences = (np.eye(3)[[2, 0]] - luma) / [[2 - 2 * blue], [2 - 2 * red]]
            rows = np.vstack([luma * (white - black), differences * swing])
            offsets[1:] = [2 ** (self.bits - 1)] * 2
        return np.vstack([np.column_stack([rows, offsets]), [0, 0, 0, 1]])

    def to_rgb(self, planes: Sequence[Array], dtype: np.dtype[Any], *, goes_back: bool = False) -> Pixels:
        """(h, w, 3), or (h, w, 1) for grey. If it `goes_back` to the same subsampling, chroma is repeated and
        not interpolated, so that the round trip does not blur it.
        """
        white, (height, width) = np.iinfo(dtype).max, planes[0].shape
        if self.family == "gray":
            levels = np.interp(np.arange(2**self.bits), self.luma_range, (0, white))
            return (levels + 0.5).astype(dtype).take(planes[0], mode="clip")[..., None]
        how = cv2.INTER_NEAREST if goes_back else cv2.INTER_LINEAR
        down, across = SUBSAMPLINGS[self.subsampling]
        chroma = [cv2.resize(plane, None, None, across, down, how)[:height, :width] for plane in planes[1:3]]
        stored = cv2.merge([planes[0], *chroma]).astype(dtype, copy=False)
        return cv2.transform(stored, np.linalg.inv(self._from_rgb)[:3] * white)

    def from_rgb(self, rgb: Pixels) -> list[Array]:
        if rgb.itemsize < self.dtype.itemsize:
            rgb = rgb * np.uint16(257)
        stored = cv2.transform(rgb, self._from_rgb[:3] / [*[full_scale(rgb)] * 3, 1])
        if self.full_range and 8 * rgb.itemsize > self.bits:  # pure blue rounds up to one more than fits
            np.minimum(stored, 2**self.bits - 1, out=stored)
        luma, *chroma = cv2.split(stored.astype(self.dtype, copy=False))
        return [luma, *map(self._subsampled, chroma)]

    def alpha_from(self, plane: Array, other: "Layout") -> Array:
        scale = np.float32((2**self.bits - 1) / (2**other.bits - 1))
        return np.asarray(plane * scale + np.float32(0.5), self.dtype)

    def _subsampled(self, plane: Array) -> Array:
        (down, across), (height, width) = SUBSAMPLINGS[self.subsampling], plane.shape
        if height % down or width % across:
            plane = np.pad(plane, ((0, -height % down), (0, -width % across)), "edge")
        return cv2.resize(plane, None, None, 1 / across, 1 / down, cv2.INTER_AREA)
