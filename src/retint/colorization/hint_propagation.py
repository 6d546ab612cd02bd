"""Spreading the user's dabs of colour over their objects, and over like ones."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from retint.colorization.random_field import ColorPosterior
from retint.core.arrays import Array, Floats
from retint.vision.components import k_means, nearest, squared_distances

f32 = np.float32
_MOST_POINTS = 32
_ADJUSTMENTS = (1, 5), (8, 34)
"""By the number of hinted objects, how far from the estimate a dab may be and still only adjust the light.
Beyond that it repaints its object and the like ones. A user with one dab is pointing at a mistake."""
_SURFACE = 0.57
"""How far traits differ within one surface."""
_ESTIMATE_WEIGHT = 1.2
_SHADING_KEPT = f32(0.3)
_MOST_REGAINED = 1.15


@dataclass(frozen=True)
class HintSamples:
    """Hinted spots. A later one replaces an earlier one in its place."""

    places: Floats
    """(n, 2) down and across, as shares of the height and width."""
    colors: Floats
    """(n, 2) a*b*"""


@dataclass(frozen=True, eq=False)
class HintPropagator:
    """Knows which pixels of a picture belong together. Making one is slow, using it is quick."""

    belief: ColorPosterior
    colors: Floats
    """(height, width, 2) the estimate without hints."""
    spread: Floats
    """(height, width) how far that may be off."""

    def hinted(self, dabs: HintSamples, colors: Floats) -> Floats:
        """`colors`, which are the estimate's at some saturation, changed to meet the dabs."""
        pixels, wanted = self._points(dabs)
        before = colors.reshape(-1, 2)
        errors = wanted - before[pixels]
        on_surface = self._on_surface(pixels)
        shares = 1 / _row_sums(on_surface[pixels]).T  # the many points of a stroke count as one dab
        adjustment = f32(np.interp(shares.sum(), *_ADJUSTMENTS))
        adjusting = 1 / (1 + (_row_sums(errors * errors) / adjustment**2) ** 2)
        changed = before + self._drift(pixels, errors * adjusting)
        weights = np.sqrt(adjusting.T * shares) * self._lit_alike(pixels, wanted)
        weights += (1 - adjusting.T) ** 2 * shares * on_surface * on_surface * on_surface
        changed = self._filled(changed, pixels, wanted, weights)
        at_spot = np.exp(np.maximum(squared_distances(self._spots, self._spots[pixels]) * f32(-0.5), -30))
        changed += at_spot @ (wanted - changed[pixels]) / np.maximum(_row_sums(at_spot), 1)
        return changed.reshape(colors.shape)

    def _drift(self, pixels: Array, errors: Floats) -> Floats:
        """Small errors are mostly the light's, and shared widely: a Gaussian process on them."""
        likeness = _likeness(self._kinds, pixels) + f32(0.15)
        room = (self.spread + 4) * (1 - np.abs(2 * self.belief.grey - 1) ** 3 / 2)
        room = room.reshape(-1, 1)
        weights = np.linalg.solve(likeness[pixels] + 0.08 * np.eye(len(pixels)), errors / room[pixels])
        return np.asarray(room * (likeness @ weights.astype(f32)))

    def _on_surface(self, pixels: Array) -> Floats:
        """(pixels, dabs) in 0..1. A dab near its object's rim is first moved to the middle, by mean shift."""
        sample, centres = self._surfaces[::3], self._surfaces[pixels]
        for _ in range(2):
            near = np.maximum(1 - squared_distances(centres, sample), f32(1e-9))
            centres = near @ sample / _row_sums(near)
        distances = np.minimum(
            squared_distances(self._surfaces, centres),
            2 * squared_distances(self._surfaces, self._surfaces[pixels]),
        )
        rough = np.maximum(1 - distances, 0).reshape(*self.spread.shape, -1)
        snapped = self.belief.smooth(rough, 0.12).reshape(distances.shape)
        return np.asarray(snapped / np.diag(snapped[pixels]).clip(1e-6)).clip(0, 1)

    def _lit_alike(self, pixels: Array, wanted: Floats) -> Floats:
        """(pixels, dabs). A colour does not run on to where the forest finds it less likely than at its dab."""
        kinship = np.exp(np.maximum(squared_distances(self.belief.palette, wanted) * f32(-0.5 / 12**2), -30))
        likely = self.belief.probabilities.reshape(self.spread.size, -1) @ kinship + f32(0.02)
        likely = np.minimum(likely / np.diag(likely[pixels]), 1)
        return np.asarray(_likeness(self._objects, pixels) * likely * np.sqrt(likely))

    def _filled(self, colors: Floats, pixels: Array, wanted: Floats, weights: Floats) -> Floats:
        """Each pixel takes the geometric median of its own colour and the dabs, by their `weights` for it."""
        own_weight = f32(_ESTIMATE_WEIGHT) / np.minimum(self.spread.reshape(-1, 1) + 3, 30).clip(12)

        shading = _SHADING_KEPT * colors
        own, offers = colors - shading, wanted - shading[pixels]
        pulls, own_pull = weights, own_weight
        for step in range(3):
            median = (own_pull * own + pulls @ offers) / (own_pull + _row_sums(pulls))
            if step < 2:
                pulls = weights / np.sqrt(squared_distances(median, offers) + f32(6))
                own_pull = own_weight / np.sqrt(_row_sums(np.square(median - own)) + f32(6))
        # A median of unlike colours is duller than they are.
        chroma = (own_weight * _chroma(colors) + weights @ _chroma(wanted)) / (own_weight + _row_sums(weights))
        filled = median + shading
        return np.asarray(filled * ((chroma + 1) / (_chroma(filled) + 1)).clip(1, _MOST_REGAINED))

    @cached_property
    def _kinds(self) -> Floats:
        return _features(self.belief.traits / 1.5, self.belief.grey, self.colors / 25, self.belief.places() / 3)

    @cached_property
    def _objects(self) -> Floats:
        """Close for pixels of one object that are also lit alike."""
        joined = _joined(self.belief) / np.array([0.35, 0.35, 0.06], f32)
        return _features(self.belief.traits / 0.5, joined, self.colors / 50, self.belief.places())

    @cached_property
    def _surfaces(self) -> Floats:
        """Close over a whole object, whatever its folds and texture."""
        calm = self.belief.calmed()
        return _features(calm.pooled(calm.traits) / _SURFACE, _joined(calm) / np.array([1.6, 1.6, 0.3], f32))

    @cached_property
    def _spots(self) -> Floats:
        return _features(self.belief.places() / 0.015, self.belief.grey / 0.12)

    def _points(self, dabs: HintSamples) -> tuple[Array, Floats]:
        """The field's pixels that stand for the dabs, and their colours."""
        shape = self.belief.grey.shape
        rows, columns = np.minimum(dabs.places * shape, np.array(shape) - 1).astype(int).T
        pixels, latest = np.unique((rows * shape[1] + columns)[::-1], return_index=True)
        colors = dabs.colors[::-1][latest].astype(f32)
        if len(pixels) <= _MOST_POINTS:
            return pixels, colors
        features = np.hstack([self._objects[pixels], self._spots[pixels] / 8, colors / 3])
        centres, _ = k_means(features[:: 1 + len(pixels) // 4000], _MOST_POINTS, np.random.default_rng(0))
        chosen = np.unique(nearest(centres, features))
        return pixels[chosen], colors[chosen]


def _joined(belief: ColorPosterior) -> Floats:
    """Place and grey smoothed up to edges: they draw together inside an object, and stay apart across its outline."""
    return belief.smooth(np.dstack([belief.places(), belief.grey]), 0.6)


def _features(*planes: Floats) -> Floats:
    stacked = np.dstack(planes)
    return stacked.reshape(-1, stacked.shape[2])


def _likeness(features: Floats, pixels: Array) -> Floats:
    distances = np.sqrt(squared_distances(features, features[pixels]))
    return np.asarray(np.exp(np.negative(np.minimum(distances, 30, out=distances), out=distances), out=distances))


def _chroma(colors: Floats) -> Floats:
    return np.asarray(np.sqrt(_row_sums(colors * colors)))


def _row_sums(matrix: Floats) -> Floats:
    """As a column. A product is several times quicker than NumPy's sum over short rows."""
    return np.asarray(matrix @ np.ones((matrix.shape[1], 1), f32))
