"""A colour photo to learn from, kept as a small compressed copy."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import cv2
import numpy as np

from retint.color.space import SRGB, lab_to_bytes
from retint.core.arrays import Array, Floats
from retint.core.cache import digest
from retint.core.errors import FileError
from retint.io.embedded import encode
from retint.vision.filters import resize, scaled_shape
from retint.vision.mounts import bounds_of, find_photograph

SIDE = 448
_MASK_SHAPE = (64, 64)
_SIGNATURE_QUANTILES = np.linspace(0.1, 0.9, 5)
SIGNATURE_LENGTH = 3 * len(_SIGNATURE_QUANTILES)


@dataclass(frozen=True, eq=False)
class Reference:
    name: str
    jpeg: Array
    """uint8: an sRGB JPEG of at most SIDE pixels a side. All learning starts from it, so a refit is exact."""
    mask: Array
    """uint8 (512,): 64 × 64 bits over the picture, set where it is opaque."""

    @classmethod
    def from_lab(cls, name: str, lab: Floats, alpha: Floats | None) -> Self:
        opacity = np.ones(_MASK_SHAPE, np.float32) if alpha is None else resize(alpha, _MASK_SHAPE)
        jpeg = np.frombuffer(encode(lab_to_bytes(lab), "jpeg"), np.uint8)
        return cls(name, jpeg, np.packbits(opacity >= 0.95 * opacity.max()))

    @cached_property
    def key(self) -> str:
        return digest(self.jpeg, self.mask)

    def rgb(self) -> Array:
        pixels = cv2.imdecode(self.jpeg, cv2.IMREAD_COLOR) if len(self.jpeg) else None
        if pixels is None or max(pixels.shape) > SIDE:
            raise FileError(f"{self.name}: the model's copy of this reference is damaged. Train it again.")
        return pixels[..., ::-1]

    def signature(self) -> Floats:
        return signature_of(SRGB.rgb_to_lab(resize(self.rgb(), (96, 96))))

    def decode(self, long_side: int | None = None) -> tuple[Floats, Floats]:
        """Without any mount: (h, w, 3) CIELAB, and (h, w) weights that are 0 where it was transparent."""
        lab = SRGB.rgb_to_lab(self.rgb())
        opaque = resize(np.unpackbits(self.mask).reshape(_MASK_SHAPE).astype(np.float32), lab.shape)
        inside = find_photograph(lab[..., 0].copy())
        weights, box = opaque * inside, bounds_of(inside)
        lab, weights = lab[box], weights[box] + np.float32(1e-6)
        shape = scaled_shape(lab.shape, long_side or max(lab.shape[:2]))
        return resize(lab, shape), resize(weights, shape)


def signature_of(lab: Floats) -> Floats:
    """A few quantiles of L*, a* and b*. They recognise a photo at any size or quality, and show nothing of it."""
    return np.quantile(resize(lab, (24, 24)).reshape(-1, 3), _SIGNATURE_QUANTILES, 0).astype(np.float32).ravel()


def usable_pixels(weights: Floats) -> Array:
    return np.flatnonzero(weights >= 0.9 * weights.max())
