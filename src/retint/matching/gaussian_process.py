"""The look that best explains the observations: Gaussian process regression, averaged over hypotheses."""

from dataclasses import dataclass

import numpy as np

from retint.core.arrays import Floats
from retint.matching.look import IS_LIGHT, TERM_SIZES, apply_look, look_terms
from retint.matching.observations import USUAL_SIMILARITY, Observation, mean_similarity
from retint.matching.optimal_transport import SceneObject


@dataclass(frozen=True)
class _Hypothesis:
    """The sizes of each part, as multiples of the usual ones, and minus the logarithm of its prior odds."""

    light: float
    grade: float
    own_shifts: float
    cost: float


_HYPOTHESES = (
    _Hypothesis(light=1.3, grade=0.02, own_shifts=0, cost=0),
    _Hypothesis(light=0.15, grade=1, own_shifts=0, cost=0),
    _Hypothesis(light=1, grade=1, own_shifts=0, cost=2),
    _Hypothesis(light=2.5, grade=2, own_shifts=0, cost=5),
    _Hypothesis(light=1, grade=1, own_shifts=1, cost=3),
)
_TEMPERING = 0.5
"""The observations are less independent than modelled, so the hypotheses' likelihoods are raised to this power."""
_ROUNDS = 3

_OWN_SIZES = np.array([8, 20, 20])
_OWN_REACH = np.array([40, 25, 25])
_OWN_SIMILARITY = 0.55
"""Only an object at least this like its partner may get a shift of its own."""
_OWN_SCENE_SIMILARITIES = (0.45, 0.55)
"""And only if the scenes are alike too: any two plain areas are similar, be they a sky and a tablecloth."""
_BYSTANDER_REACH = np.array([25, 10, 10])

_CONTENT_SIZES = np.array([0.02, 0.006, 0.003, 0.036])
"""Two scenes' things also differ all together, with no look: in exposure, temperature, tint and saturation."""
_CONTENT_GROWTH = 7.2
"""How steeply those sizes grow as the scenes become less alike."""


@dataclass(frozen=True, eq=False)
class Look:
    """A function on (n, 3) opponent colours: the light and the grade, plus the objects' own shifts."""

    weights: Floats
    """Of `look_terms`."""
    centres: Floats
    """(k, 3): the colours of the objects that have shifts of their own."""
    shifts: Floats
    """(3, k)"""
    bystanders: Floats
    """The colours of people and of unpaired objects, which those shifts leave alone."""

    def __call__(self, colors: Floats) -> Floats:
        own = _memberships(colors, self.centres, self.bystanders) @ self.shifts.T
        return np.asarray(apply_look(self.weights, colors) + own)


def infer_look(observations: list[Observation], objects: list[SceneObject]) -> Look:
    """The posterior mean."""
    free = [each for each in objects if each.role == "paired" and each.similarity >= _OWN_SIMILARITY]
    centres, bystanders = (
        np.reshape([each.colors.mean(0) for each in some], (-1, 3))
        for some in (free, [each for each in objects if each.role != "paired"])
    )
    similarity = mean_similarity(objects)
    content = _CONTENT_SIZES * np.exp(_CONTENT_GROWTH * (USUAL_SIMILARITY - similarity))
    own = np.repeat(_OWN_SIZES, len(centres)) * np.interp(similarity, _OWN_SCENE_SIMILARITIES, (0, 1))
    sizes = np.array(
        [np.r_[TERM_SIZES * np.where(IS_LIGHT, h.light, h.grade), h.own_shifts * own, content] for h in _HYPOTHESES]
    )
    systems = [_whitened(each, centres, bystanders) for each in observations]
    solution = _posterior_mean(systems, np.array([each.tails for each in observations]), sizes)
    weights, shifts, _ = np.split(solution, [len(TERM_SIZES), -len(content)])
    return Look(weights, centres, shifts.reshape(3, -1), bystanders)


def _memberships(colors: Floats, centres: Floats, bystanders: Floats) -> Floats:
    def nearness(others: Floats, reach: Floats) -> Floats:
        return np.asarray(np.exp(-(((colors[:, None] - others) / reach) ** 2).sum(2) / 2))

    near = nearness(centres, _OWN_REACH)
    spared = nearness(bystanders, _BYSTANDER_REACH).max(1, initial=0, keepdims=True)
    return np.asarray(near * (1 - spared) / np.sqrt(1 + (near * near).sum(1, keepdims=True)))


def _whitened(seen: Observation, centres: Floats, bystanders: Floats) -> Floats:
    """The design matrix, with the observed shifts as its last column, scaled to independent unit errors.

    Both pictures' colours have errors. The terms are taken half way between them, as in Deming regression:
    taken at the source's colours, they would read a poor pairing as lost saturation and contrast.
    """
    middle = (seen.before + seen.after) / 2
    terms = look_terms(middle)
    own = np.einsum("nk,cd->ncdk", _memberships(seen.before, centres, bystanders), np.eye(3))
    content = np.dstack([terms[..., IS_LIGHT], middle * (0, 1, 1)])
    columns = terms, seen.is_thing * own.reshape(len(middle), 3, -1), seen.is_thing * content, seen.after - seen.before
    return np.linalg.solve(np.linalg.cholesky(seen.covariance), np.dstack(columns).reshape(middle.size, -1))


def _posterior_mean(systems: list[Floats], tails: Floats, sizes: Floats) -> Floats:
    """`sizes` are (hypotheses, unknowns). Reweighting each observation gives it Student's t errors."""
    stacked, lengths = np.vstack(systems), np.array([len(system) for system in systems])
    design, shifts, owners = stacked[:, :-1], stacked[:, -1], np.repeat(np.arange(len(systems)), lengths)
    costs, trust = np.array([each.cost for each in _HYPOTHESES]), np.ones(len(systems))
    for _ in range(_ROUNDS):
        weighted = design.T * trust[owners]
        precisions = weighted @ design * sizes[:, None] * sizes[..., None] + np.eye(sizes.shape[1])
        pulls = weighted @ shifts * sizes
        solutions = np.linalg.solve(precisions, pulls[..., None])[..., 0]
        logs = _TEMPERING * ((solutions * pulls).sum(1) - np.linalg.slogdet(precisions)[1]) / 2 - costs
        mean: Floats = np.average(solutions * sizes, 0, np.exp(logs - logs.max()))
        trust = (tails + lengths) / (tails + np.bincount(owners, (shifts - design @ mean) ** 2))
    return mean
