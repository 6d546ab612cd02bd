"""The map between two different scenes."""

import numpy as np

from retint.colormap.object_map import ObjectMap, bumps
from retint.colormap.pairs import Pairs
from retint.colormap.regression import MapPrior, fit_map, probe_colors
from retint.core.arrays import Floats
from retint.matching.gaussian_process import infer_grade
from retint.matching.optimal_transport import SceneObject, sorted_colors
from retint.matching.patches import Patches

f32 = np.float32

_PRIOR = MapPrior(objects=16, observations=2000, least_slope=0.2)
_MONOCHROME_SCATTER = 1.0
_TINT_BUMPS = 8


def scene_map(source: Patches, reference: Patches, objects: list[SceneObject], rng: np.random.Generator) -> ObjectMap:
    """The inferred grade, put into the form that all maps have, which also makes lightness rise."""
    has_people = any(each.role == "person" for each in objects)
    ours, theirs = (patches.weights * ~(patches.is_person & has_people) for patches in (source, reference))
    ends = None
    if ours.any() and theirs.any():
        ends = (
            _ends(sorted_colors(source, ours, rng, 1000)),
            _ends(sorted_colors(reference, theirs, rng, 1000)),
        )
    seen = sorted_colors(source, source.weights, rng, 2000).astype(f32)
    before = np.vstack([seen, probe_colors()])
    after = infer_grade(objects, ends)(before)
    # Near black there is little room for colour, and asking for more would lift the shadows.
    room = np.maximum(np.hypot(before[:, 1], before[:, 2]), 2 + 1.5 * after[:, 0])
    after[:, 1:] *= np.minimum(1, room / (np.hypot(after[:, 1], after[:, 2]) + f32(1e-6)))[:, None]
    if (tints := _toning(sorted_colors(reference, reference.weights, rng, 2000))) is not None:
        after[:, 1:] = bumps(after[:, 0] / 100, _TINT_BUMPS) @ tints
    weights = np.where(np.arange(len(before)) < len(seen), f32(1), f32(0.2))
    return fit_map(Pairs(before, after, weights), _PRIOR, rng)


def _ends(colors: Floats) -> Floats:
    """Near black and near white, but short of a small lamp or a glint."""
    return np.array([np.median(colors[2:10], 0), np.median(colors[-25:-10], 0)])


def _toning(colors: Floats) -> Floats | None:
    """If a picture's colour follows from its lightness, as in a grey or sepia one: a* and b* along L*."""
    design = bumps((colors[:, 0] / 100).astype(f32), _TINT_BUMPS).astype(np.float64)
    steps = np.diff(np.eye(_TINT_BUMPS), axis=0)
    tints: Floats = np.linalg.solve(design.T @ design + steps.T @ steps, design.T @ colors[:, 1:])
    scatter = np.sqrt(np.mean((design @ tints - colors[:, 1:]) ** 2))
    return tints if scatter < _MONOCHROME_SCATTER else None
