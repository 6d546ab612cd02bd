"""Recognising people's heads in the backbone's features. scripts/fit_heads.py makes the prototypes."""

from functools import cache
from pathlib import Path

import numpy as np

from retint.core.arrays import Array, Floats

PROTOTYPES = Path(__file__).with_suffix(".npy")
_LEAST_COSINE = 0.45


@cache
def _prototypes() -> Floats:
    return np.asarray(np.load(PROTOTYPES), np.float32)


def is_head(tokens: Floats) -> Array:
    """For (..., 384) outputs of the last block: whether each shows a face, a neck or hair."""
    return np.asarray((tokens @ _prototypes().T).max(-1) > _LEAST_COSINE * np.linalg.norm(tokens, axis=-1))
