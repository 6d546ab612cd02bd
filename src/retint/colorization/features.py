"""The planes that `local` and `semantic` learn from, and the traits by which regions are told apart."""

import numpy as np

from retint.colorization.grey_image import GreyImage
from retint.colorization.patch_index import Patches, PatchIndex, PatchVotes
from retint.colorization.tokens import BLOCKS
from retint.core.arrays import Floats
from retint.forest.stack import Stack
from retint.vision.backbone import WIDTH
from retint.vision.components import principal_axes
from retint.vision.filters import resize
from retint.vision.planes import LOCAL_PLANES, surface_planes

f32 = np.float32
_TRAITS = 15
_COMPONENTS = 32
GUESS = slice(-2, None)
"""Among semantic planes, the a*b* that the backbone alone suggests."""


def plane_count(*, semantic: bool) -> int:
    return LOCAL_PLANES + 1 + semantic * (14 + _COMPONENTS)


def patches_of(view: GreyImage, tokens: Floats) -> Patches:
    return Patches(tokens, resize(view.lightness, tokens.shape) / f32(100))


def planes_of(view: GreyImage, recall: PatchVotes | None) -> Floats:
    """(height, width, plane_count)"""
    planes = [view.lightness, view.local_planes]
    if recall is not None:
        close, broad = (view.tones.read(recall.votes[:, :, n]) for n in range(2))
        untoned = recall.votes[:, :, 0].sum(2)[..., :2]
        strongest = recall.components[..., :_COMPONENTS]
        enlarged = view.tones.enlarge(np.dstack([recall.regressed, untoned, recall.similarity, strongest]))
        guess = (enlarged[..., :2] + close + broad) / 3
        a, b = guess[..., 0], guess[..., 1]
        planes += [enlarged, close, broad, np.hypot(a, b), a + b, a - b, guess]  # trees only cut along planes
    return np.dstack(planes)


def ranges_of(planes: Floats) -> Floats:
    """(2, planes): the values that become 0 and 255, from a sample of pixels."""
    ordered = np.sort(np.ascontiguousarray(planes.T))
    return np.ascontiguousarray(ordered[:, [len(planes) // 1000, -1 - len(planes) // 1000]].T)


def stack_of(planes: Floats, ranges: Floats) -> Stack:
    scaled = planes - ranges[0]
    scaled *= 255 / np.maximum(ranges[1] - ranges[0], f32(1e-6))
    return Stack([np.clip(scaled, 0, 255, out=scaled).astype(np.uint8)])


def traits_and_strangeness(view: GreyImage, patches: Patches, memory: PatchIndex) -> tuple[Floats, Floats]:
    """Traits lie along the picture's own strongest axes, so they also tell apart things that no reference shows."""
    rows = patches.tokens.reshape(patches.lightness.size, -1)
    # The last two blocks say most about what a thing is, and least about where.
    rows = rows[:, -2 * WIDTH :] * f32(np.sqrt(len(BLOCKS) / 2))
    rows -= rows.mean(0)
    axes, _ = principal_axes(rows[:: -(-len(rows) // 400)], _TRAITS, np.random.default_rng(0))
    traits = (rows @ axes).reshape(*patches.lightness.shape, -1)
    enlarged = view.tones.enlarge(np.dstack([traits, memory.strangeness(patches)]))
    # Rock against a sky of the same grey has an outline only in its roughness.
    roughness = 1.5 * surface_planes(view.grey, view.shape)[..., 1]
    return np.dstack([enlarged[..., :-1], roughness]), enlarged[..., -1].copy()
