"""Finding the photograph inside a scan that also shows its mount, border or caption."""

import cv2
import numpy as np

from retint.core.arrays import Array, Floats
from retint.vision.filters import blur
from retint.vision.regions import shrunk

_TOLERANCE = 5.0
"""In L*: how far a mount's own tone varies."""
_CLOSE_TOLERANCE = 1.5
"""Finds a photograph that has nearly the tone of an even mount."""
_LAYERS = 3
"""A scanner's lid, a card and the print's own margin."""
_LEAST_SIDE = 32
"""In pixels. A smaller picture has no room for a margin that could be measured."""
_LEAST_PLAIN_RIM = 0.55
"""This share of the outermost pixels must have one tone."""
_LEAST_PHOTOGRAPH = 0.04
"""A shape with a smaller share of the area is a caption, a stamp or a stain."""
_LEAST_COVERED, _MOST_COVERED, _MOST_OTHERS = 0.2, 0.995, 0.15
"""The shares of the area that the photographs cover together, and all other shapes as a share of theirs."""
_LEAST_SHARP_EDGE = 0.7
"""The share of the photographs' outline that must be a sharp step."""
_LEAST_SOLIDITY, _RECTANGLE_FILL, _ELLIPSE_TOLERANCE = 0.7, 0.965, 0.015
"""Of areas: a shape's share of its convex hull, the hull's share of its box, and its misfit to an ellipse."""


def find_photograph(lightness: Floats) -> Array:
    """A mask that is False on plain margins around a rectangular or oval photograph, and on what they carry."""
    inside = np.ones(lightness.shape, np.uint8)
    if min(lightness.shape) >= _LEAST_SIDE:
        soft = cv2.medianBlur(lightness, 3)
        for layer in range(_LAYERS):
            inner = _inside_margin(soft, inside, inset=3 if layer else 0)
            if inner is None:
                break
            inside = inner
    return inside.astype(bool)


def bounds_of(mask: Array) -> tuple[slice, slice]:
    left, top, width, height = cv2.boundingRect(mask.astype(np.uint8))
    return slice(top, top + height), slice(left, left + width)


def _inside_margin(lightness: Floats, region: Array, inset: int) -> Array | None:
    core = shrunk(region, inset)
    rim = core > shrunk(core, 2)
    if not rim.any():
        return None
    tone = np.median(lightness[rim])
    if np.mean(np.abs(lightness[rim] - tone) < 2 * _TOLERANCE) < _LEAST_PLAIN_RIM:
        return None
    # Cards darken towards their edges, so the margin's tone follows the rim's slowly.
    plain_rim = (rim & (np.abs(lightness - tone) < 2 * _TOLERANCE)).astype(np.float32)
    reach = max(lightness.shape) / 10
    local_tone = tone + blur((lightness - tone) * plain_rim, reach) / (blur(plain_rim, reach) + 1e-4)
    gaps = np.abs(lightness - local_tone)
    close = float(np.clip(2 * np.percentile(gaps[plain_rim > 0], 90), _CLOSE_TOLERANCE, _TOLERANCE))
    found = (_photographs(lightness, gaps, region, core, tolerance) for tolerance in sorted({close, _TOLERANCE}))
    return next((each for each in found if each is not None), None)


def _photographs(lightness: Floats, gaps: Floats, region: Array, core: Array, tolerance: float) -> Array | None:
    """`gaps` are from the margin's tone."""
    content: Array = (core & (gaps > tolerance)).astype(np.uint8)
    content = cv2.morphologyEx(content, cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
    outlines, _ = cv2.findContours(content, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)

    # A stereo card or an album page holds several photographs.
    photographs = np.zeros_like(region)
    others, whole = 0.0, np.count_nonzero(region)
    for outline in outlines:
        area = cv2.contourArea(outline)
        if area > _LEAST_PHOTOGRAPH * whole and _is_cut_to_shape(outline):
            cv2.fillConvexPoly(photographs, cv2.convexHull(outline), 1)
        else:
            others += area
    covered = np.count_nonzero(photographs)
    is_margin = _LEAST_COVERED * whole < covered < _MOST_COVERED * np.count_nonzero(core)
    is_margin &= others < _MOST_OTHERS * covered
    # A clear sky over the sea is plain too, but a margin lies on two opposite sides at least.
    spans = zip(bounds_of(photographs), bounds_of(core), strict=True)
    if not is_margin or not any(outer.start < inner.start and inner.stop < outer.stop for inner, outer in spans):
        return None
    # Sky and road can frame a house too, but they do not end at a sharp step nearly all around.
    edge = (photographs > shrunk(photographs, 1)) & (shrunk(core, 2) > 0)
    steps = cv2.morphologyEx(lightness, cv2.MORPH_GRADIENT, np.ones((5, 5), np.uint8))
    return photographs if edge.any() and np.mean(steps[edge] > tolerance) > _LEAST_SHARP_EDGE else None


def _is_cut_to_shape(outline: Array) -> bool:
    """Whether it is a rectangle or an ellipse, but for bites where the photograph has the margin's tone."""
    hull = cv2.convexHull(outline)
    area, (width, height) = cv2.contourArea(hull), cv2.minAreaRect(hull)[1]
    if cv2.contourArea(outline) < _LEAST_SOLIDITY * area:
        return False
    if area > _RECTANGLE_FILL * width * height:
        return True
    long, short = cv2.fitEllipse(hull if len(hull) >= 5 else outline)[1]
    misfits = np.pi / 4 * long * short / area - 1, area / (width * height) - np.pi / 4
    return all(abs(misfit) < _ELLIPSE_TOLERANCE for misfit in misfits)
