"""Rendering lookup tables at full size, everywhere or under soft masks."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from retint.color.lut import Lut
from retint.core.arrays import Floats, Pixels
from retint.core.kernels import kernel

f32 = np.float32


@dataclass(frozen=True)
class Layer:
    lut: Lut
    mask: Floats | None = None
    """(h, w) in 0..1, of any size, stretched over the whole picture. None means everywhere."""


@dataclass(frozen=True)
class LayerPainter:
    """A Painter for a picture of this size. Each layer acts on the result of the one before."""

    layers: Sequence[Layer]
    height: int
    width: int

    def __call__(self, strip: Pixels, top: int) -> Pixels:
        for layer in self.layers:
            if layer.mask is None:
                strip = layer.lut.apply(strip)
            elif (shares := self._mask_rows(layer.mask, top, len(strip))).any():
                before, strip = _in_color(strip), layer.lut.apply(strip)
                rounding = f32(0 if strip.dtype.kind == "f" else 0.5)
                _fade(before.reshape(-1, 3), shares.reshape(-1), rounding, strip.reshape(-1, 3))
        return _in_color(strip)

    def _mask_rows(self, mask: Floats, top: int, count: int) -> Floats:
        at = ((np.arange(top, top + count) + 0.5) * (len(mask) / self.height) - 0.5).clip(0, len(mask) - 1)
        above, below = mask[np.floor(at).astype(int)], mask[np.ceil(at).astype(int)]
        rows = (above + (below - above) * (at % 1).astype(f32)[:, None]).astype(f32, copy=False)
        return np.asarray(cv2.resize(rows, (self.width, count), interpolation=cv2.INTER_LINEAR))


UNCHANGED = LayerPainter((), 0, 0)


def _in_color(strip: Pixels) -> Pixels:
    return strip if strip.shape[2] == 3 else np.repeat(strip, 3, axis=2)


@kernel
def _fade(before: Pixels, shares: Floats, rounding: np.float32, changed: Pixels) -> None:
    for i in range(len(shares)):
        for channel in range(3):
            old = f32(before[i, channel])
            changed[i, channel] = old + shares[i] * (f32(changed[i, channel]) - old) + rounding
