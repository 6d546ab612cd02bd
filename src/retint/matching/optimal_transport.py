"""Pairing the objects of two different scenes, by unbalanced optimal transport between their patches."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from retint.colormap.pairs import draw
from retint.core.arrays import Array, Floats
from retint.matching.patches import Patches
from retint.vision.components import k_means

f32 = np.float32

SAMPLES = 200
_OBJECTS = 16
_COLOR_SPAN = 70
_TEMPERATURE = 0.03
_COLOR_PULL, _COLOR_REACH = 5, 10
_LEAST_SIMILARITY = 0.48
_SIMILARITY_OF = {"colors": 0.62, "masks": 0.8}
"""How far to trust partners that were not chosen by the backbone, on the scale of its cosines."""

Basis = Literal["features", "colors", "masks"]
Role = Literal["paired", "person", "unpaired"]


@dataclass(frozen=True, eq=False)
class SceneObject:
    """One object of the source, and what resembles it in the reference."""

    role: Role
    """A person and an object with no partner get only the overall grade."""
    members: Array
    """The indices of its patches."""
    area: float
    """Its share of the source."""
    mass: float
    """Its share of all that was paired."""
    similarity: float
    colors: Floats
    """(SAMPLES, 3), from dark to light: of those of its parts that found a partner."""
    partner: Floats | None
    """The same of the partner."""
    partner_shares: Floats
    """How much each patch of the reference belongs to the partner."""


def find_partners(source: Patches, reference: Patches, basis: Basis, rng: np.random.Generator) -> list[SceneObject]:
    """With the basis "masks", the user has said that the two belong together, people or not."""
    people, their_people = (patches.is_person & (basis != "masks") for patches in (source, reference))
    similarity = source.features @ reference.features.T
    allowed = people[:, None] == their_people
    plan = _transport(source, reference, similarity, allowed, balance=0.5 if basis == "features" else 0.9)
    things = np.flatnonzero(~people)
    groups = [np.flatnonzero(people)] if people.any() else []
    if len(things):
        looks = np.hstack([source.features[things], source.colors[things].mean(1) / _COLOR_SPAN])
        means, labels = k_means(looks, _OBJECTS, rng)
        groups += [things[labels == k] for k in range(len(means))]

    masses = np.array([plan[members].sum() for members in groups])
    likeness = np.array([np.vdot(plan[members], similarity[members]) for members in groups]) / (masses + 1e-30)
    if basis != "features":
        likeness[:] = _SIMILARITY_OF[basis]
    # Even between unrelated scenes, the most alike things say something about the light.
    enough = min(_LEAST_SIMILARITY, likeness.max() - 0.05)
    objects = []
    for members, mass, alike in zip(groups, masses, likeness, strict=True):
        found = mass > 1e-6 and alike >= enough
        ours = np.zeros(len(people), f32)
        ours[members] = plan[members].sum(1) if found else source.weights[members]
        theirs = plan[members].sum(0) * found
        objects.append(
            SceneObject(
                "person" if people[members[0]] else "paired" if found else "unpaired",
                members,
                float(source.weights[members].sum() / source.weights.sum()),
                float(mass),
                float(alike),
                sorted_colors(source, ours, rng),
                sorted_colors(reference, theirs, rng) if found else None,
                theirs,
            )
        )
    return objects


def sorted_colors(patches: Patches, shares: Floats, rng: np.random.Generator, count: int = SAMPLES) -> Floats:
    """Evenly spaced quantiles, by lightness, of the patches' colours."""
    used = shares > 0.003 * shares.max()
    colors = patches.colors[used].reshape(-1, 3)
    weights = (patches.color_weights[used] * (shares / patches.weights)[used, None]).reshape(-1)
    order = colors[:, 0].argsort(kind="stable")
    return np.asarray(colors[order[draw(weights[order], count, rng)]], np.float64)


def _transport(source: Patches, reference: Patches, similarity: Floats, allowed: Array, balance: float) -> Floats:
    """Sinkhorn's iteration with loose marginals, so that a patch like nothing else stays where it is.

    Among things of one kind, those of like colour go together: the red car with the red, not the blue one.
    """
    ours, theirs = (
        (patches.colors.reshape(-1, 2, 8, 3).mean(2) * np.array([0.8, 1, 1], f32)).reshape(-1, 6) / f32(_COLOR_REACH)
        for patches in (source, reference)
    )
    squares = ((ours * ours).sum(1)[:, None] + (theirs * theirs).sum(1)) / 2 - ours @ theirs.T
    scores = similarity / f32(_TEMPERATURE) - f32(_COLOR_PULL) * np.log1p(squares.clip(0))
    affinity = np.exp(np.maximum(scores - scores.max(), -40)) * allowed
    rows, row_weights, column_weights = source.weights, source.weights, reference.weights
    for _ in range(10):
        columns = column_weights * (rows @ affinity + f32(1e-18)) ** -balance
        rows = row_weights * (affinity @ columns + f32(1e-18)) ** -balance
    plan: Floats = rows[:, None] * affinity * columns
    plan /= plan.sum() + f32(1e-30)
    return plan
