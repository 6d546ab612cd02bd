"""Labelled examples for the classifier, made from colour photos."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.random import Generator
from PIL import Image

from retint.color.space import SRGB
from retint.core.arrays import Array, Floats
from retint.vision.filters import resize
from retint.vision.toning import SIDE, toning_statistics
from training.monochrome.simulation import SIZE, damaged_scan, faded_print, toned_print, with_colored_subject

_SUFFIXES = {".jpg", ".jpeg", ".png"}
_WHOLE = np.ones((SIDE, SIDE), bool)
_LEAST_COLOR = 5.5
"""A picture whose residual a*b* stay below this could as well be a toned print, so it is no example of colour."""
_MUTED_COLOR = 18.0
"""Photos with less are rare and the hardest, so each is also an example as it is."""


def make_examples(folders: list[Path], count: int, rng: Generator) -> tuple[Floats, Array]:
    """The statistics of pictures made from `count` of the photos, and whether each picture is in colour."""
    photos = sorted(path for folder in folders for path in folder.rglob("*") if path.suffix.lower() in _SUFFIXES)
    statistics, in_color = [], []
    for index in rng.permutation(len(photos))[:count]:
        for lab, label in _pictures_from(photos[index], rng):
            statistics.append(toning_statistics(resize(lab, (SIDE, SIDE)), _WHOLE))
            in_color.append(label)
    return np.array(statistics), np.array(in_color)


def _pictures_from(path: Path, rng: Generator) -> Iterator[tuple[Floats, bool]]:
    """CIELAB pictures made from a crop of one photo, and whether each is in colour."""
    try:
        lab = _random_crop(path, rng)
    except OSError:
        return
    toned = toned_print(lab, rng)
    yield (damaged_scan(toned, rng) if rng.random() < 0.85 else toned), False
    if (amount := _color_amount(lab)) < _LEAST_COLOR:
        return
    if amount < _MUTED_COLOR or rng.random() < 0.25:
        yield lab, True
    faded = faded_print(lab, rng) if rng.random() < 0.93 else with_colored_subject(toned, lab, rng)
    if _color_amount(faded) > _LEAST_COLOR:
        yield (damaged_scan(faded, rng) if rng.random() < 0.6 else faded), True


def _color_amount(lab: Floats) -> float:
    """The 99th percentile of the distance from a smooth toning curve."""
    pixels = resize(lab, (32, 32)).reshape(-1, 3)
    powers = np.vander(pixels[:, 0] / 50 - 1, 5)
    residual = pixels[:, 1:] - powers @ np.linalg.lstsq(powers, pixels[:, 1:])[0]
    return float(np.sort(np.hypot(*residual.T))[-10])


def _random_crop(path: Path, rng: Generator) -> Floats:
    with Image.open(path) as image:
        image.draft("RGB", (SIZE, SIZE))
        size = np.array(image.size) * rng.uniform(0.45, 1, 2)
        corner = (image.size - size) * rng.random(2)
        crop = image.convert("RGB").resize((SIZE, SIZE), Image.Resampling.BILINEAR, (*corner, *(corner + size - 1e-3)))
    return SRGB.rgb_to_lab(np.asarray(crop) / np.float32(255))
