"""Objects as Gaussian classes in CIELAB, after Kotera, Morimoto and Saito."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from retint.core.arrays import Array, Floats

f32 = np.float32

_MIDDLE, UNIT = np.array([50, 0, 0], f32), 50
_FIRST, _SECOND = np.triu_indices(3)


def quadratic_terms(lab: Floats) -> Floats:
    """(n, 10): 1, the three coordinates scaled to about ±1, and their six products."""
    x = (lab - _MIDDLE) / f32(UNIT)
    return np.column_stack([np.ones(len(x), x.dtype), x, x[:, _FIRST] * x[:, _SECOND]])


def linear_coefficients(matrix: Floats, origin: Floats, image: Floats) -> Floats:
    """(10, 3): the factors of `quadratic_terms` that give image + matrix (x - origin)."""
    return np.vstack([image + matrix @ (_MIDDLE - origin), UNIT * matrix.T, np.zeros((6, 3))])


def moments(lab: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The weighted mean and covariance (eq. 2 and 5), in float64."""
    shares = weights.astype(np.float64) / weights.sum(dtype=np.float64)
    mean = shares @ lab
    return mean, ((lab - mean).T * shares) @ (lab - mean)


@dataclass(frozen=True, eq=False)
class Classes:
    """The cost of a colour in class k is offsets[k] + half its squared Mahalanobis distance (eq. 6)."""

    means: Floats
    """(k, 3)"""
    precisions: Floats
    """(k, 3, 3): inverse covariances."""
    offsets: Floats
    """(k,)"""

    @classmethod
    def around(cls, means: Floats, radius: float = 1.0) -> "Classes":
        """Classes that go by Euclidean distance (eq. 3)."""
        return cls(means, np.tile(np.eye(3) / radius**2, (len(means), 1, 1)), np.zeros(len(means)))

    @cached_property
    def _factors(self) -> Floats:
        means, precisions = (self.means - _MIDDLE) / UNIT, self.precisions * UNIT**2
        linear = np.einsum("kij,kj->ki", precisions, means)
        products = precisions[:, _FIRST, _SECOND] * np.where(_FIRST == _SECOND, 0.5, 1)
        return np.column_stack([self.offsets + (linear * means).sum(1) / 2, -linear, products]).T

    def costs(self, lab: Floats) -> Floats:
        """(n, k), in the colours' own precision."""
        costs: Floats = quadratic_terms(lab) @ self._factors.astype(lab.dtype)
        return costs

    def labels(self, lab: Floats) -> Array:
        """The cheapest class of each colour (eq. 7)."""
        return np.asarray(self.costs(lab).argmin(1))
