"""Names for the kinds of array that pass between modules."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

# NumPy's stubs lose the dtype in most arithmetic, so these name the intent and leave the dtype open.
Array: TypeAlias = NDArray[Any]
Floats: TypeAlias = NDArray[Any]
"""float32, unless a docstring says otherwise."""
Pixels: TypeAlias = NDArray[Any]
"""Encoded device values, channels last: uint8, uint16, or float32 in 0..1."""


def full_scale(pixels: Pixels) -> float:
    """The value of white."""
    return 1.0 if pixels.dtype.kind == "f" else float(np.iinfo(pixels.dtype).max)
