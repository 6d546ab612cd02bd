"""Between the hints that the page records and the transparent layer that the colorizer takes."""

import secrets
from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from retint import FileError, Picture
from retint.color.space import lab_to_bytes
from retint.colorization.hints import read_layer
from retint.core.arrays import Array, Pixels
from retint.studio.edits import Patch, Place, Stroke
from retint.studio.workspace import Upload

_LONG_SIDE, _LEAST_SHORT_SIDE = 512, 64
"""Rounding must not change the shape of a long, thin picture, so its layer is larger."""
_LEAST_STROKE_PIXELS = 2

_COLOR_STEP = 24
"""Touching pixels within one such step of 8-bit sRGB are one hint."""
_SLIVER_PIXELS, _SLIVER_SHARE = 30, 0.05
"""A colour with less than both of a painted area is only the blend where two strokes meet."""
_MOST_PATCHES = 400


def draw_layer(hints: Sequence[Stroke | Patch], photo: Upload) -> Pixels:
    """uint8 RGBA, in the photo's shape."""
    size = _layer_size(photo)
    layer = np.zeros((size[1], size[0], 4), np.uint8)

    def in_pixels(places: list[Place]) -> Array:
        return np.asarray(np.minimum(np.array(places) * size, size - 1), np.int32)

    for hint in hints:
        color = (*bytes.fromhex(hint.color[1:]), 255)
        if isinstance(hint, Patch):
            cv2.fillPoly(layer, [in_pixels(outline) for outline in hint.outlines], color)
        else:
            width = max(_LEAST_STROKE_PIXELS, round(hint.size * size.max()))
            cv2.polylines(layer, [in_pixels([hint.points[0], *hint.points])], False, color, width)
    return layer


def trace_layer(layer: Picture, photo: Upload) -> list[Patch]:
    """Each painted area of one colour as a hint, which can be erased and remembered like any other."""
    preview, painted = read_layer(layer, int(_layer_size(photo).max()), str(photo.path), photo.width, photo.height)
    colors, patches = lab_to_bytes(preview.lab), []
    for region in _regions_of_one_color(colors, painted):
        color = "#" + bytes(np.median(colors[region], axis=0).astype(np.uint8)).hex()
        patches.append(Patch(id=secrets.token_hex(8), color=color, outlines=outlines_of(region)))
        if len(patches) > _MOST_PATCHES:
            raise FileError(f"{layer.name}: has over {_MOST_PATCHES} areas of colour. Save only the strokes.")
    if not patches:
        raise FileError(f"{layer.name}: no strokes were found on it. Paint some, on a clear ground.")
    return patches


def outlines_of(region: Array) -> list[list[Place]]:
    """The borders of a boolean mask and of its holes, through the centres of their pixels."""
    contours, _ = cv2.findContours(region.astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    return [((contour[:, 0] + 0.5) / region.shape[::-1]).round(5).tolist() for contour in contours]


def _regions_of_one_color(colors: Pixels, painted: Array) -> Iterator[Array]:
    _, strokes, stroke_stats, _ = cv2.connectedComponentsWithStats(painted.astype(np.uint8))
    least_area = np.minimum(_SLIVER_SHARE * stroke_stats[:, cv2.CC_STAT_AREA], _SLIVER_PIXELS)[strokes]
    bins = (colors // _COLOR_STEP) @ np.array([1 << 16, 1 << 8, 1])
    for color_bin in np.unique(bins[painted]):
        alike = painted & (bins == color_bin)
        _, labels, stats, _ = cv2.connectedComponentsWithStats(alike.astype(np.uint8))
        for label in np.unique(labels[alike & (stats[labels, cv2.CC_STAT_AREA] >= least_area)]):
            yield labels == label


def _layer_size(photo: Upload) -> Array:
    size = np.array([photo.width, photo.height])
    return np.asarray((size * min(1, max(_LONG_SIDE / size.max(), _LEAST_SHORT_SIDE / size.min()))).round(), int)
