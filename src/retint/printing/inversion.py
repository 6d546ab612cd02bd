"""What to send to a printer so that it prints a wanted colour, or the nearest that it can."""

from collections.abc import Callable

import numpy as np

from retint.color.baking import LabMap, lab_to_linear, linear_to_lab
from retint.color.lut import Lut, identity_table
from retint.color.space import RgbSpace
from retint.core.arrays import Array, Floats
from retint.core.threads import parallel_map

f32 = np.float32

SIZE = 33
_BLACK_KNEE = 4
"""In L*: how far above the printer's black the tones are exact again."""
_EDGE_SOFTNESS = {"relative": 0.5, "perceptual": 15}
_BARRIERS = (600, 300, 100, 30, 10, 3, 1, 1, 1, 1)
_LONGEST_STEP = 0.15
_STEEPEST = 3 / (SIZE - 1)
_USUAL_CORRECTION = 0.14
"""On a scale of 0 to 1. A colour keeps its own numbers where a change gains less than the model's doubt."""
_LAB_LOW, _LAB_SPAN = np.array([[-20, -200, -200], [140, 400, 400]], f32)


def invert(printer: LabMap, space: RgbSpace, intent: str, doubt: Callable[[Floats], Floats]) -> Lut:
    """The table from wanted colours to the numbers to send, both encoded in `space`.

    `doubt` says by how many ΔE the model of the printer may be off at each colour.
    """
    nodes = identity_table(SIZE).reshape(-1, 3)
    lab = space.rgb_to_lab(nodes)
    parts = np.array_split(np.arange(len(nodes)), 8)
    printed = np.vstack(parallel_map(lambda part: printer(lab[part]), parts))
    forward = Lut(((printed - _LAB_LOW) / _LAB_SPAN).reshape(SIZE, SIZE, SIZE, 3))
    wanted = _within_tones(lab, max(float(printed[0, 0]), 0), intent)
    # The edge is hard at white, so that the paper stays bare.
    softness = _EDGE_SOFTNESS[intent] * (np.linalg.norm(lab - (100, 0, 0), axis=1) / 30).clip(0.01, 1)

    def solved(part: Array) -> Floats:
        tether = 10 + (doubt(lab[part]) / _USUAL_CORRECTION) ** 2
        return _solve(forward, wanted[part], nodes[part], softness[part], tether[:, None])

    table = np.vstack(parallel_map(solved, parts))
    table = nodes + _without_jumps((table - nodes).reshape(SIZE, SIZE, SIZE, 3)).reshape(-1, 3)
    table[-1] = 1
    return Lut(table.clip(0, 1).reshape(SIZE, SIZE, SIZE, 3))


def _without_jumps(shifts: Floats) -> Floats:
    """Where distant numbers print alike, neighbouring nodes may choose differently. Spread such steps out."""
    for _ in range(40):
        for axis in range(3):
            along = shifts.swapaxes(0, axis)
            steps = np.diff(along, axis=0)
            excess = (steps - steps.clip(-_STEEPEST, _STEEPEST)) / 2
            along[:-1] += excess
            along[1:] -= excess
    return shifts


def _within_tones(lab: Floats, black: float, intent: str) -> Floats:
    if intent == "perceptual":
        floor = lab_to_linear(np.array([black, 0, 0], f32))
        return linear_to_lab(floor + (1 - floor) * lab_to_linear(lab))
    top = black + _BLACK_KNEE
    share = (lab[:, 0] / top).clip(0, 1)
    # A slight slope at the printer's black, so that shadows keep their order, and a slope of 1 at the top.
    knee = black + _BLACK_KNEE * (0.3 * share + 0.7 * share ** ((top / _BLACK_KNEE - 0.3) / 0.7))
    return np.column_stack([np.where(share < 1, knee, lab[:, 0]), lab[:, 1:]]).astype(f32)


def _metric(lab: Floats) -> Floats:
    """(n, 3, 3): a small error's parts in lightness, chroma and hue, weighed about as in CIEDE2000.

    Near grey, colour counts more, so that a grey ramp gives up depth before it takes on a tint.
    """
    chroma, hue = np.hypot(lab[:, 1], lab[:, 2]), np.arctan2(lab[:, 2], lab[:, 1])
    cos, sin, zero = np.cos(hue), np.sin(hue), np.zeros_like(hue)
    grey = 1 + 2 * np.exp(-chroma / 4)
    lightness = np.stack([1 / (1 + 0.013 * np.abs(lab[:, 0] - 50)), zero, zero], 1)
    outwards = np.stack([zero, cos, sin], 1) * (grey / (1 + 0.045 * chroma))[:, None]
    around = np.stack([zero, -sin, cos], 1) * (grey / (1 + 0.015 * chroma))[:, None]
    return np.stack([lightness, outwards, around], 1)


def _solve(forward: Lut, wanted: Floats, start: Floats, softness: Floats, tether: Floats) -> Floats:
    """Gauss-Newton. A logarithmic barrier keeps it in the RGB cube, and is the knee at the gamut's edge."""
    metric, sent = _metric(wanted), (0.05 + 0.9 * start).astype(f32)
    steps = np.eye(3, dtype=f32)[:, None] / (SIZE - 1)
    diagonal = np.arange(3)
    for barrier in _BARRIERS:
        above, below = np.minimum(sent + steps, 1), np.maximum(sent - steps, 0)
        slopes = (forward.apply(above) - forward.apply(below)) * _LAB_SPAN / (above - below).sum(2, keepdims=True)
        jacobian = metric @ slopes.transpose(1, 2, 0)
        errors = metric @ (forward.apply(sent) * _LAB_SPAN + _LAB_LOW - wanted)[..., None]
        push = (barrier * softness / 2)[:, None]
        gradient = (jacobian.mT @ errors)[..., 0] + tether * (sent - start) + push * (1 / (1 - sent) - 1 / sent)
        hessian = jacobian.mT @ jacobian
        # A channel pressed against a wall is damped by that force, so that it only nears the wall.
        room = np.where(gradient > 0, sent, 1 - sent)
        hessian[:, diagonal, diagonal] += tether + push * (sent**-2 + (1 - sent) ** -2) + np.abs(gradient) / room / 2
        step = np.linalg.solve(hessian, gradient[..., None])[..., 0]
        moved = sent - step / np.maximum(1, np.abs(step).max(1, keepdims=True) / _LONGEST_STEP)
        sent = moved.clip(0.1 * sent + 1e-6, 0.9 + 0.1 * sent - 1e-6).astype(f32)
    return sent
