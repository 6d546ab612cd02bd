"""Nearest-neighbour votes and a ridge regression, from the references' patches to those of another picture."""

from dataclasses import dataclass

import numpy as np

from retint.colorization.patches import COLOR, DIMENSIONS, PRIOR_COLOR, PRIOR_PLANES, WEIGHT, Patches
from retint.core.arrays import Array, Floats
from retint.core.kernels import kernel
from retint.core.threads import parallel_map
from retint.vision.bilateral_grid import TONES
from retint.vision.components import unit_length

f32 = np.float32
COMPONENTS = 16
"""So many of the references' principal components are reported for each patch."""
_WHITENING = 0.25
"""Dividing by this power of each axis's variance stops the few strongest axes from deciding every match."""
_TEMPERATURES = np.array([0.02, 0.06], f32)
"""Of the softmax over similarities: for the closest patches' vote, and for a wider one."""
_CUT_OFF = 4
"""Patches more than so many temperatures below the closest do not vote."""
_RIDGE, _INTERCEPT = 3.0, 0.3
_UNIT = 170.0
"""The length of the backbone's features, in the units of `Patches.features`."""
_EXCLUDED_SCORE = -9
"""Far below any true score, and finite, so that a query with no other keys still gets a vote."""
_QUERIES_AT_ONCE = 96


@dataclass(frozen=True)
class PatchVotes:
    """The references' predictions for some patches. All arrays start with (patches,)."""

    by_tone: Floats
    """(..., 2, TONES, 5), close and wide: a*b*, their difference from the prior's, and the weight of those sums."""
    residual: Floats
    """(..., 2): the prior's error as a linear function of the features."""
    novelty: Floats
    """(..., 1): the squared distance to the closest patch. It is about 1 between unrelated things."""
    components: Floats
    """(..., COMPONENTS)"""


class PatchIndex:
    """Nearest neighbours in partly whitened features and lightness, and a ridge regression on the same features."""

    def __init__(self, patches: Patches) -> None:
        self.patches, self._features = patches, patches.features / f32(_UNIT)
        self._mean = self._features.mean(0)
        centred = self._features - self._mean
        variances, axes = (
            each[..., ::-1] for each in np.linalg.eigh((centred.T @ centred).astype(float) / len(centred))
        )
        # An axis has no sign of its own, and a saved forest must see the same one on every machine.
        self._axes = (axes * np.sign(axes[np.abs(axes).argmax(0), np.arange(DIMENSIONS)])).astype(f32)
        self._gains = ((variances.clip(0) + 1e-3 * variances[0] + 1e-9) ** -_WHITENING).astype(f32)

        tones = patches.tones.astype(f32)
        values = tones[..., COLOR], tones[..., COLOR] - tones[..., PRIOR_COLOR], tones[..., WEIGHT]
        self._values, totals = np.concatenate(values, 2).reshape(len(tones), -1), tones.sum(1)
        self._weights = totals[:, WEIGHT] + f32(1e-3)
        self._residuals = totals[:, COLOR] - totals[:, PRIOR_COLOR]
        self._grey = totals[:, PRIOR_PLANES][:, 1] / self._weights[:, 0] / 100
        self._terms = _with_intercept(centred @ self._axes)
        self._keys = self._points(self._terms, self._grey)
        self._key_offsets = f32(-0.5) * np.einsum("ij,ij->i", self._keys, self._keys)
        self._moments = self._moments_of(slice(None))
        self._ridge = _solve_ridge(self._moments)

    def ask(self, features: Floats, grey: Floats) -> PatchVotes:
        """For patches of another picture: their `patch_features`, and their mean stretched grey in 0..1."""
        features = features / f32(_UNIT)
        terms = _with_intercept((features - self._mean) @ self._axes)
        return self._votes(features, terms, grey, terms @ self._ridge)

    def ask_out_of_fold(self, rows: Array, folds: Array) -> PatchVotes:
        """For its own patches. No fold votes for itself, or a forest would learn to trust the vote blindly."""
        residual = np.empty((len(rows), 2), f32)
        for fold in np.unique(folds[rows]):
            own = folds[rows] == fold
            residual[own] = self._terms[rows[own]] @ _solve_ridge(self._moments - self._moments_of(folds == fold))
        return self._votes(self._features[rows], self._terms[rows], self._grey[rows], residual, (folds[rows], folds))

    def _votes(
        self, features: Floats, terms: Floats, grey: Floats, residual: Floats, folds: tuple[Array, Array] | None = None
    ) -> PatchVotes:
        """`folds` are those of the queries and of the keys. A key does not vote for a query of its own fold."""
        queries, closest = self._points(terms, grey), np.zeros(len(terms), int)
        votes = np.zeros((len(terms), len(_TEMPERATURES), self._values.shape[1]), f32)

        def vote(first: int) -> None:
            rows = slice(first, first + _QUERIES_AT_ONCE)
            scores = queries[rows] @ self._keys.T
            scores += self._key_offsets
            if folds is not None:
                np.putmask(scores, folds[0][rows, None] == folds[1], _EXCLUDED_SCORE)
            closest[rows] = scores.argmax(1)
            _softmax_average(scores, closest[rows], self._values, _TEMPERATURES, votes[rows])

        parallel_map(vote, range(0, len(terms), _QUERIES_AT_ONCE))
        novelty = np.square(features - self._features[closest]).sum(1, keepdims=True)
        return PatchVotes(votes.reshape(len(terms), -1, TONES, 5), residual, novelty, terms[:, :COMPONENTS])

    def _points(self, terms: Floats, grey: Floats) -> Floats:
        return np.column_stack([unit_length(terms[:, :-1] * self._gains), grey])

    def _moments_of(self, rows: Array | slice) -> Floats:
        """The two sides of the normal equations."""
        terms = self._terms[rows]
        return np.asarray(terms.T @ np.hstack([terms * self._weights[rows], self._residuals[rows]]))


@kernel
def _softmax_average(scores: Floats, peaks: Array, values: Floats, temperatures: Floats, averages: Floats) -> None:
    """For each row of scores and each temperature, over only the few keys that count."""
    for row in range(len(scores)):
        peak = scores[row, peaks[row]]
        for level in range(len(temperatures)):
            floor, total, average = peak - f32(_CUT_OFF) * temperatures[level], f32(1e-12), averages[row, level]
            for key in range(scores.shape[1]):
                if scores[row, key] > floor:
                    weight = np.exp((scores[row, key] - peak) / temperatures[level])
                    total += weight
                    for n in range(len(average)):
                        average[n] += weight * values[key, n]
            for n in range(len(average)):
                average[n] /= total


def _with_intercept(projected: Floats) -> Floats:
    return np.hstack([projected, np.full((len(projected), 1), _INTERCEPT, f32)])


def _solve_ridge(moments: Floats) -> Floats:
    return np.linalg.solve(moments[:, :-2] + _RIDGE * np.eye(len(moments)), moments[:, -2:]).astype(f32)
