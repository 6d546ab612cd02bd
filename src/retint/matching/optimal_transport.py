"""Pairing the objects of two different scenes, by unbalanced optimal transport between their patches."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from retint.colormap.pairs import draw
from retint.core.arrays import Array, Floats
from retint.matching.look import apply_look
from retint.matching.patches import HAIR, SKIN, THING, ScenePatches
from retint.vision.components import k_means

f32 = np.float32

SAMPLES = 200
_THINGS = 10
_COLOR_SPAN = 70
"""In grouping patches, a colour difference of this size counts as much as a feature's whole length."""
_TEMPERATURE = 0.035
_BALANCE = 0.6
"""At 1 every patch of both pictures must find a partner, and at 0 only the most alike do."""
_COLOR_REACH = 10
_COLOR_AXES = np.array([0.8, 1, 1], f32)
"""Lightness differs more than colour between two views of one thing."""
_SINKHORN_ROUNDS = 10
_LEAST_SIMILARITY = 0.48
"""Below this cosine, two things have little more in common than their texture."""
_COLOR_SIMILARITY = 0.62
"""How far to trust partners that were chosen without the backbone, on the scale of its cosines."""

Basis = Literal["features", "colors"]
Role = Literal["paired", "person", "unpaired"]


@dataclass(frozen=True, eq=False)
class SceneObject:
    """One object of the source, and what resembles it in the reference."""

    kind: int
    members: Array
    """The indices of its patches."""
    area: float
    """Its share of the source."""
    mass: float
    """Its share of all that was transported."""
    similarity: float
    colors: Floats
    """(SAMPLES, 3) in opponent coordinates, from dark to light: of those of its parts that found a partner."""
    partner: Floats | None
    """The same of the partner."""
    partner_shares: Floats
    """How much each patch of the reference belongs to the partner."""

    @property
    def role(self) -> Role:
        return "person" if self.kind != THING else "unpaired" if self.partner is None else "paired"


def group_patches(source: ScenePatches, rng: np.random.Generator) -> list[Array]:
    """The patches of each object: skin, hair, and clusters of the rest by features and colour."""
    groups = [np.flatnonzero(source.kinds == kind) for kind in (SKIN, HAIR)]
    if len(things := np.flatnonzero(source.kinds == THING)):
        points = np.hstack([source.features[things], source.colors[things].mean(1) / _COLOR_SPAN])
        means, labels = k_means(points, _THINGS, rng)
        groups += [things[labels == k] for k in range(len(means))]
    return [members for members in groups if len(members)]


def pair_objects(
    source: ScenePatches,
    groups: list[Array],
    reference: ScenePatches,
    basis: Basis,
    look: Floats,
    color_pull: float,
    rng: np.random.Generator,
) -> list[SceneObject]:
    """Find each group's partner. The source's colours are compared as they are after `look`."""
    similarity = source.features @ reference.features.T
    ours, theirs = (patches.colors.reshape(2 * len(patches.cells), -1, 3).mean(1) for patches in (source, reference))
    scores = similarity / f32(_TEMPERATURE) - color_pull * _color_costs(apply_look(look, ours).astype(f32), theirs)
    plan = _sinkhorn(scores, source.kinds[:, None] == reference.kinds, source.weights, reference.weights)
    objects = []
    for members in groups:
        moved = plan[members]
        mass = float(moved.sum())
        alike = (
            float(np.vdot(moved, similarity[members])) / (mass + 1e-30) if basis == "features" else _COLOR_SIMILARITY
        )
        is_paired = mass > 1e-9 and alike >= _LEAST_SIMILARITY
        shares, partner_shares = np.zeros(len(plan), f32), moved.sum(0) * is_paired
        shares[members] = moved.sum(1) if is_paired else source.weights[members]
        objects.append(
            SceneObject(
                int(source.kinds[members[0]]),
                members,
                float(source.weights[members].sum() / source.weights.sum()),
                mass,
                alike,
                sorted_colors(source, shares, rng),
                sorted_colors(reference, partner_shares, rng) if is_paired else None,
                partner_shares,
            )
        )
    return objects


def sorted_colors(patches: ScenePatches, shares: Floats, rng: np.random.Generator, count: int = SAMPLES) -> Floats:
    """Evenly spaced quantiles, by lightness, of the patches' colours."""
    used = shares > 0.003 * shares.max()
    colors = patches.colors[used].reshape(-1, 3)
    weights = (patches.color_weights[used] * (shares / patches.weights)[used, None]).reshape(-1)
    order = colors[:, 0].argsort(kind="stable")
    return np.asarray(colors[order[draw(weights[order], count, rng)]], np.float64)


def _color_costs(ours: Floats, theirs: Floats) -> Floats:
    """Among things of one kind, those of like colour go together: the red car with the red, not the blue one.

    Each patch comes as two rows: the colours of its darker and of its lighter half.
    """
    ours, theirs = ((halves * _COLOR_AXES / f32(_COLOR_REACH)).reshape(-1, 6) for halves in (ours, theirs))
    squares = ((ours * ours).sum(1)[:, None] + (theirs * theirs).sum(1)) / 2 - ours @ theirs.T
    return np.asarray(np.log1p(squares.clip(0)))


def _sinkhorn(scores: Floats, allowed: Array, row_weights: Floats, column_weights: Floats) -> Floats:
    """The transport plan, with loose marginals, so that a patch like nothing else stays where it is."""
    affinity = np.exp(np.maximum(scores - scores.max(), -40)) * allowed
    rows = row_weights
    for _ in range(_SINKHORN_ROUNDS):
        columns = column_weights * (rows @ affinity + f32(1e-18)) ** -_BALANCE
        rows = row_weights * (affinity @ columns + f32(1e-18)) ** -_BALANCE
    plan: Floats = rows[:, None] * affinity * columns
    plan /= plan.sum() + f32(1e-30)
    return plan
