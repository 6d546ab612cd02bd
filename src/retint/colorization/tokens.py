"""The backbone's features of a grey picture, in the form that the colorizer compares."""

from functools import cache
from pathlib import Path

import numpy as np

from retint.core.arrays import Floats
from retint.vision.backbone import load_backbone
from retint.vision.components import unit_length
from retint.vision.filters import resize, shape_of_area

BLOCKS = (5, 9, 12)
TOKENS = 700
POSITIONAL_BASIS = Path(__file__).with_name("positional_basis.npy")
"""Made by scripts/fit_positional_basis.py."""


def tokens_of(grey: Floats, detail: int = 1) -> Floats:
    """(rows, columns, features), of unit length. They say what a patch shows and little of where, so that a thing on
    the left is like its twin on the right.
    """
    tokens = with_places(grey, TOKENS * detail**2)
    return unit_length(tokens - tokens @ _places().T @ _places())


def in_context(tokens: Floats, grey: Floats) -> Floats:
    """Tokens of a close look, averaged with those of the usual one: mirrored, so that its errors fall elsewhere."""
    return unit_length(tokens + resize(tokens_of(grey[:, ::-1])[:, ::-1], tokens.shape))


def with_places(grey: Floats, count: int) -> Floats:
    tokens = load_backbone().tokens(grey, long_side=max(shape_of_area(grey.shape, count)), blocks=BLOCKS)
    return unit_length(tokens).reshape(*tokens.shape[:2], -1) / np.float32(len(BLOCKS) ** 0.5)


@cache
def _places() -> Floats:
    return np.asarray(np.load(POSITIONAL_BASIS), np.float32)
