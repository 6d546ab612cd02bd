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


def guided_coefficients(guide: Floats, planes: Floats, radius: int, epsilon: float) -> tuple[Floats, Floats]:
    """Slopes and intercepts that give `planes` (h, w, n) from `guide` (h, w) near each pixel (He et al., 2010).

    They are smooth, so they can be enlarged and applied to a guide of any size.
    """
    guide_mean = box_mean(guide, radius)
    variance = box_mean(guide * guide, radius) - guide_mean * guide_mean + f32(epsilon)
    # NumPy broadcasts slowly along so short an axis.
    guide, guide_mean, variance = (
        cv2.merge([each] * planes.shape[2]).reshape(planes.shape) for each in (guide, guide_mean, variance)
    )
    planes_mean = box_mean(planes, radius)
    slopes = (box_mean(planes * guide, radius) - planes_mean * guide_mean) / variance
    return box_mean(slopes, radius), box_mean(planes_mean - slopes * guide_mean, radius)


def guided_filter(guide: Floats, planes: Floats, radius: int, epsilon: float) -> Floats:
    slopes, intercepts = guided_coefficients(guide, planes, radius, epsilon)
    filtered: Floats = slopes * guide[..., None] + intercepts
    return filtered


def smooth_within_edges(planes: Floats, across: Floats, down: Floats) -> Floats:
    """Nearly the most likely state of a Gaussian random field: close to `planes` (h, w, n), with each pixel tied
    to its right neighbour by `across` (h, w - 1) and to the one below by `down` (h - 1, w).

    Rows and columns are solved in turn, with ever weaker ties (Min et al., 2014).
    """
    state = np.array(planes, f32, order="C")
    ties = [np.ascontiguousarray(down, f32), np.ascontiguousarray(across.T, f32)]
    for share in (16 / 42, 4 / 42, 1 / 42):
        for tie in ties:
            _solve_columns(state, tie * f32(share), np.empty(state.shape[:2], f32))
            state = np.ascontiguousarray(state.swapaxes(0, 1))
    return state


@kernel
def _solve_columns(state: Floats, ties: Floats, carry: Floats) -> None:
    """Thomas's algorithm on all columns side by side."""
    height, width, depth = state.shape
    for y in range(height):
        previous = max(y - 1, 0)
        for x in range(width):
            above = ties[y - 1, x] if y else f32(0)
            below = ties[y, x] if y < height - 1 else f32(0)
            scale = f32(1) / (f32(1) + below + (above * (f32(1) - carry[previous, x]) if y else f32(0)))
            carry[y, x] = below * scale
            for n in range(depth):
                state[y, x, n] = (state[y, x, n] + above * state[previous, x, n]) * scale
    for y in range(height - 2, -1, -1):
        for x in range(width):
            for n in range(depth):
                state[y, x, n] += carry[y, x] * state[y + 1, x, n]
