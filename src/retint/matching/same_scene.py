"""Pairs of colours from the same spots of two pictures of one scene."""

from dataclasses import dataclass

import numpy as np

from retint.colormap.pairs import LabImage, Overlay, Pairs, overlay, softened
from retint.vision.filters import resize
from retint.vision.registration import Registration, register

PAIR_COUNT = 12_000
_LEAST_PAIRS = 500
"""From each of many overlays."""
_LEAST_OVERLAP, _LEAST_MASK_OVERLAP = 0.02, 0.3
"""Of the smaller picture or mask. Two masks on different things in one scene ask for those things to be paired."""


@dataclass(frozen=True, eq=False)
class Registered:
    overlay: Overlay
    registration: Registration


def register_images(source: LabImage, reference: LabImage) -> Registered | None:
    """None if they show different scenes."""
    registration = register(source.lightness, reference.lightness)
    if registration is None:
        return None
    plain = overlay(source, reference, registration)
    least = _LEAST_MASK_OVERLAP if source.masked and reference.masked else _LEAST_OVERLAP
    smaller = min(source.weight.sum(), reference.weight.sum() / registration.zoom**2)
    return Registered(plain, registration) if plain.weight.sum() > least * smaller else None


def draw_pairs(found: list[Registered], rng: np.random.Generator) -> tuple[Pairs, Pairs]:
    """Pairs to learn from, with rare colours favoured, and fewer to judge by, evenly drawn."""
    overlays = [
        each.overlay if each.registration.exact else softened(each.overlay, each.registration) for each in found
    ]
    count = max(PAIR_COUNT // len(overlays), _LEAST_PAIRS)
    varied = Pairs.joined([each.pairs_at(each.varied_pixels(count, rng)) for each in overlays])
    return varied, even_pairs(overlays, count // 3 * len(overlays), rng)


def even_pairs(overlays: list[Overlay], count: int, rng: np.random.Generator) -> Pairs:
    return Pairs.joined([each.pairs_at(each.even_pixels(count // len(overlays), rng)) for each in overlays])


def same_areas(source: LabImage, reference: LabImage, rng: np.random.Generator) -> Overlay:
    """The paper's pairing of pictures that do not register. Masks that do not overlap are paired by lightness."""
    weight = source.weight * resize(reference.weight, source.weight.shape)
    if weight.any():
        return Overlay(source.lab, resize(reference.lab, source.weight.shape), weight)
    return by_lightness(source, reference, rng)


def by_lightness(source: LabImage, reference: LabImage, rng: np.random.Generator) -> Overlay:
    before, after = (image.sample(PAIR_COUNT, rng) for image in (source, reference))
    return Overlay(before[before[:, 0].argsort()], after[after[:, 0].argsort()], np.ones(PAIR_COUNT, np.float32))
