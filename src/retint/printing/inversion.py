"""What to send to a printer so that it prints a wanted colour, or the nearest that it can."""

import numpy as np

from retint.color.baking import lab_to_linear, linear_to_lab
from retint.color.lut import Lut, identity_table
from retint.core.arrays import Array, Floats
from retint.core.threads import parallel_map
from retint.printing.printer import Printer

f32 = np.float32

INTENTS = ("relative", "perceptual")
SIZE = 33

# Gamut mapping.
_BLACK_KNEE = 4
"""In L*: how far above the printer's black the tones are exact again."""
_BLACK_SLOPE = 0.3
"""A share of the knee rises evenly, so that shadows keep their order."""
_EDGE_SOFTNESS = {"relative": 0.5, "perceptual": 15}
"""The strength of the barrier at the walls of the RGB cube."""
_HARD_NEAR_WHITE = 30
"""In ΔE. The barrier fades out towards white, so that the paper stays bare."""
_GREY_WEIGHT, _GREY_WIDTH = 2, 4
"""Near grey, a tint counts this much more, so that a grey ramp gives up depth before it takes on a colour."""
_LIGHTNESS_SCALE, _CHROMA_SCALE, _HUE_SCALE = 0.013, 0.045, 0.015
"""How CIEDE2000's tolerances grow, the first as a straight line."""

# The solver.
_BARRIERS = (600, 300, 100, 30, 10, 3, 1, 1, 1, 1)
"""Multiples of the barrier, step by step: it starts well inside the cube."""
_LONGEST_STEP = 0.15
_LEAST_DAMPING = 10
_USUAL_CORRECTION = 0.14
"""On a scale of 0 to 1. A colour keeps its own numbers where a change gains less than the model's uncertainty."""
_STEEPEST, _SMOOTHING_ROUNDS = 3 / (SIZE - 1), 40
"""The most that the correction may change from node to node."""
_LAB_LOW, _LAB_SPAN = np.array([[-20, -200, -200], [140, 400, 400]], f32)
"""Fits L*a*b* into a table's range of 0 to 1."""


def invert(printer: Printer, intent: str) -> Lut:
    """The table from wanted colours to the numbers to send, both encoded in the printer's space."""
    nodes = identity_table(SIZE).reshape(-1, 3)
    lab = printer.space.rgb_to_lab(nodes)
    parts = np.array_split(np.arange(len(nodes)), 8)
    printed = np.vstack(parallel_map(lambda part: printer.forward(lab[part]), parts))
    forward = Lut(((printed - _LAB_LOW) / _LAB_SPAN).reshape(SIZE, SIZE, SIZE, 3))
    wanted = _within_tones(lab, max(float(printed[0, 0]), 0), intent)
    softness = _EDGE_SOFTNESS[intent] * (np.linalg.norm(lab - (100, 0, 0), axis=1) / _HARD_NEAR_WHITE).clip(0.01, 1)

    def solved(part: Array) -> Floats:
        damping = _LEAST_DAMPING + (printer.uncertainty(lab[part]) / _USUAL_CORRECTION) ** 2
        return _solve(forward, wanted[part], nodes[part], softness[part], damping[:, None])

    table = np.vstack(parallel_map(solved, parts))
    table = nodes + _without_jumps((table - nodes).reshape(SIZE, SIZE, SIZE, 3)).reshape(-1, 3)
    table[-1] = 1
    return Lut(table.clip(0, 1).reshape(SIZE, SIZE, SIZE, 3))


def _without_jumps(shifts: Floats) -> Floats:
    """Where distant numbers print alike, neighbouring nodes may choose differently. Spread such steps out."""
    for _ in range(_SMOOTHING_ROUNDS):
        for axis in range(3):
            along = shifts.swapaxes(0, axis)
            steps = np.diff(along, axis=0)
            excess = (steps - steps.clip(-_STEEPEST, _STEEPEST)) / 2
            along[:-1] += excess
            along[1:] -= excess
    return shifts


def _within_tones(lab: Floats, black: float, intent: str) -> Floats:
    """Fit the tones above the printer's black: all of them by black-point compensation, or only the darkest."""
    if intent == "perceptual":
        floor = lab_to_linear(np.array([black, 0, 0], f32))
        return linear_to_lab(floor + (1 - floor) * lab_to_linear(lab))
    top = black + _BLACK_KNEE
    share = (lab[:, 0] / top).clip(0, 1)
    power = (top / _BLACK_KNEE - _BLACK_SLOPE) / (1 - _BLACK_SLOPE)  # gives a slope of 1 at the top
    knee = black + _BLACK_KNEE * (_BLACK_SLOPE * share + (1 - _BLACK_SLOPE) * share**power)
    return np.column_stack([np.where(share < 1, knee, lab[:, 0]), lab[:, 1:]]).astype(f32)


def _metric(lab: Floats) -> Floats:
    """(n, 3, 3): a small error's parts in lightness, chroma and hue, weighed about as in CIEDE2000."""
    chroma, hue = np.hypot(lab[:, 1], lab[:, 2]), np.arctan2(lab[:, 2], lab[:, 1])
    cos, sin, zero = np.cos(hue), np.sin(hue), np.zeros_like(hue)
    grey = 1 + _GREY_WEIGHT * np.exp(-chroma / _GREY_WIDTH)
    lightness = np.stack([1 / (1 + _LIGHTNESS_SCALE * np.abs(lab[:, 0] - 50)), zero, zero], 1)
    outwards = np.stack([zero, cos, sin], 1) * (grey / (1 + _CHROMA_SCALE * chroma))[:, None]
    around = np.stack([zero, -sin, cos], 1) * (grey / (1 + _HUE_SCALE * chroma))[:, None]
    return np.stack([lightness, outwards, around], 1)


def _solve(forward: Lut, wanted: Floats, start: Floats, softness: Floats, damping: Floats) -> Floats:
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
        gradient = (jacobian.mT @ errors)[..., 0] + damping * (sent - start) + push * (1 / (1 - sent) - 1 / sent)
        hessian = jacobian.mT @ jacobian
        # A channel pressed against a wall is damped by that force, so that it only nears the wall.
        room = np.where(gradient > 0, sent, 1 - sent)
        hessian[:, diagonal, diagonal] += damping + push * (sent**-2 + (1 - sent) ** -2) + np.abs(gradient) / room / 2
        step = np.linalg.solve(hessian, gradient[..., None])[..., 0]
        moved = sent - step / np.maximum(1, np.abs(step).max(1, keepdims=True) / _LONGEST_STEP)
        sent = moved.clip(0.1 * sent + 1e-6, 0.9 + 0.1 * sent - 1e-6).astype(f32)
    return sent
