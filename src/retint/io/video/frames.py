"""One frame of a video, and painting it."""

from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import av
import cv2
import numpy as np

from retint.color.space import SRGB
from retint.core.arrays import Array, Floats
from retint.io.icc import bt2020, built_in
from retint.io.metadata.record import Metadata
from retint.io.orientation import turned
from retint.io.page import Page, Painter
from retint.io.picture import Picture
from retint.io.reading import read_array
from retint.io.strips import strip_rows
from retint.io.video.planes import Layout
from retint.io.video.stream_info import StreamInfo

_TURNED_BACK = {6: 8, 8: 6}
_SMALL_BYTES = 2_000_000


@dataclass(frozen=True)
class PaintedFrame:
    """A result's frame, with its time and duration in the time base."""

    planes: list[Array]
    time: int
    duration: int


@dataclass(frozen=True)
class VideoFrame:
    decoded: av.VideoFrame
    stream_info: StreamInfo
    name: str
    time: int
    duration: int

    @property
    def is_small(self) -> bool:
        return sum(plane.buffer_size for plane in self.decoded.planes) <= _SMALL_BYTES

    def picture(self) -> Picture:
        layout = self._layout
        rgb = turned(layout.to_rgb(self._planes(), layout.dtype), self.stream_info.orientation)
        raster = replace(read_array(rgb), metadata=Metadata(profile=_profile(self.stream_info.primaries)))
        return Picture(self.name, None, (Page(raster),))

    def lightness(self, long_side: int) -> Floats:
        luma = self._planes()[0]  # of RGB, green stands in
        while max(luma.shape) >= 2 * long_side and min(luma.shape) > 1:  # halving is far quicker than the rest
            luma = cv2.resize(luma, None, None, 0.5, 0.5, cv2.INTER_AREA)
        scale = min(1, long_side / max(self.stream_info.width, self.stream_info.height))
        size = max(1, round(self.stream_info.width * scale)), max(1, round(self.stream_info.height * scale))
        small = turned(cv2.resize(luma, size, interpolation=cv2.INTER_AREA), self.stream_info.orientation)
        return _lightnesses(self.stream_info.layout).take(small, mode="clip")

    def painted(self, paint: Painter, target: Layout) -> PaintedFrame:
        layout, orientation, planes = self._layout, self.stream_info.orientation, self._planes()
        target = replace(target, interlaced=layout.interlaced)
        dtype = np.promote_types(layout.dtype, target.dtype)
        rgb = layout.to_rgb(planes, dtype, target)
        upright, rows = turned(rgb, orientation), strip_rows(self.stream_info.width)
        strips = [paint(np.ascontiguousarray(upright[top : top + rows]), top) for top in range(0, len(upright), rows)]
        stored = turned(np.concatenate(strips), _TURNED_BACK.get(orientation, orientation))
        result = target.from_rgb(np.ascontiguousarray(stored), layout)
        if layout.family == "yuv" and not layout.full_range and layout.luma_range == target.luma_range:
            _restore_excess(planes[0], result[0], target)
        if target.alpha:
            result.append(target.alpha_from(planes[3], layout))
        return PaintedFrame(result, self.time, self.duration)

    @property
    def _layout(self) -> Layout:
        """Broadcasts change between progressive and interlaced frames."""
        layout = self.stream_info.layout
        return replace(layout, interlaced=True) if self.decoded.interlaced_frame else layout

    def _planes(self) -> list[Array]:
        return planes_of(self.decoded, self.stream_info.layout.dtype)


def _restore_excess(before: Array, after: Array, layout: Layout) -> None:
    """RGB has no room for the luma that tapes and cameras keep above white and below black."""
    black, white = layout.luma_range
    if before.min() < black or before.max() > white:
        beyond = np.flatnonzero((before < black) | (before > white))
        luma = before.flat[beyond].astype(np.int32)
        after.flat[beyond] = (after.flat[beyond] + luma - luma.clip(black, white)).clip(0, 2**layout.bits - 1)


def planes_of(frame: av.VideoFrame, dtype: np.dtype[Any]) -> list[Array]:
    """Views of the frame's own memory."""
    return [
        np.frombuffer(plane, dtype).reshape(plane.height, -1)[:, : plane.width]  # type: ignore[call-overload]
        for plane in frame.planes
    ]


@cache
def _lightnesses(layout: Layout) -> Floats:
    greys = np.interp(np.arange(2**layout.bits), layout.luma_range, (0, 1))
    return SRGB.rgb_to_lab(greys[:, None])[:, 0].copy()


@cache
def _profile(primaries: int) -> bytes:
    """BT.709 and the near-identical primaries of standard definition are taken for sRGB, as players do."""
    if primaries == 9:  # ITU-R BT.2020
        return bt2020()
    return built_in("p3") if primaries in (11, 12) else b""
