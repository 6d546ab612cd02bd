"""Resizing and edge-aware filters on float32 planes."""

import cv2
import numpy as np

from retint.core.arrays import Array, Floats
from retint.core.kernels import kernel

f32 = np.float32


def scaled_shape(shape: tuple[int, ...], long_side: float) -> tuple[int, int]:
    height, width = (max(1, round(long_side * side / max(shape[:2]))) for side in shape[:2])
    return height, width


def shape_of_area(shape: tuple[int, ...], area: float) -> tuple[int, int]:
    """A grid of about `area` cells and the same proportions, so that a panorama keeps some height."""
    aspect = min(max(shape[:2]) / min(shape[:2]), 16)
    return scaled_shape(shape, np.sqrt(area * aspect))


def resize(planes: Array, shape: tuple[int, ...]) -> Array:
    """To (height, width): by area when shrinking, bilinear when enlarging."""
    shrinks = shape[0] < planes.shape[0] or shape[1] < planes.shape[1]
    most = 4 if shrinks else 128  # OpenCV's limits
    if planes.ndim == 3 and planes.shape[2] > most:
        return np.dstack([resize(planes[..., n : n + most], shape) for n in range(0, planes.shape[2], most)])
    resized = cv2.resize(planes, (shape[1], shape[0]), interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR)
    return resized.reshape(*shape[:2], *planes.shape[2:])


def blur(planes: Floats, sigma: float) -> Floats:
    """A Gaussian blur. A wide one runs on a smaller copy."""
    if sigma < 4:
        return cv2.GaussianBlur(planes, (0, 0), sigma).reshape(planes.shape)
    small = resize(planes, scaled_shape(planes.shape, max(planes.shape[:2]) * 2 / sigma))
    return resize(blur(small, 1.9), planes.shape)


def box_mean(planes: Floats, radius: int) -> Floats:
    return cv2.blur(planes, (2 * radius + 1, 2 * radius + 1)).reshape(planes.shape)


def guided_coefficients(guide: Floats, planes: Floats, radius: int, epsilon: float) -> Floats:
    """The n slopes and then the n intercepts that give `planes` (h, w, n) from `guide` (h, w) near each pixel.

    They are smooth, so they can be enlarged and applied to a guide of any size (He et al., 2010).
    """
    guide_mean = box_mean(guide, radius)
    variance = box_mean(guide * guide, radius) - guide_mean * guide_mean + f32(epsilon)
    slopes, intercepts = [], []
    for plane in cv2.split(planes):  # NumPy broadcasts slowly along a short last axis
        mean = box_mean(plane, radius)
        slopes.append((box_mean(plane * guide, radius) - mean * guide_mean) / variance)
        intercepts.append(mean - slopes[-1] * guide_mean)
    return box_mean(cv2.merge(slopes + intercepts), radius)


def guided_filter(guide: Floats, planes: Floats, radius: int, epsilon: float) -> Floats:
    slopes, intercepts = np.split(guided_coefficients(guide, planes, radius, epsilon), 2, 2)
    filtered: Floats = slopes * guide[..., None] + intercepts
    return filtered


def smooth_within_edges(planes: Floats, across: Floats, down: Floats) -> Floats:
    """Nearly the most likely state of a Gaussian random field: close to `planes` (h, w, n), with each pixel tied
    to its right neighbour by `across` (h, w - 1) and to the one below by `down` (h - 1, w).

    Rows and columns are solved in turn, with ever weaker ties (Min et al., 2014).
    """
    state = np.array(np.moveaxis(planes, 2, 0), f32, order="C")
    ties = [np.ascontiguousarray(down, f32), np.ascontiguousarray(across.T, f32)]
    spare, carry = np.empty_like(state), np.empty(state[0].size, f32)
    for share in (16 / 42, 4 / 42, 1 / 42):
        for tie in ties:
            depth, height, width = state.shape
            _solve_columns(state, tie, f32(share), carry.reshape(height, width))
            turned = spare.reshape(depth, width, height)
            for plane, target in zip(state, turned, strict=True):
                cv2.transpose(plane, target)
            state, spare = turned, state
    return np.stack(list(state), 2)


@kernel
def _solve_columns(state: Floats, ties: Floats, share: np.float32, carry: Floats) -> None:
    """Thomas's algorithm on all columns of (n, h, w) planes side by side."""
    depth, height, width = state.shape
    above, scale = np.zeros(width, f32), np.ones(width, f32)
    for y in range(height):
        for x in range(width):
            scale[x] = f32(1) + (above[x] * (f32(1) - carry[y - 1, x]) if y else f32(0))
        for x in range(width):
            below = share * ties[y, x] if y < height - 1 else f32(0)
            scale[x] = f32(1) / (scale[x] + below)
            carry[y, x] = below * scale[x]
        for n in range(depth):
            row, previous = state[n, y], state[n, max(y - 1, 0)]
            for x in range(width):
                row[x] = (row[x] + above[x] * previous[x]) * scale[x]
        for x in range(width if y < height - 1 else 0):
            above[x] = share * ties[y, x]
    for n in range(depth):
        for y in range(height - 2, -1, -1):
            row, following = state[n, y], state[n, y + 1]
            for x in range(width):
                row[x] += carry[y, x] * following[x]
