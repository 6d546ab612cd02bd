"""The map between two different scenes."""

import numpy as np

from retint.color.baking import TableMap, bake, nearest_lab
from retint.color.space import SRGB, RgbSpace
from retint.colormap.object_map import bumps
from retint.core.arrays import Floats
from retint.matching.gaussian_process import Look, infer_look
from retint.matching.look import TERM_SIZES, to_lab, to_opponent
from retint.matching.neutral_axis import measure_neutral_axis
from retint.matching.observations import observe_neutrals, observe_objects
from retint.matching.optimal_transport import Basis, SceneObject, group_patches, pair_objects, sorted_colors
from retint.matching.patches import ScenePatches

f32 = np.float32

_COLOR_PULLS = (3, 5)
"""How much colour counts in choosing partners: at first, and again once the look is roughly known."""
_TABLE_SIZE = 33
_TONING_SAMPLES, _TONING_BUMPS = 2000, 8
_MONOCHROME_SCATTER = 1.0
"""In a*b*: a picture whose colours are within this of one curve along L* is grey or toned."""


def estimate_look(
    source: ScenePatches, reference: ScenePatches, basis: Basis, rng: np.random.Generator
) -> tuple[Look, list[SceneObject]]:
    """The look that the reference has and the source lacks, and the source's objects with their partners."""
    groups, weights = group_patches(source, rng), np.zeros(len(TERM_SIZES))
    ours, theirs = measure_neutral_axis(source, rng), measure_neutral_axis(reference, rng)
    for color_pull in _COLOR_PULLS:
        objects = pair_objects(source, groups, reference, basis, weights, color_pull, rng)
        look = infer_look(observe_objects(objects) + observe_neutrals(ours, theirs, objects), objects)
        weights = look.weights
    return look, objects


def find_toning(reference: ScenePatches, rng: np.random.Generator) -> Floats | None:
    """If a picture's colour follows from its lightness, as in a grey or sepia one: a* and b* along L*."""
    colors = to_lab(sorted_colors(reference, reference.weights, rng, _TONING_SAMPLES))
    design = bumps(colors[:, 0] / 100, _TONING_BUMPS).astype(np.float64)
    steps = np.diff(np.eye(_TONING_BUMPS), axis=0)
    tints: Floats = np.linalg.solve(design.T @ design + steps.T @ steps, design.T @ colors[:, 1:])
    scatter = np.sqrt(np.mean((design @ tints - colors[:, 1:]) ** 2))
    return tints if scatter < _MONOCHROME_SCATTER else None


def bake_look(look: Look, toning: Floats | None, space: RgbSpace) -> TableMap:
    def mapped(lab: Floats) -> Floats:
        # Looks are defined within sRGB. A colour beyond it moves as its nearest neighbour inside does.
        moved: Floats = lab + to_lab(look(to_opponent(lab))) - nearest_lab(lab, SRGB)
        if toning is not None:
            moved[:, 1:] = bumps(moved[:, 0] / 100, _TONING_BUMPS) @ toning
        return moved

    return TableMap(bake(mapped, space, _TABLE_SIZE), space)
