"""Finding the hinted objects of a shot again in each of its key frames.

A hinted spot goes to the pixel that looks most like it near its tracked place, if that pixel's own best match in the
hinted frame lies on the hinted object. So a hint outlasts an occlusion, and is left out while its object is absent.
"""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from retint.colorization.colorizer import ColorizeOperation
from retint.colorization.estimate import Estimate
from retint.colorization.hint_propagation import HintSamples, report_hints_on_mount
from retint.colorization.local import LocalMethod
from retint.colorization.paper import PaperMethod
from retint.colorization.patches import patch_features
from retint.core.arrays import Array, Floats
from retint.core.blas import serial_blas
from retint.video.hint_tracking import MOST_SPOTS, HintedShot, Track
from retint.vision.backbone import load_backbone
from retint.vision.bilateral_grid import BilateralGrid
from retint.vision.components import nearest, squared_distances, unit_length
from retint.vision.filters import shape_of_area
from retint.vision.mounts import bounds_of
from retint.vision.planes import stretched
from retint.vision.prior import TOKENS
from retint.vision.selection import select

f32 = np.float32
_NEARNESS = 0.4
"""The picture's side between a pixel and a spot's tracked place counts as this much less similarity."""
_CANDIDATES = 16
"""So many of a spot's best matches are checked, in case the very best lies just off its object."""
_FEATURE_SHARE = 0.75
"""Of similarity. The rest is the embedding's, which has sharper edges, but joins all things of one likely colour."""
_LEAST_SIMILARITY = 0.62
"""An object that has moved or turned is typically above 0.7, and another thing in its place below 0.55."""
_ON_TRACK, _LEAST_SIMILARITY_ON_TRACK = 0.06, 0.5
"""Within this share of the side from the tracked place, motion supports a weaker match, as of a half-hidden object."""
_SAME_COLOR = 8
"""Spots whose a*b* are closer do not compete for an object."""
_TEXTURE_GAIN = 3
"""Brings distances between texture embeddings to the scale of the backbone's."""


class HintMatcher:
    """The hints of one shot, for any of its frames. It may be shared between threads."""

    def __init__(self, operation: ColorizeOperation, shot: HintedShot, name: str) -> None:
        self._has_backbone = not isinstance(operation.colorizer.learnt, LocalMethod | PaperMethod)
        self._templates = []
        for track in shot.tracks:
            estimate = operation.colorizer.draft(track.picture, detail=operation.detail, recolor=True).estimate
            report_hints_on_mount(estimate, track.hints, f"{name} (frame {track.index + 1})")
            with serial_blas():
                self._templates.append(_Template.of(track, estimate, _Pixels.of(estimate, self._has_backbone)))

    @serial_blas()
    def hints_in(self, index: int, estimate: Estimate) -> HintSamples:
        """An object that has hints from several frames gets those of the nearest."""
        pixels, taken = _Pixels.of(estimate, self._has_backbone), np.zeros(estimate.spread.size, bool)
        parts: list[HintSamples] = []
        for template in sorted(self._templates, key=lambda each: abs(each.track.index - index)):
            if parts:
                taken |= _objects_at(estimate, parts[-1].places)
            if template.track.index == index:
                parts.append(template.track.hints)
            else:
                found, colors = template.find(pixels, template.track.places_in(index))
                parts.append(HintSamples(pixels.places[found[~taken[found]]], colors[~taken[found]]))
        parts.reverse()
        return HintSamples(np.vstack([part.places for part in parts]), np.vstack([part.colors for part in parts]))


@dataclass(frozen=True, eq=False)
class _Pixels:
    """The pixels of an estimate's grid, described in a way that holds from one frame to another."""

    places: Floats
    """(pixels, 2) as `HintSamples.places`."""
    descriptors: Floats

    @classmethod
    def of(cls, estimate: Estimate, has_backbone: bool) -> Self:
        objects, (rows, columns) = estimate.objects, bounds_of(estimate.inside)
        cell = np.divide((rows.stop - rows.start, columns.stop - columns.start), objects.grey.shape)
        centres = np.indices(objects.grey.shape).reshape(2, -1).T + 0.5
        places = ((centres * cell + (rows.start, columns.start)) / estimate.inside.shape).astype(f32)
        if not has_backbone:
            return cls(places, objects.embedding.reshape(len(places), -1) * f32(_TEXTURE_GAIN))
        grey = stretched(estimate.lightness[rows, columns].copy())
        grid = shape_of_area(grey.shape, TOKENS)
        tokens = unit_length(patch_features(load_backbone().features(grey, grid))).reshape(*grid, -1)
        features = unit_length(BilateralGrid(objects.grey).enlarge(tokens))
        joined = np.dstack([objects.embedding * f32((1 - _FEATURE_SHARE) ** 0.5), features * f32(_FEATURE_SHARE**0.5)])
        return cls(places, joined.reshape(len(places), -1))

    def similarity(self, descriptors: Floats) -> Floats:
        """(len(descriptors), pixels): 1 for the same look, and about 0 for an unrelated one."""
        return 1 - squared_distances(descriptors, self.descriptors) / 2

    def distances(self, places: Floats) -> Floats:
        return np.sqrt(squared_distances(places.astype(f32), self.places))


@dataclass(frozen=True, eq=False)
class _Template:
    """A hinted frame, to match others against."""

    track: Track
    pixels: _Pixels
    seeds: Array
    """The pixel of each spot."""
    members: Array
    """(spots, pixels): whether a pixel is on that spot's object."""

    @classmethod
    def of(cls, track: Track, estimate: Estimate, pixels: _Pixels) -> Self:
        places, colors = estimate.in_box(track.spots.places), track.spots.colors
        seeds = estimate.objects.pixels_at(places)
        similarity = estimate.objects.similarity(seeds)
        masks = select(estimate.objects, similarity).reshape(-1, len(seeds)).T > 0.5
        masks[np.arange(len(seeds)), seeds] = True
        masks[((places < 0) | (places > 1)).any(1)] = False  # on a border, where a hint does nothing
        claims = similarity.reshape(-1, len(seeds)).T - _NEARNESS * pixels.distances(track.spots.places)
        agree = squared_distances(colors, colors) < _SAME_COLOR**2
        return cls(track, pixels, seeds, masks & agree[:, claims.argmax(0)])

    def find(self, pixels: _Pixels, tracked: Floats) -> tuple[Array, Floats]:
        """The pixels of another frame at which spots are found, and those spots' colours."""
        similarity = pixels.similarity(self.pixels.descriptors[self.seeds])
        distances = pixels.distances(tracked)
        scores = similarity - _NEARNESS * distances
        is_alike = similarity > np.where(distances < _ON_TRACK, _LEAST_SIMILARITY_ON_TRACK, _LEAST_SIMILARITY)
        found, spots = [], []
        for spot, candidates in enumerate(np.argsort(-scores)[:, :_CANDIDATES]):
            back = nearest(pixels.descriptors[candidates], self.pixels.descriptors)
            passes = self.members[spot, back] & is_alike[spot, candidates]
            if passes.any():
                found.append(candidates[passes.argmax()])
                spots.append(spot)
        return np.array(found, int), self.track.spots.colors[spots]


def _objects_at(estimate: Estimate, places: Floats) -> Array:
    """For each pixel, whether it is on the object at one of these places, and joined to that place."""
    objects = estimate.objects
    seeds = np.unique(objects.pixels_at(estimate.in_box(places)))
    taken = np.zeros(objects.grey.size, bool)
    if len(seeds):
        seeds = seeds[:: -(-len(seeds) // MOST_SPOTS)]
        for seed, mask in zip(seeds, np.moveaxis(select(objects, objects.similarity(seeds)), 2, 0), strict=True):
            labels = cv2.connectedComponents((mask > 0.5).astype(np.uint8))[1].ravel()
            taken |= (labels == labels[seed]) & (labels > 0)
    return taken
