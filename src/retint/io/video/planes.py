"""Between RGB and the planes in which video is stored (ITU-T H.273)."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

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
SITINGS = {
    "unspecified": (0.5, 0),
    "left": (0.5, 0),
    "center": (0.5, 0.5),
    "topleft": (0, 0),
    "top": (0, 0.5),
    "bottomleft": (1, 0),
    "bottom": (1, 0.5),
}
"""Where that sample lies, from the first of its rows and columns (0) to the last (1), by FFmpeg's name."""
_FEWEST_INTERLACED_ROWS = 4


class _Axis(NamedTuple):
    """How chroma is sampled down or across a picture."""

    step: int
    siting: float
    is_kept: bool
    """The same samples come in and go out. They are then repeated and averaged, which does not blur them."""

    @property
    def shift(self) -> float:
        """In pixels, from the middle of those that share a sample to where it lies."""
        return 0 if self.is_kept else (self.siting - 0.5) * (self.step - 1)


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
    siting: str = "unspecified"
    interlaced: bool = False
    """Even and odd rows show different moments, so they share no chroma."""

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

    def to_rgb(self, planes: Sequence[Array], dtype: np.dtype[Any], target: "Layout | None" = None) -> Pixels:
        """(h, w, 3), or (h, w, 1) for grey. `target` is the layout that `from_rgb` will then give it, if any."""
        white, (height, width) = np.iinfo(dtype).max, planes[0].shape
        if self.family == "gray":
            levels = np.interp(np.arange(2**self.bits), self.luma_range, (0, white))
            return (levels + 0.5).astype(dtype).take(planes[0], mode="clip")[..., None]
        chroma = [self._upsampled(plane, height, width, target) for plane in planes[1:3]]
        stored = cv2.merge([planes[0], *chroma]).astype(dtype, copy=False)
        return cv2.transform(stored, np.linalg.inv(self._from_rgb)[:3] * white)

    def from_rgb(self, rgb: Pixels, source: "Layout | None" = None) -> list[Array]:
        if rgb.itemsize < self.dtype.itemsize:
            rgb = rgb * np.uint16(257)
        stored = cv2.transform(rgb, self._from_rgb[:3] / [*[full_scale(rgb)] * 3, 1])
        if self.full_range and 8 * rgb.itemsize > self.bits:  # pure blue rounds up to one more than fits
            np.minimum(stored, 2**self.bits - 1, out=stored)
        luma, *chroma = cv2.split(stored.astype(self.dtype, copy=False))
        return [luma, *(self._subsampled(plane, source) for plane in chroma)]

    def alpha_from(self, plane: Array, other: "Layout") -> Array:
        scale = np.float32((2**self.bits - 1) / (2**other.bits - 1))
        return np.asarray(plane * scale + np.float32(0.5), self.dtype)

    def _upsampled(self, plane: Array, height: int, width: int, target: "Layout | None") -> Array:
        fields = self._fields(height, target)
        if len(fields) == 1:
            return _upsample(plane, height, width, *fields[0])
        whole = np.empty((height, width), plane.dtype)
        for row, axes in enumerate(fields):
            whole[row::2] = _upsample(plane[row::2], len(whole[row::2]), width, *axes)
        return whole

    def _subsampled(self, plane: Array, source: "Layout | None") -> Array:
        fields = self._fields(len(plane), source)
        if len(fields) == 1:
            return _subsample(plane, *fields[0])
        halves = [_subsample(plane[row::2], *axes) for row, axes in enumerate(fields)]
        whole = np.empty((-(-len(plane) // 2), halves[0].shape[1]), plane.dtype)
        for row, half in enumerate(halves):
            whole[row::2] = half[: len(whole[row::2])]
        return whole

    def _fields(self, height: int, other: "Layout | None") -> list[tuple[_Axis, _Axis]]:
        """The axes of the top and of the bottom field, or of the whole frame if it is sampled as one."""
        down, across = (
            _Axis(step, siting, step == 1 or (other is not None and other._grid[axis] == (step, siting)))
            for axis, (step, siting) in enumerate(self._grid)
        )
        if not (self.interlaced and down.step == 2 and height >= _FEWEST_INTERLACED_ROWS):
            return [(down, across)]
        return [(down._replace(siting=(row + down.siting) / 2), across) for row in (0, 1)]

    @property
    def _grid(self) -> list[tuple[int, float]]:
        return list(zip(SUBSAMPLINGS[self.subsampling], SITINGS[self.siting], strict=True))


def _upsample(plane: Array, height: int, width: int, down: _Axis, across: _Axis) -> Array:
    rows, columns = (axis.step if axis.is_kept else 1 for axis in (down, across))
    plane = cv2.resize(plane, None, None, columns, rows, cv2.INTER_NEAREST)
    if down.is_kept and across.is_kept and len(plane) >= height:
        return plane[:height, :width]
    y, x = ((1, 0) if axis.is_kept else (1 / axis.step, axis.siting * (1 / axis.step - 1)) for axis in (down, across))
    return _resampled(plane, height, width, y, x)


def _subsample(plane: Array, down: _Axis, across: _Axis) -> Array:
    dtype, (height, width) = plane.dtype, plane.shape
    if height % down.step or width % across.step:
        plane = np.pad(plane, ((0, -height % down.step), (0, -width % across.step)), "edge")
    if down.shift or across.shift:
        plane = _resampled(plane.astype(np.float32), len(plane), plane.shape[1], (1, down.shift), (1, across.shift))
    small = cv2.resize(plane, None, None, 1 / across.step, 1 / down.step, cv2.INTER_AREA)
    return small if small.dtype == dtype else np.rint(small).astype(dtype)


def _resampled(plane: Array, height: int, width: int, y: tuple[float, float], x: tuple[float, float]) -> Array:
    """Bilinear. Each axis has the scale and the offset from a place in the result to that in the plane."""
    matrix, flags = np.array([[x[0], 0, x[1]], [0, *y]], float), cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(plane, matrix, (width, height), flags=flags, borderMode=cv2.BORDER_REPLICATE)
