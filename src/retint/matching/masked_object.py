"""The map that gives one masked object the colour of another, with its own shading, and leaves other colours alone."""

from dataclasses import dataclass

import cv2
import numpy as np

from retint.color.baking import LabMap, TableMap, bake
from retint.color.space import RgbSpace
from retint.colormap.gaussian_classes import Classes, moments
from retint.colormap.pairs import LabImage, draw
from retint.core.arrays import Floats
from retint.vision.components import k_means
from retint.vision.filters import blur

f32 = np.float32

_SAMPLES = 4000
_TABLE_SIZE = 65
"""The edge between the object's colours and the others' needs fine steps."""
_OBJECT_CLASSES, _OTHER_CLASSES = 8, 24
_LEAST_SPREAD = 3
_SHADING_SPREAD = 0.2
"""The object may also be lit this much more or less than its marked part, as a share of L* + 16."""
_UNSEEN_DENSITY = 2e-7
"""A tenth of that of colours spread evenly over sRGB. It decides for colours that the picture lacks."""
_LOG_ODDS = (-3, -0.5)
"""Between these log odds of being the object's, a colour goes from no change to the whole change."""
_NEUTRAL_CHROMAS = (6, 20)
"""Below these an object is taken for grey, and above them for coloured."""
_MOST_SHARE = 1.2
_SHADING_PERCENTILES = (5, 95)
_HEADROOM = 0.8
"""The object's shading may use this share of the way to black or to white."""
_LEAST_CHANGE = 0.5
"""A pixel is part of the object if the map changes it by this share of the marked pixels' usual change."""
_THINNEST, _MARGIN = 3, 7
"""In pixels: a thinner link does not join two things, and the object's region is widened by this much in all."""


@dataclass(frozen=True, eq=False)
class _Mixture:
    """A mixture of Gaussians in L*a*b*."""

    classes: Classes

    @classmethod
    def fit(cls, lab: Floats, count: int, shading: float, rng: np.random.Generator) -> "_Mixture":
        means, labels = k_means(lab, count, rng)
        covariances = np.array([moments(lab, labels == k)[1] for k in range(len(means))])
        rays = shading * (means + np.array([16, 0, 0]))
        covariances += _LEAST_SPREAD**2 * np.eye(3) + rays[:, :, None] * rays[:, None]
        offsets = np.linalg.slogdet(2 * np.pi * covariances)[1] / 2 - np.log(np.bincount(labels) / len(lab))
        return cls(Classes(means.astype(np.float64), np.linalg.inv(covariances), offsets))

    def density(self, lab: Floats) -> Floats:
        return np.asarray(np.exp(-np.minimum(self.classes.costs(lab), 60)).sum(1))


def map_masked_object(
    sources: list[LabImage], references: list[LabImage], space: RgbSpace, rng: np.random.Generator
) -> TableMap:
    ours, theirs = (np.vstack([each.sample(_SAMPLES, rng) for each in images]) for images in (sources, references))
    unmarked = [(each.lab, (1 - 2 * each.weight / each.weight.max()).clip(0)) for each in sources]
    others = [lab.reshape(-1, 3)[draw(weight, _SAMPLES, rng)] for lab, weight in unmarked if weight.any()]
    inside = _Mixture.fit(ours, _OBJECT_CLASSES, _SHADING_SPREAD, rng)
    outside = _Mixture.fit(np.vstack(others), _OTHER_CLASSES, 0, rng) if others else None
    before, after = np.median(ours, 0), np.median(theirs, 0)
    curve = _tone_curve(ours[:, 0], float(after[0]))

    def mapped(lab: Floats) -> Floats:
        odds = inside.density(lab) / (_UNSEEN_DENSITY + (outside.density(lab) if outside else 0))
        shifts = np.column_stack([np.interp(lab[:, 0], *curve) - lab[:, 0], _tint_shifts(lab, before, after)])
        return np.asarray(lab + shifts * np.interp(np.log(odds), _LOG_ODDS, (0, 1))[:, None], f32)

    return TableMap(bake(mapped, space, _TABLE_SIZE), space)


def object_region(source: LabImage, mapping: LabMap) -> Floats:
    """(h, w) in 0..1: the marked area, and all that joins it and has its colours."""
    colors, marked = source.lab.reshape(-1, 3), source.weight > source.weight.max() / 2
    change = np.linalg.norm(mapping(colors) - colors, axis=1).reshape(marked.shape)
    changed = (change >= _LEAST_CHANGE * np.median(change[marked])).astype(np.uint8)
    labels = cv2.connectedComponents(cv2.morphologyEx(changed, cv2.MORPH_OPEN, np.ones((_THINNEST,) * 2)) | marked)[1]
    region = np.isin(labels, np.unique(labels[marked])).astype(f32)
    return blur(cv2.dilate(region, np.ones((_MARGIN,) * 2)), 1).clip(0, 1)


def _tone_curve(lightness: Floats, wanted: float) -> tuple[Floats, Floats]:
    """Moves the median to `wanted` with a slope of 1 over the object's shading, or less near black and white."""
    middle = float(np.median(lightness).clip(1, 99))
    low, high = np.percentile(lightness, _SHADING_PERCENTILES)
    down, up = np.clip(middle - low, 0.5, _HEADROOM * middle), np.clip(high - middle, 0.5, _HEADROOM * (100 - middle))
    return (
        np.array([0, middle - down, middle, middle + up, 100]),
        np.array(
            [0, wanted - min(down, _HEADROOM * wanted), wanted, wanted + min(up, _HEADROOM * (100 - wanted)), 100]
        ),
    )


def _tint_shifts(lab: Floats, before: Floats, after: Floats) -> Floats:
    """Each colour trades as much of the old a*b* as it has for the new. So shadows, glints and white print stay so."""
    chroma = np.hypot(before[1], before[2])
    by_tint = lab[:, 1:] @ before[1:] / max(chroma, 1) ** 2
    by_shading = np.minimum((lab[:, 0] + 1) / (before[0] + 1), 1)
    colored = np.interp(chroma, _NEUTRAL_CHROMAS, (0, 1))
    shares = (colored * by_tint + (1 - colored) * by_shading).clip(0, None)[:, None]
    return np.asarray(np.minimum(shares, _MOST_SHARE) * after[1:] - shares * before[1:])
