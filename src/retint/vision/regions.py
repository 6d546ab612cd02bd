"""Morphology on masks. Most distances scale with a mask's size, which is the side of a square of its area."""

import cv2
import numpy as np

from retint.core.arrays import Array, Floats

_MOST_PARTS = 16


def distance_to(mask: Array) -> Floats:
    """From each pixel to the nearest true one."""
    distances = cv2.distanceTransform((~mask).astype(np.uint8), cv2.DIST_L2, 5)
    return np.minimum(distances, np.float32(sum(mask.shape)))


def dilated(mask: Array, share: float) -> Array:
    """Grown by a share of its size, and two pixels."""
    return np.asarray(distance_to(mask) <= share * np.sqrt(mask.sum()) + 2)


def eroded(mask: Array, share: float) -> Array:
    """Shrunk by a share of its size, but never to nothing."""
    depth = distance_to(~mask)
    return np.asarray(depth > min(share * np.sqrt(mask.sum()), depth.max() / 2))


def shrunk(mask: Array, pixels: int) -> Array:
    """A uint8 mask without this many pixels along its outline, which includes the picture's edge."""
    return cv2.erode(mask, np.ones((2 * pixels + 1,) * 2, np.uint8), borderType=cv2.BORDER_CONSTANT, borderValue=0)


def opened(mask: Array, radius: float) -> Array:
    """Without whatever is thinner than twice this many pixels."""
    return np.asarray(distance_to(distance_to(~mask) > radius) <= radius)


def largest_parts(mask: Array) -> list[Array]:
    _, labels, stats, _ = cv2.connectedComponentsWithStats(mask.astype(np.uint8))
    return [labels == label for label in 1 + np.argsort(-stats[1:, cv2.CC_STAT_AREA])[:_MOST_PARTS]]


def parts_touching(mask: Array, where: Array | tuple[int, int]) -> Array:
    labels = cv2.connectedComponents(mask.astype(np.uint8))[1]
    return np.asarray(np.isin(labels, np.unique(labels[where])) & mask)
