"""Flat-field correction: the uneven light and the glare on a print.

Both are told from the printer's errors because similar colours appear in several places. L* is regressed on terms of
the colour sent, which stand for the printer, and on terms of the place, which stand for the light.
"""

from dataclasses import dataclass

import numpy as np

from retint.color.baking import linear_to_lab
from retint.colormap.object_map import terms
from retint.colormap.pairs import Pairs
from retint.colormap.regression import find_objects
from retint.core.arrays import Floats
from retint.printing.sampling import Samples

_SAMPLES, _OBSERVATIONS = 5000, 1000
"""So many samples are used. Neighbours share their errors, so together they count as so many observations."""
_CLUSTERS, _ROUNDS = 32, 4
_COLOR_SPREAD = 10
"""Of each colour term's weight, in L*."""
_SMOOTH_SPREADS = np.array([0.1, 0.005])
"""How much light and glare are expected to vary from side to side, as shares of white."""
_LOCAL_SPREADS = np.array([0.03, 0.004])
"""The same for shadows and reflections on a part of the page, to start with."""
_QUADRATIC = 5
_BUMPS = np.mgrid[-1:1:7j, -1:1:9j].reshape(2, -1).T
_BUMP_WIDTH = 0.22
_PAGE = np.mgrid[-0.9:0.9:15j, -0.9:0.9:15j].reshape(2, -1).T
_GLARE_FREE = 0.1
"""Glare only adds, so this share of the page, where there is least, is taken to have none."""


@dataclass(frozen=True, eq=False)
class Illumination:
    weights: Floats
    """(2, terms): of the place terms, for the logarithm of the light and for the glare."""

    def gain(self, places: Floats) -> Floats:
        """(n, 1): the light at (n, 2) places, relative to its mean."""
        return np.asarray(np.exp(_place_terms(places) @ self.weights[0]))[:, None]

    def glare(self, places: Floats) -> Floats:
        """(n, 1): the linear light that reflections add."""
        floor = np.quantile(_place_terms(_PAGE) @ self.weights[1], _GLARE_FREE)
        return np.asarray(_place_terms(places) @ self.weights[1] - floor)[:, None]

    def removed(self, linear: Floats, places: Floats) -> Floats:
        """(n, 3) linear colours as they would be under even light."""
        return np.asarray((linear - self.glare(places)) / self.gain(places), np.float32)

    @property
    def unevenness(self) -> float:
        """How far the dimmest part of the print is below the brightest, as a share."""
        gains = self.gain(_PAGE)
        return float(1 - gains.min() / gains.max())

    def glare_quantile(self, share: float) -> float:
        """The glare that this share of the page stays under."""
        return float(np.quantile(self.glare(_PAGE), share))


class LightRegression:
    """The regression for one print. Only the chart, whose colours are shuffled, can tell of `local` changes."""

    def __init__(self, samples: Samples, rng: np.random.Generator, *, local: bool) -> None:
        usable = samples[samples.intact] if samples.intact.mean() > 0.5 else samples
        self.samples = usable[:: -(-len(usable) // _SAMPLES)]
        sent = self.samples.sent
        clusters = find_objects(Pairs(sent, sent, np.ones(len(sent), np.float32)), _CLUSTERS, rng)
        self._colors, self._places = terms(sent, clusters), _place_terms(self.samples.places).astype(np.float32)
        self._used = self._places.shape[1] if local else _QUADRATIC

    def fit(self, linear: Floats, extra: Floats | None = None) -> tuple[Illumination, Floats]:
        """Robust Gauss-Newton for the (n, 3) colours of `samples`.

        `extra` (n, k) are more terms of L*, whose weights are expected to be standard normal, and are returned too.
        """
        count, places = len(linear), self._places[:, : self._used]
        extra = np.zeros((count, 0)) if extra is None else extra
        light, trust = Illumination(np.zeros((2, self._places.shape[1]))), np.ones(count)
        spreads = np.column_stack([_SMOOTH_SPREADS] * _QUADRATIC + [_LOCAL_SPREADS] * (self._used - _QUADRATIC))
        for _ in range(_ROUNDS):
            lightness = linear_to_lab(light.removed(linear, self.samples.places))[:, 0]
            root = (np.maximum(lightness, 8)[:, None] + 16) / 116
            per_gain, per_glare = 116 / 3 * root, 116 / 3 / root**2 / light.gain(self.samples.places)
            field = np.hstack([places * per_gain, places * per_glare])
            design = np.hstack([extra, self._colors * _COLOR_SPREAD, field * spreads.ravel()], dtype=np.float32)
            shifts = lightness - self.samples.sent[:, 0] + field @ light.weights[:, : self._used].ravel()
            weighted = design.T * (trust * _OBSERVATIONS / count).astype(np.float32)
            covariance = np.linalg.inv(weighted @ design + np.eye(design.shape[1]))
            scores = covariance @ (weighted @ shifts)
            of_field, variances = (each[-spreads.size :].reshape(2, -1) for each in (scores, np.diag(covariance)))
            light.weights[:, : self._used] = of_field * spreads
            errors = np.abs(design @ scores - shifts)
            trust = 1 / (1 + (errors / (3 * np.median(errors) + 0.1)) ** 2)
            # MacKay's evidence update: the bumps get as much freedom as this print needs, and none on an even one.
            size, determined = (each[:, _QUADRATIC:].sum(1, keepdims=True) for each in (of_field**2, 1 - variances))
            spreads[:, _QUADRATIC:] *= np.sqrt(size / np.maximum(determined, 1e-6))
        return light, scores[: extra.shape[1]]


def _place_terms(places: Floats) -> Floats:
    """A quadratic whose mean over the page is 0, then Gaussian bumps."""
    x, y = places.T
    bumps = np.exp(-((x[:, None] - _BUMPS[:, 0]) ** 2 + (y[:, None] - _BUMPS[:, 1]) ** 2) / (2 * _BUMP_WIDTH**2))
    return np.column_stack([x, y, x * x - 1 / 3, x * y, y * y - 1 / 3, bumps])
