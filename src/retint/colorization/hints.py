"""Spreading the user's dabs of colour: a Gaussian process on what the forest got wrong."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from retint.colorization.field import Belief
from retint.core.arrays import Array, Floats
from retint.vision.components import k_means, nearest, squared_distances

f32 = np.float32
_MOST_POINTS = 160
P = dict(
    w0=0.15,
    w1=0.6,
    w2=0.6,
    w3=0.08,
    t1=0.6,
    g1=0.4,
    c1=25,
    p1=1.5,
    t2=0.5,
    g2=0.25,
    c2=25,
    p2=0.25,
    p3=0.02,
    g3=0.1,
    reach=0.3,
    power=1.0,
    keep=0.3,
)


@dataclass(frozen=True)
class Dabs:
    """Hinted spots, in order of precedence: a later one replaces an earlier one in its place."""

    places: Floats
    """(n, 2) down and across, as shares of the height and width."""
    colors: Floats
    """(n, 2) a*b*"""


@dataclass(frozen=True, eq=False)
class Spreader:
    """Knows which pixels of a picture belong together. Making one is slow, using it is quick."""

    belief: Belief
    colors: Floats
    """(height, width, 2) the estimate without hints."""
    spread: Floats
    """(height, width) how far that may be off."""

    @cached_property
    def _kernels(self) -> list[tuple[float, Floats]]:
        """Weights and features for like things anywhere, for the same object, and for the very spot."""
        belief, places = self.belief, self.belief.places()
        grey = belief.grey[..., None]
        # Smoothed up to edges, positions draw together inside an object and stay apart across its outline.
        joined = belief.smooth(np.dstack([places, grey]), P["reach"])
        parts = [
            (P["w1"], [belief.traits / P["t1"], grey / P["g1"], self.colors / P["c1"], places / P["p1"]]),
            (
                P["w2"],
                [
                    belief.traits / P["t2"],
                    joined[..., 2] / P["g2"],
                    self.colors / P["c2"],
                    joined[..., :2] / P["p2"],
                ],
            ),
            (P["w3"], [places / P["p3"], grey / P["g3"]]),
        ]
        return [(weight, np.dstack(planes).reshape(grey.size, -1)) for weight, planes in parts]

    def hinted(self, dabs: Dabs, colors: Floats) -> tuple[Floats, Floats]:
        """`colors` changed to meet the dabs, and for each pixel how far the dabs now decide it (0..1)."""
        pixels, wanted = self._points(dabs)
        before = colors.reshape(-1, 2)
        likeness = np.full((len(before), len(pixels)), P["w0"], f32)
        for weight, features in self._kernels:
            distances = np.sqrt(squared_distances(features, features[pixels]) + f32(0.01))
            likeness += f32(weight) * np.exp(np.maximum(f32(0.1) - distances, -30))
        likeness /= f32(P["w0"] + sum(weight for weight, _ in self._kernels))
        among = likeness[pixels] + 1e-3 * np.eye(len(pixels))
        decided = likeness.max(1, keepdims=True)

        # Where a dab rules, the estimate's own blotches give way to the colour at the dab.
        shares = likeness**8
        calmer = before + P["keep"] * decided * (
            shares @ before[pixels] / (shares.sum(1, keepdims=True) + 1e-20) - before
        )
        scale = (self.spread.reshape(-1, 1) + 4) ** P["power"]
        weights = np.linalg.solve(among, (wanted - calmer[pixels]) / scale[pixels]).astype(f32)
        after = calmer + scale * (likeness @ weights)
        return after.reshape(colors.shape), decided.reshape(colors.shape[:2])

    def _points(self, dabs: Dabs) -> tuple[Array, Floats]:
        """The field's pixels that stand for the dabs, and their colours."""
        shape = self.belief.grey.shape
        rows, columns = np.minimum(dabs.places * shape, np.array(shape) - 1).astype(int).T
        pixels, latest = np.unique((rows * shape[1] + columns)[::-1], return_index=True)
        colors = dabs.colors[::-1][latest].astype(f32)
        features = np.hstack([self._kernels[1][1][pixels], self._kernels[2][1][pixels] / 20, colors / 5])
        if len(pixels) > _MOST_POINTS:
            centres = k_means(features[:: 1 + len(pixels) // 4000], _MOST_POINTS, np.random.default_rng(0))
            chosen = np.unique(nearest(centres, features))
            return pixels[chosen], colors[chosen]
        return pixels, colors
