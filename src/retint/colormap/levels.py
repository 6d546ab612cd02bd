"""Giving a faded black-and-white print its range of tones back."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from retint.core.arrays import Floats

_PERCENTILES = 0.3, 99.7
"""Dust and scratches lie beyond them."""
_BLACK, _WHITE = 4.0, 95.0
"""The L* to which those percentiles move. The rest of the range keeps what lies beyond them from clipping."""
_MOST_GAIN = 2.0
"""More would turn fog into contrast, and show little but grain."""


@dataclass(frozen=True)
class Levels:
    """A function on CIELAB: a rising curve on L* that moves the two tones `before` to `after`."""

    before: tuple[float, float]
    after: tuple[float, float]

    @classmethod
    def fit(cls, lightness: Floats) -> Self:
        """The levels that stretch these L* values towards the full range. They never narrow it."""
        return cls.stretching(*np.percentile(lightness, _PERCENTILES).tolist())

    @classmethod
    def stretching(cls, low: float, high: float) -> Self:
        """The levels for a picture whose tones run from one L* to the other."""
        down, up = max(low - _BLACK, 0), max(_WHITE - high, 0)
        share = min(1, (_MOST_GAIN - 1) * (high - low) / (down + up + 1e-6))
        return cls((low, high), (low - share * down, high + share * up))

    def __call__(self, lab: Floats) -> Floats:
        mapped = lab.copy()
        mapped[..., 0] = np.interp(lab[..., 0], (0, *self.before, 100), (0, *self.after, 100))
        return mapped
