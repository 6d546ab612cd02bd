"""Object to object colour matching as Kotera, Morimoto and Saito published it."""

from dataclasses import dataclass
from itertools import permutations, product
from numbers import Real

import numpy as np

from retint.colormap.gaussian_classes import Classes, linear_coefficients, moments, quadratic_terms
from retint.colormap.pairs import Pairs
from retint.core.arrays import Array, Floats
from retint.core.errors import UsageError

CLASSIFIERS = ("euclid", "mahalanobis", "bayes")

_STARTING_CENTRES = np.array(list(product((25, 50, 75), (-30, 0, 30), (-30, 0, 30))), np.float64)
_FLAT = 0.01
"""Added to every variance, so that an object of one colour has axes and an inverse covariance too."""
_STEEPEST = 8
"""No axis is stretched more, which would show little but noise."""
_POLYNOMIAL_RIDGE = 1e-5
_PAIRINGS = np.array(
    [np.eye(3)[list(order)] * signs for order in permutations(range(3)) for signs in product((1, -1), repeat=3)]
)
"""The 48 ways to say which axis goes with which, and in which direction."""


@dataclass(frozen=True)
class PaperOptions:
    """The options of `method="paper"`.

    Parameters
    ----------
    classifier : {"bayes", "mahalanobis", "euclid"}
        How a colour is assigned to a class.
    min_area : float
        α_min, from 0 to 1: a class with a smaller share of the picture is merged into the others.
    polynomial : bool
        A second-order polynomial for each object, in place of its matrix.
    reject : float, optional
        Pixels further than this Mahalanobis distance from their class, 1 or more, stay out of its statistics.

    Examples
    --------
    >>> matcher = Matcher("reference.jpg", method="paper", paper=PaperOptions(classifier="euclid"))
    """

    classifier: str = "bayes"
    min_area: float = 0.02
    polynomial: bool = False
    reject: float | None = None

    def __post_init__(self) -> None:
        if self.classifier not in CLASSIFIERS:
            raise UsageError(f"classifier must be one of {', '.join(CLASSIFIERS)}, not {self.classifier!r}.")
        if not (isinstance(self.min_area, Real) and 0 <= float(self.min_area) <= 1):
            raise UsageError(f"min-area is a share from 0 to 1, not {self.min_area!r}.")
        if self.reject is not None and not (isinstance(self.reject, Real) and float(self.reject) >= 1):
            raise UsageError(f"reject must be 1 or more standard deviations, not {self.reject!r}. Try 3.")


@dataclass(frozen=True, eq=False)
class PaperMap:
    """Each colour goes through the polynomial of its one class."""

    objects: Classes
    coefficients: Floats
    """(k, 10, 3): the factors of `quadratic_terms`."""

    def __call__(self, lab: Floats) -> Floats:
        factors = self.coefficients[self.objects.labels(lab)]
        return np.asarray(np.einsum("nt,ntc->nc", quadratic_terms(lab), factors), lab.dtype)


def find_classes(lab: Floats, options: PaperOptions) -> Classes:
    """Steps 1 to 3 of the paper, on (n, 3) colours."""
    centres = _STARTING_CENTRES
    while True:
        labels = Classes.around(centres).labels(lab)
        areas = np.bincount(labels, minlength=len(centres)) / len(lab)
        if len(centres) == 1 or areas.min() >= max(options.min_area, 1e-9):
            break
        centres = np.delete(centres, areas.argmin(), 0)
    found = [moments(lab[labels == k], np.ones(np.count_nonzero(labels == k))) for k in range(len(centres))]
    means, covariances = (np.array(column) for column in zip(*found, strict=True))
    if options.classifier == "euclid":
        return Classes.around(means)
    covariances += _FLAT * np.eye(3)
    offsets = np.linalg.slogdet(covariances)[1] / 2 - np.log(areas)
    return Classes(means, np.linalg.inv(covariances), offsets * (options.classifier == "bayes"))


def fit_paper(pairs: Pairs, options: PaperOptions, *, registered: bool) -> PaperMap:
    """Steps 1 to 6. Each class takes the same pixels from the other picture, as in the paper's section 6."""
    classes = find_classes(pairs.before.astype(np.float64), options)
    labels = classes.labels(pairs.before)
    used = np.unique(labels)
    coefficients = []
    for k in used:
        members = pairs[labels == k]
        if options.reject is not None:
            members = members[_near_their_mean(members, options.reject)]
        linear = _hotelling(members, registered)
        coefficients.append(_polynomial(members, linear) if options.polynomial else linear)
    kept = Classes(classes.means[used], classes.precisions[used], classes.offsets[used])
    return PaperMap(kept, np.array(coefficients, np.float32))


def _near_their_mean(members: Pairs, limit: float) -> Array:
    distances = np.zeros(len(members))
    for lab in (members.before, members.after):
        mean, covariance = moments(lab, members.weights)
        whitened = (lab - mean) @ np.linalg.cholesky(np.linalg.inv(covariance + _FLAT * np.eye(3)))
        distances = np.maximum(distances, np.linalg.norm(whitened, axis=1))
    return np.asarray(distances <= max(limit, distances.min()))


def _hotelling(members: Pairs, registered: bool) -> Floats:
    """The matrix of eq. 15. Of all pairings of the axes, the one that fits the pixel pairs best is taken;
    if the pixels do not correspond, the one that moves colours least.
    """
    mean, covariance = moments(np.hstack([members.before, members.after]), members.weights)
    ours, our_axes = np.linalg.eigh(covariance[:3, :3] + _FLAT * np.eye(3))
    theirs, their_axes = np.linalg.eigh(covariance[3:, 3:] + _FLAT * np.eye(3))
    scales = np.minimum(np.sqrt(theirs[:, None] / ours), _STEEPEST)  # eq. 13
    matrices = their_axes @ (_PAIRINGS * scales) @ our_axes.T
    together = (covariance[3:, :3] if registered else covariance[:3, :3]) + _FLAT * np.eye(3)
    return linear_coefficients(matrices[(matrices * together).sum((1, 2)).argmax()], mean[:3], mean[3:])


def _polynomial(members: Pairs, linear: Floats) -> Floats:
    """Least squares, staying with the matrix in directions along which the object does not vary."""
    design = quadratic_terms(members.before.astype(np.float64))
    ridge = np.diag([0] + [_POLYNOMIAL_RIDGE * len(design)] * 9)
    return np.asarray(linear + np.linalg.solve(design.T @ design + ridge, design.T @ (members.after - design @ linear)))
