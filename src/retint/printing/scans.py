"""Reading a print from its scan: where it lies, how it was lit, and the colour of its paper."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from retint.color.baking import lab_to_linear, linear_to_lab
from retint.color.difference import delta_e
from retint.colormap.object_map import terms
from retint.colormap.pairs import LabImage, Overlay, Pairs, overlay, softened
from retint.colormap.regression import MapPrior, find_objects, fit_map
from retint.core.arrays import Array, Floats
from retint.vision.filters import blur, resize, scaled_shape
from retint.vision.registration import Registration, register

f32 = np.float32

WHITE = np.array([[100, 0, 0]], f32)
_SCAN_SIDE = 2000
_GRID = np.mgrid[-1:1:9j, -1:1:9j].reshape(2, -1).T
_PAIR_COUNT = 16_000
_PAPER_PRIOR = MapPrior(objects=16, linear=(8, 8), quadratic=(1, 1), tone=(4, 1), channel=(2, 2), local=(0.5, 0.5))
_LIGHT_SPREAD, _GLARE_SPREAD = 0.1, 0.005
"""How much each is expected to vary across a print, as a share of white."""


@dataclass(frozen=True, eq=False)
class Print:
    """The colours that were sent to a printer, and those on its paper under even light."""

    varied: Pairs
    """Drawn to learn from."""
    even: Pairs
    """Drawn evenly over the picture, to measure with."""
    paper: Floats
    """(3,): the paper's linear RGB in the scan. The printed colours are relative to it."""
    unevenness: float
    """How far the dimmest part of the print was below the brightest, as a share."""
    found: float
    """The share of the original that lies inside the scan."""

    def scaled(self, gain: Floats) -> "Print":
        varied, even = (replace(each, after=_lit(each.after, gain)) for each in (self.varied, self.even))
        return replace(self, varied=varied, even=even, paper=self.paper / gain)


def read_print(original: LabImage, scan: Floats, rng: np.random.Generator) -> Print | None:
    """`scan` is (h, w, 3) L*a*b*, as fine as can be had. None if it does not show the original."""
    light = _small_linear(scan)
    seen = LabImage(linear_to_lab(light), np.ones(light.shape[:2], f32))
    registration = register(original.lightness, seen.lightness)
    if registration is None:
        return None
    plain = overlay(original, seen, registration)
    if not plain.weight.any():
        return None
    # The eye averages halftone dots as light, not as L*.
    sent, printed = (linear_to_lab(blur(each, 0.7)) for each in (lab_to_linear(original.lab), registration.pull(light)))
    soft = softened(Overlay(sent, printed, plain.weight), registration)
    pixels = soft.varied_pixels(_PAIR_COUNT, rng)
    places = _places(pixels, soft.weight.shape)
    field = _fit_light(soft.pairs_at(pixels), places, rng)

    def evened(pixels: Array) -> Pairs:
        pairs = soft.pairs_at(pixels)
        linear = _evenly_lit(lab_to_linear(pairs.after), _places(pixels, soft.weight.shape), field)
        return replace(pairs, after=linear_to_lab(linear))

    varied, gains = evened(pixels), np.exp(_light_terms(places) @ field[0])
    paper = _paper(varied, _border(light, registration, field), rng)
    measured = Print(
        varied,
        evened(soft.even_pixels(_PAIR_COUNT // 4, rng)),
        np.ones(3, f32),
        float(1 - gains.min() / gains.max()),
        float(registration.inside(light.shape).mean()),
    )
    return measured.scaled(1 / paper)


def gap_to_white(pairs: Pairs) -> float:
    """How far from white the whitest colours sent are."""
    return float(np.linalg.norm(_whitest(pairs).before - WHITE, axis=1).mean())


def _whitest(pairs: Pairs) -> Pairs:
    return pairs[np.linalg.norm(pairs.before - WHITE, axis=1).argsort()[: len(pairs) // 200]]


def _small_linear(scan: Floats) -> Floats:
    linear = np.empty_like(scan)
    for top in range(0, len(scan), 64):
        linear[top : top + 64] = lab_to_linear(scan[top : top + 64])
    return resize(linear, scaled_shape(scan.shape, min(_SCAN_SIDE, max(scan.shape))))


def _lit(lab: Floats, gain: Floats) -> Floats:
    return linear_to_lab(lab_to_linear(lab) * gain.astype(f32))


def _places(pixels: Array, shape: tuple[int, ...]) -> Floats:
    """(n, 2): x and y from -1 to 1."""
    rows, columns = np.divmod(pixels, shape[1])
    return np.column_stack([(columns + 0.5) / shape[1], (rows + 0.5) / shape[0]]) * 2 - 1


def _light_terms(places: Floats) -> Floats:
    x, y = places.T
    return np.column_stack([x, y, x * x - 1 / 3, x * y, y * y - 1 / 3])


def _evenly_lit(linear: Floats, places: Floats, field: Floats) -> Floats:
    gain, glare = (_light_terms(places) @ field.T).T[..., None]
    # Glare only adds: where there is least, there is none.
    least = np.quantile(_light_terms(_GRID) @ field[1], 0.2)
    return np.asarray((linear - glare + least) / np.exp(gain), f32)


def _fit_light(pairs: Pairs, places: Floats, rng: np.random.Generator) -> Floats:
    """(2, 5): the logarithm of the light, and the glare, as quadratics over the print.

    They are told from the printer's errors by one colour appearing in several places.
    """
    colors = terms(pairs.before, find_objects(pairs, 32, rng)).astype(np.float64)
    root = (np.maximum(pairs.after[:, :1], 8) + 16) / 116
    per_gain, per_glare = 116 / 3 * root, 116 / 3 / root**2  # what a little of each adds to L*
    design = np.hstack([colors, _light_terms(places) * per_gain, _light_terms(places) * per_glare])
    precision = np.diag(np.repeat([10, _LIGHT_SPREAD, _GLARE_SPREAD], [colors.shape[1], 5, 5]) ** -2.0)
    shifts, trust = pairs.after[:, 0] - pairs.before[:, 0], np.ones(len(pairs))
    for _ in range(3):
        weighted = design.T * (trust * 1000 / len(pairs))
        solution = np.linalg.solve(weighted @ design + precision, weighted @ shifts)
        errors = np.abs(design @ solution - shifts)
        trust = 1 / (1 + (errors / (3 * np.median(errors) + 0.1)) ** 2)
    return solution[-10:].reshape(2, 5)


def _border(light: Floats, registration: Registration, field: Floats) -> Floats | None:
    """The linear colour just outside the picture, if the scan shows it and it is of one colour."""
    height, width = registration.agreement.shape
    along, out = np.linspace(-1, 1, 100), np.ones(100)
    reach = 1 + 0.03 * max(height, width) / np.array([width, height])
    sides = (along, out), (along, -out), (out, along), (-out, along)
    places = np.vstack([np.column_stack(side) for side in sides]) * reach
    spots = cv2.perspectiveTransform(((places + 1) * (width, height) / 2)[None], registration.homography)[0]
    inside = ((spots >= 0) & (spots < light.shape[1::-1])).all(1)
    if inside.sum() < 100:
        return None
    columns, rows = spots[inside].astype(int).T
    colors = _evenly_lit(blur(light, 2)[rows, columns], places[inside], field)
    middle: Floats = np.median(colors, 0)
    return middle if np.median(delta_e(linear_to_lab(colors), linear_to_lab(middle))) < 3 else None


def _paper(pairs: Pairs, border: Floats | None, rng: np.random.Generator) -> Floats:
    """What white prints as. The nearer to white the picture's own colours come, the less the border is asked:
    it may be a table or the scanner's lid, and is ignored if it is far from what they lead to.
    """
    printer, whitest = fit_map(pairs, _PAPER_PRIOR, rng), _whitest(pairs)
    inferred: Floats = lab_to_linear(printer(WHITE)[0] + np.median(whitest.after - printer(whitest.before), 0)).clip(
        0.01
    )
    if border is None:
        return inferred
    doubt = 0.3 + 0.2 * gap_to_white(pairs)
    if delta_e(linear_to_lab(border), linear_to_lab(inferred)) > 2 + 2 * doubt:
        return inferred
    return np.asarray(inferred + (border - inferred) * doubt**2 / (doubt**2 + 1.5**2), f32)
