"""Pictures at the working size, and the pairs of colours that a map is fitted to."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from retint.core.arrays import Array, Floats
from retint.core.errors import FitError
from retint.io.picture import Picture
from retint.operations.masks import read_mask
from retint.vision.filters import blur, resize
from retint.vision.registration import Registration

f32 = np.float32

SIDE = 768
"""The long side of the small copy from which a map is learnt."""
_LEAST_SOFTNESS = 0.8
"""The blur, in pixels, that hides what a registration leaves misaligned."""
_LEAST_AGREEMENT = 0.3
_RARITY_POWER, _RARITY_CELL = 0.3, 6
"""A colour is drawn in inverse proportion to this power of the count in its cell of L*a*b*."""
_BLUR_BAND, _MOST_EXTRA_BLUR = (1.2, 3), 4
_LEAST_MASK = 0.05


@dataclass(frozen=True, eq=False)
class LabImage:
    """A small copy of a picture."""

    lab: Floats
    """(h, w, 3)"""
    weight: Floats
    """(h, w) in 0..1: how much to learn from each pixel; 0 where it is transparent or masked."""
    masked: bool = False
    """The user chose the pixels."""

    @cached_property
    def lightness(self) -> Floats:
        return np.ascontiguousarray(self.lab[..., 0])

    def sample(self, count: int, rng: np.random.Generator) -> Floats:
        return self.lab.reshape(-1, 3)[draw(self.weight, count, rng)]


def lab_image_of(picture: Picture, mask: Picture | None = None) -> LabImage:
    preview = picture.preview(SIDE)
    lab, weight = preview.lab, np.ones(preview.lab.shape[:2], np.float32)
    if preview.alpha is not None:
        weight = preview.alpha**2
        visible = weight > 0
        if not visible.any():
            raise FitError(f"{picture.name}: every pixel is transparent or not a number. Use another picture.")
        lab = np.where(visible[..., None], lab, lab[visible].mean(0))  # so that hidden pixels give no features
    if mask is not None:
        weight = weight * resize(read_mask(mask, picture, SIDE), weight.shape)
        if not weight.max() > _LEAST_MASK:
            raise FitError(f"{mask.name}: the mask chooses nothing of {picture.name}. Paint the wanted area white.")
    return LabImage(lab, weight, mask is not None)


@dataclass(frozen=True, eq=False)
class Pairs:
    """Colours (n, 3), and what each should become."""

    before: Floats
    after: Floats
    weights: Floats

    def __len__(self) -> int:
        return len(self.weights)

    def __getitem__(self, chosen: Array | slice) -> "Pairs":
        return Pairs(self.before[chosen], self.after[chosen], self.weights[chosen])

    @classmethod
    def joined(cls, parts: Sequence["Pairs"]) -> "Pairs":
        columns = zip(*((part.before, part.after, part.weights) for part in parts), strict=True)
        return cls(*(np.concatenate(column) for column in columns))


@dataclass(frozen=True, eq=False)
class Overlay:
    """Two pictures in one frame, and how far to trust each spot."""

    before: Floats
    after: Floats
    weight: Floats

    def pairs_at(self, pixels: Array) -> Pairs:
        return Pairs(self.before.reshape(-1, 3)[pixels], self.after.reshape(-1, 3)[pixels], np.ones(len(pixels), f32))

    def even_pixels(self, count: int, rng: np.random.Generator) -> Array:
        return draw(self.weight, count, rng)

    def varied_pixels(self, count: int, rng: np.random.Generator) -> Array:
        """Rare colours are drawn more often: a little of a large plain area says as much as all of it."""
        pixels = draw(self.weight, 4 * count, rng)
        cells = (self.before.reshape(-1, 3)[pixels] // _RARITY_CELL).astype(np.intp) % 32 @ (1, 32, 1024)
        return np.asarray(pixels[draw(np.bincount(cells)[cells] ** -_RARITY_POWER, count, rng)])


def draw(weight: Floats, count: int, rng: np.random.Generator) -> Array:
    """The flat indices of `count` pixels, evenly spread in proportion to their weights."""
    running = weight.cumsum(dtype=np.float64)
    marks = (np.arange(count) + rng.uniform(0.001, 0.999, count)) * (running[-1] / count)
    return np.asarray(np.searchsorted(running, marks))


def overlay(source: LabImage, reference: LabImage, registration: Registration) -> Overlay:
    """The reference, pulled into the source's frame."""
    weight = source.weight * registration.pull(reference.weight) * (registration.agreement > _LEAST_AGREEMENT)
    return Overlay(source.lab, registration.pull(reference.lab), weight)


def softened(plain: Overlay, registration: Registration, softness: float = _LEAST_SOFTNESS) -> Overlay:
    """Both pictures made equally soft, with little trust in edges, where a misfit gives a wrong colour."""
    softness *= max(1, 1 / registration.zoom)
    weight = plain.weight * registration.agreement**2
    extra = _extra_blur(plain.before[..., 0].copy(), plain.after[..., 0].copy(), weight)
    before = blur(plain.before, np.sqrt(softness**2 + max(extra, 0)))
    after = blur(plain.after, np.sqrt(softness**2 + max(-extra, 0)))
    weight = cv2.erode(weight, np.ones((2 * round(2 * softness) + 1,) * 2, np.uint8))
    ripple = plain.before - before
    weight = weight / (1 + blur(np.einsum("ijk,ijk->ij", ripple, ripple), 1.5 * softness))
    return Overlay(before, after, weight) if weight.any() else plain


def _extra_blur(one: Floats, other: Floats, weight: Floats) -> float:
    """The variance of the Gaussian blur that makes `one` as soft as `other`; negative if it is the softer.

    Blurring by a variance v adds v/2 times the Laplacian, so v is a coefficient of a regression.
    """
    ours, theirs = (blur(plane, _BLUR_BAND[0]) - blur(plane, _BLUR_BAND[1]) for plane in (one, other))
    ours, theirs = (band / np.sqrt(np.vdot(band * weight, band) + f32(1e-6)) for band in (ours, theirs))
    both = ours + theirs
    design = np.stack([both, cv2.Laplacian(both, -1) / 4]).reshape(2, -1)
    weighted = design * weight.reshape(-1)
    variance = np.linalg.lstsq(weighted @ design.T, weighted @ (theirs - ours).reshape(-1))[0][1]
    return float(variance.clip(-_MOST_EXTRA_BLUR, _MOST_EXTRA_BLUR))
