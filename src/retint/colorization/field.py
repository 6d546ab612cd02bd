"""From each pixel's histogram to one colour: a random field over the picture, then a decision."""

from dataclasses import dataclass

import numpy as np

from retint.core.arrays import Floats
from retint.vision.components import closeness, k_means, squared_distances
from retint.vision.filters import smooth_within_edges

f32 = np.float32
P = dict(
    regions=40,
    trait=0.16,
    grey=0.12,
    place=0.35,
    kin=16,
    rounds=1,
    power=0.7,
    tie=60,
    edge=0.025,
    tedge=0.1,
    soft=3,
    bold=0.2,
    mix=0.3,
    known=0.42,
    strange=0.62,
)
_EARTH = np.array([np.cos(np.radians(58)), np.sin(np.radians(58))], f32)
"""The hue of skin, wood and soil."""


@dataclass(frozen=True)
class Belief:
    """What the forest says about each pixel of the field. Arrays start with (height, width)."""

    grey: Floats
    traits: Floats
    """(..., n): close for pixels that show the same kind of thing."""
    strangeness: Floats
    """How far each is from anything in the references."""
    probabilities: Floats
    """(..., colours)"""
    palette: Floats
    """(colours, 2)"""

    def places(self) -> Floats:
        """(height, width, 2), in units of the longer side."""
        return np.dstack(np.indices(self.grey.shape, f32)) / f32(max(self.grey.shape))

    def smooth(self, planes: Floats, reach: float) -> Floats:
        """Spread planes over about `reach` (a share of the longer side), up to edges in grey or in traits."""

        def ties(axis: int) -> Floats:
            change = np.diff(self.traits, axis=axis)
            steps = np.abs(np.diff(self.grey, axis=axis)) / P["edge"]
            steps += np.sqrt(np.einsum("...i,...i", change, change)) / P["tedge"]
            return np.asarray((reach * max(self.grey.shape)) ** 2 * np.exp(-steps))

        return smooth_within_edges(planes, ties(1), ties(0))


def agree(belief: Belief) -> Floats:
    """The probabilities after regions that are alike have settled on one family of colours.

    These are mean-field steps (Krähenbühl and Koltun, 2011), with the messages passed through soft regions.
    """
    own = belief.probabilities.reshape(belief.grey.size, -1)
    members = _regions(belief)
    kinship = np.exp(squared_distances(belief.palette, belief.palette) * f32(-0.5 / P["kin"] ** 2))
    sizes = members.sum(0)[:, None] + f32(1e-6)
    own = own * f32(1 - P["mix"]) + members @ (members.T @ own * f32(P["mix"]) / sizes)
    agreed = own
    for _ in range(P["rounds"]):
        support = (members.T @ agreed / sizes) @ kinship
        agreed = own * (
            members @ (support / support.max(1, keepdims=True).clip(1e-9)) ** f32(P["power"]) + f32(1e-3)
        )
        agreed /= agreed @ np.ones((agreed.shape[1], 1), f32) + f32(1e-12)
    return agreed.reshape(belief.probabilities.shape)


def _regions(belief: Belief) -> Floats:
    """(pixels, regions): soft membership in clusters of traits, grey and place."""
    features = np.dstack([belief.traits / P["trait"], belief.grey / P["grey"], belief.places() / P["place"]])
    features = features.reshape(belief.grey.size, -1)
    scores = closeness(
        features, k_means(features[:: 1 + len(features) // 1500], P["regions"], np.random.default_rng(0))
    )
    scores -= scores.max(1, keepdims=True)
    members = np.exp(np.maximum(scores, -30, out=scores), out=scores)
    members /= members @ np.ones((members.shape[1], 1), f32)
    return members


def decide(probabilities: Floats, palette: Floats) -> tuple[Floats, Floats]:
    """Each pixel's colour, and the mean distance from it to the pixel's other likely colours.

    The colour is the histogram's geometric median (by Weiszfeld's iteration), which sides with the stronger of
    two rivals where a mean would mix them to brown. A small reward for chroma keeps it from playing safe.
    """
    flat = probabilities.reshape(-1, len(palette))
    weighed_palette = np.column_stack([palette, np.ones(len(palette), f32)])
    colors = flat @ palette
    for _ in range(4):
        distances = np.sqrt(squared_distances(colors, palette) + f32(P["soft"] ** 2))
        pulls = (flat / distances) @ weighed_palette
        outwards = colors / np.sqrt(np.einsum("ij,ij->i", colors, colors) + 9)[:, None]
        colors = (pulls[:, :2] + f32(P["bold"]) * outwards) / pulls[:, 2:].clip(1e-3)
    shape = probabilities.shape[:2]
    return colors.reshape(*shape, 2), np.einsum("ij,ij->i", flat, distances).reshape(shape)


def familiarity(belief: Belief) -> Floats:
    """1 for things that the references show, falling to 0 for things unlike anything in them."""
    return np.clip((P["strange"] - belief.strangeness) / (P["strange"] - P["known"]), 0, 1)


def restrain(colors: Floats, familiar: Floats) -> Floats:
    """Unfamiliar things keep a little of their warmth, and lose the colour that they borrowed from the scene."""
    warmth = (colors @ _EARTH).clip(0, 13)[..., None] * _EARTH
    return np.asarray(warmth + (colors - warmth) * (f32(0.15) + f32(0.85) * familiar[..., None]))
