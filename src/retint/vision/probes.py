"""Recognising an object by a linear probe on the backbone's features."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path

import numpy as np

from retint.core.arrays import Floats
from retint.core.blas import serial_blas
from retint.vision.backbone import WIDTH, load_backbone
from retint.vision.filters import resize

PROBES = Path(__file__).with_suffix(".npy")
"""Made by scripts/fit_probes.py, which names its photographs."""
PROBE_NAMES = ("skin", "sky", "foliage", "hair")


@cache
def built_in_probes() -> dict[str, Floats]:
    """(384,) each. Its product with a unit feature of the last block is about 1 on the object, and 0 elsewhere."""
    return dict(zip(PROBE_NAMES, np.load(PROBES).astype(np.float32), strict=True))


def features(lab: Floats, long_side: int = 32) -> Floats:
    """(rows, columns, 384) unit vectors. They see only L*, so that a colour cast cannot hide an object."""
    tokens = load_backbone().tokens(lab[..., 0] / 100, long_side=long_side)[:, :, 0]
    unit: Floats = tokens / np.linalg.norm(tokens, axis=-1, keepdims=True)
    return unit


def patch_shares(lab: Floats, masks: Floats, long_side: int) -> tuple[Floats, Floats]:
    """A picture's (n, 384) features, and the (n, k) shares that its (h, w, k) masks have of the patches."""
    grid = features(np.ascontiguousarray(lab), long_side)
    shares = resize(np.ascontiguousarray(masks, np.float32), grid.shape)
    return grid.reshape(-1, WIDTH), shares.reshape(-1, masks.shape[2])


@serial_blas()
def fit_probes(examples: Iterable[tuple[Floats, Floats]], *, ridge: float) -> Floats:
    """(k - 1, 384) by ridge regression, from `patch_shares` whose last mask marks everything else.

    Each mask weighs the same whatever its area, and the last one double. There is no intercept, so
    something unlike all the examples scores near 0.
    """
    patches, shares = (np.concatenate(parts) for parts in zip(*examples, strict=True))
    votes = shares.astype(np.float64) ** 4  # a patch that is half something else teaches little
    votes /= np.maximum(votes.sum(0), 1e-9)
    votes[:, -1] *= 2
    votes /= votes.sum()
    normal = (patches.T * votes.sum(1)) @ patches + ridge * np.eye(WIDTH)
    return np.asarray(np.linalg.solve(normal, patches.T @ votes[:, :-1]).T, np.float32)
