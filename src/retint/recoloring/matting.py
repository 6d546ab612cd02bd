"""Unmixing the pixels at an object's edge into the object and what lies behind it."""

from dataclasses import dataclass

import cv2
import numpy as np

from retint.color.space import RgbSpace
from retint.core.arrays import Array, Floats
from retint.recoloring.material import chromaticity, few, has_earth_hue
from retint.recoloring.scene import Box, Scene, pixel_bounds
from retint.vision.filters import blur, resize
from retint.vision.regions import distance_to

f32 = np.float32

_MIXED, _BLEED, _SPILL = 2.5, 6.0, 9.0
"""How many pixels from the outline a pixel may be mixed, hold the object's blurred chroma, or be lit by the object."""
_GREY_CHROMA, _SPILL_COSINE = 10, 0.85
"""A greyer object casts no colour, and a tint further from its hue is the background's own."""
_DARK_PRINT, _SKIN_CHROMA = 25, 30
"""Below this L* a thin stroke is lettering. Above it, this much of an earth hue may be skin, and is never removed."""
_HALO_KEPT = 0.4
"""Of the background's detail at the outline. Most of it is the halo of sharpening, which suits only the old colour."""
_LOCAL_SIGMA = 1.6
_LEAST_CONTRAST = 0.06
"""In encoded values. Where both sides differ by less, the outline decides a pixel's share, and not its colour."""

_MISFIT_WEIGHT = 12

_TO_YCC = np.array([[0.299, 0.587, 0.114], [-0.169, -0.331, 0.5], [0.5, -0.419, -0.081]], f32).T
_FROM_YCC = np.linalg.inv(_TO_YCC)
_CHANNEL_WEIGHTS = np.array([1, 0.6, 0.6], f32)
"""Cameras and JPEG blur chroma, so luma says more about where an edge is."""


@dataclass(frozen=True, eq=False)
class Matte:
    """One object, described on a grid over its box so that pixels of any size can be unmixed."""

    box: Box
    depth: Floats
    """(rows, columns) the distance to the outline in cells: positive inside, and negative outside."""
    foreground: Floats
    """(rows, columns, 3) the CIELAB of the object's unmixed pixels nearby."""
    background: Floats
    """(rows, columns, 3) the same for what is not the object."""
    spill: Floats
    """(rows, columns, 2) the a*b* that the object has cast on its background."""
    colors: Floats
    """(n, 3) a sample of the object's CIELAB."""

    def mask(self, shape: tuple[int, int]) -> Floats:
        """The object over the whole photo at (height, width), in 0..1, as for drawing its outline."""
        top, left, bottom, right = pixel_bounds(self.box, shape)
        whole = np.zeros(shape, f32)
        if bottom > top and right > left:
            whole[top:bottom, left:right] = resize(np.clip(0.5 + self.depth / 2, 0, 1), (bottom - top, right - left))
        return whole

    def planes(self, space: RgbSpace) -> Floats:
        """(rows, columns, 9), for `unmix`."""
        near = np.abs(self.depth) < _SPILL + 2
        planes = np.zeros((*self.depth.shape, 9), f32)
        planes[..., 0] = self.depth
        clean = self.background[near] - np.pad(self.spill[near], ((0, 0), (1, 0)))
        front, back, clean = (
            space.lab_to_rgb(each) @ _TO_YCC for each in (self.foreground[near], self.background[near], clean)
        )
        planes[near, 1:] = np.hstack([front, back, (back - clean)[:, 1:]])
        return planes


def estimate_matte(view: Scene, mask: Array) -> Matte:
    """From an object's pixels in its close-up."""
    hidden = view.opacity == 0
    covered = mask | (hidden & (distance_to(mask) < _SPILL))  # the edge of a cut-out is mixed with nothing
    depth = np.where(covered, distance_to(~covered) - f32(0.5), f32(0.5) - distance_to(covered))
    foreground = _local_mean(view.lab, mask * _purity(depth))
    contrast = np.linalg.norm(view.lab - foreground, axis=2)
    background = _local_mean(view.lab, ~covered * _purity(-depth) * (contrast + 3) ** 2)
    spill = _spill(view.lab, depth, foreground, background)
    pure = mask & (depth >= min(1.5, np.median(depth[mask])))
    return Matte(view.box, blur(depth, 0.7), foreground, background, spill, few(view.lab[pure]))


def _spill(lab: Floats, depth: Floats, foreground: Floats, background: Floats) -> Floats:
    """The object's hue in the background beside it, as far as it is missing further out."""
    beyond = (depth < -_SPILL).astype(f32)
    sums = blur(np.dstack([chromaticity(lab) * beyond[..., None], beyond]), _SPILL * 0.43)
    near, own = chromaticity(background), chromaticity(foreground)
    # Nothing lies beyond a thin stroke. Dark lettering is taken to be neutral, and fingers to be as they are.
    otherwise = near * np.clip(background[..., :1] / _DARK_PRINT - 1, 0, 1)
    far = (sums[..., :2] + f32(1e-3) * otherwise) / (sums[..., 2:] + f32(1e-3))
    chroma = np.linalg.norm(own, axis=2, keepdims=True)
    hue = own / np.maximum(chroma, f32(_GREY_CHROMA))
    excess = np.sum((near - far) * hue, axis=2, keepdims=True).clip(0, chroma)
    cosine = excess / (np.linalg.norm(near - far, axis=2, keepdims=True) + f32(1e-3))
    excess *= np.clip((cosine - _SPILL_COSINE) / (0.97 - _SPILL_COSINE), 0, 1)
    saturation = np.linalg.norm(near, axis=2, keepdims=True)
    may_be_skin = has_earth_hue(background)[..., None] & (background[..., :1] > _DARK_PRINT) & (own[..., :1] > 0)
    excess = np.minimum(excess, np.maximum(saturation - _SKIN_CHROMA * may_be_skin, 0))
    return np.asarray(
        hue * excess * np.linalg.norm(background[..., 1:], axis=2, keepdims=True) / (saturation + f32(1e-3)), f32
    )


def _purity(depth: Floats) -> Floats:
    """Pixels at the outline count only where a part is too thin to have others."""
    return np.asarray(np.exp(3 * (depth.clip(-1, _MIXED) - f32(_MIXED))))


def _local_mean(lab: Floats, weights: Floats) -> Floats:
    size = (2 * int(_SPILL + 3) + 1,) * 2
    sums = cv2.GaussianBlur(np.dstack([lab * weights[..., None], weights]).astype(f32), size, _LOCAL_SIGMA)
    return np.asarray(sums[..., :3] / np.maximum(sums[..., 3:], f32(1e-25)))


def is_reached(depth: Floats) -> Array:
    """Which pixels may change."""
    return np.asarray(depth > -_SPILL)


def unmix(rgb: Floats, planes: Floats) -> tuple[Floats, Floats, Floats]:
    """Split (n, 3) encoded pixels, given their (n, 9) `Matte.planes`.

    Returns the object's share (n, 1), its colour, and the colour behind it, which is freed of the object's chroma.
    """
    alpha, front, back = np.ones((len(rgb), 1), f32), rgb.copy(), rgb.copy()
    edge = planes[:, 0] < _MIXED
    depth = planes[edge, :1]
    pixel, near, far, spill = rgb[edge] @ _TO_YCC, planes[edge, 1:4], planes[edge, 4:7], planes[edge, 7:]
    axis = (near - far) * _CHANNEL_WEIGHTS
    by_outline = np.clip(0.5 + depth / f32(1.5), 0, 1)
    along, length = _dot(pixel - far, axis), _dot(near - far, axis)
    # A pixel that is no mixture of the two is a third thing, such as a thin shadow, so the outline decides.
    misfit = pixel - far - np.clip(along / (length + f32(1e-9)), 0, 1) * (near - far)
    trust = _LEAST_CONTRAST**2 + _MISFIT_WEIGHT * _dot(misfit, misfit)
    share = (along + trust * by_outline) / (length + trust)
    share = np.clip(
        share, np.clip((depth - 1) / f32(_MIXED - 1), 0, 1), np.clip((depth + _MIXED) / f32(_MIXED - 1), 0, 1)
    )

    # What the mixture does not explain is texture, and goes to each side by its share.
    rest = (pixel - far - share * (near - far)) / (share**2 + (1 - share) ** 2)
    behind = (1 - share) * rest * np.clip(-depth / f32(_MIXED), _HALO_KEPT, 1)
    tint = (near - far)[:, 1:]
    bled = tint * np.maximum(_dot(behind[:, 1:], tint), 0) / (_dot(tint, tint) + f32(_LEAST_CONTRAST**2))
    behind[:, 1:] -= spill * np.clip((depth + _SPILL) / f32(_MIXED), 0, 1)
    behind[:, 1:] -= bled * np.clip((depth + _BLEED) / f32(_MIXED), 0, 1)
    alpha[edge], front[edge], back[edge] = share, (near + share * rest) @ _FROM_YCC, (far + behind) @ _FROM_YCC
    return alpha, front, back


def _dot(one: Floats, other: Floats) -> Floats:
    return np.asarray(np.einsum("ij,ij->i", one, other)[:, None])
