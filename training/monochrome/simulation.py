"""Simulated scans of toned prints and of faded colour prints, in CIELAB.

Both kinds get the same damage, so that only the colour of the scene tells them apart.
"""

import cv2
import numpy as np
from numpy.random import Generator

from retint.color.space import SRGB, lab_to_bytes
from retint.core.arrays import Array, Floats
from retint.vision.filters import blur

f32 = np.float32
SIZE = 128
"""The side of every simulated picture."""
_DOWN, _ACROSS = np.mgrid[-1 : 1 : SIZE * 1j, -1 : 1 : SIZE * 1j].astype(f32)
_LEVELS = np.arange(101)
_YELLOW_BROWN = 78
"""The CIELAB hue, in degrees, of aged paper, glue and sulphided silver."""


def toned_print(lab: Floats, rng: Generator) -> Floats:
    """A black-and-white print of the photo: mostly sepia or yellowed, and at times of any hue, as a cyanotype is."""
    grey = _printed(lab @ f32([1, rng.uniform(-0.3, 0.1), rng.uniform(-0.3, 0.1)]), rng)
    is_warm = rng.random() < 0.82
    hue = rng.normal(72, 20) if is_warm else rng.uniform(130, 400)
    strength = (42 if is_warm else 38) * rng.random() ** 1.7
    colors = _toning(grey, hue, strength, rng)
    if rng.random() < (0.65 if is_warm else 0.25):  # the silver has changed more in some places
        other = _toning(grey, hue + rng.normal(0, 14), abs(strength * rng.uniform(0.5, 1.4) + rng.normal(0, 6)), rng)
        colors += (other - colors) * _uneven(rng)[..., None]
    if rng.random() < 0.5:  # detail too fine to see averages dark and light, which have less colour than middle tones
        detail = blur(np.abs(grey - blur(grey, 1)), rng.uniform(0.5, 2))
        colors *= (1 - rng.uniform(0, 0.6) * detail / (detail + 6))[..., None]
    if rng.random() < 0.4:  # a small or compressed file has less detail in colour than in lightness
        colors = blur(colors, rng.uniform(0.5, 1.5))
    if rng.random() < 0.5:  # large dark and light areas age differently, so that faint colour follows the subject
        areas = blur(grey, rng.uniform(1.5, 10)) - grey
        shift = _color(rng.normal(_YELLOW_BROWN, 35), rng.normal(0, 1.2))
        colors += (areas / (areas.std() + 1))[..., None] * shift
    if rng.random() < 0.3:  # retouching and local contrast move lightness and leave the colour
        grey += (grey - blur(grey, rng.uniform(1, 12))) * f32(rng.uniform(0, 0.4)) + _clouds(5, rng) * f32(2)
    return np.dstack([grey, colors])


def faded_print(lab: Floats, rng: Generator) -> Floats:
    """The photo with weaker dyes, each faded by its own amount, and a cast."""
    lightness = _printed(lab[..., 0], rng)
    dyes = rng.uniform(0.25, 0.9) * (np.eye(2) + rng.normal(0, 0.15, (2, 2)))
    hue = rng.normal(55, 35) if rng.random() < 0.7 else rng.uniform(0, 360)
    cast = _toning(lightness, hue, 30 * rng.random() ** 2, rng)
    return np.dstack([lightness, lab[..., 1:] @ dyes.astype(f32) + cast])


def with_colored_subject(monochrome: Floats, lab: Floats, rng: Generator) -> Floats:
    """A grey scene in which one thing near the middle has colour."""
    (down, across), (height, width) = rng.uniform(-0.5, 0.5, 2), rng.uniform(0.12, 0.45, 2)
    inside = np.hypot((_DOWN - down) / height, (_ACROSS - across) / width) < 1
    return np.where(inside[..., None], lab, monochrome * f32([1, 0.2, 0.2]))


def damaged_scan(lab: Floats, rng: Generator) -> Floats:
    """The print with some of the marks of age, at times mounted, as a scanner and JPEG give it."""
    lab = lab.copy()
    for share, add in (
        (0.15, _add_silvering),
        (0.3, _add_mount),
        (0.35, _add_stains),
        (0.15, _add_foxing),
        (0.12, _add_tape),
        (0.2, _add_writing),
        (0.1, _add_mount),
        (0.5, _add_chroma_noise),
    ):
        if rng.random() < share:
            add(lab, rng)
    pixels = lab_to_bytes(lab)
    if rng.random() < 0.4:
        quality = [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(55, 98))]
        pixels = cv2.imdecode(cv2.imencode(".jpg", pixels[..., ::-1], quality)[1], cv2.IMREAD_COLOR)[..., ::-1]
    return SRGB.rgb_to_lab(pixels / f32(255))


def _printed(lightness: Floats, rng: Generator) -> Floats:
    """L* with another sharpness, contrast and range."""
    sharpened = lightness + (lightness - blur(lightness, 1.5)) * f32(rng.uniform(-0.7, 1.1))
    low, high = np.percentile(sharpened[::4, ::4], [1, 99])
    gain = min(1 / (high - low + 1), 0.016) * rng.uniform(0.95, 1.2)
    unit = (0.5 + (sharpened - (low + high) / 2) * gain).clip(0, 1)
    black, white = 40 * rng.random() ** 3, 100 - 50 * rng.random() ** 3
    return (black + (white - black) * unit ** rng.uniform(0.6, 1.5)).astype(f32)


def _color(hue: float, chroma: float) -> Floats:
    return f32([np.cos(np.radians(hue)), np.sin(np.radians(hue))]) * f32(chroma)


def _toning(lightness: Floats, hue: float, strength: float, rng: Generator) -> Floats:
    """a*b* that peak at some middle tone, and whose hue turns from the shadows to the paper."""
    peak = rng.uniform(30, 85)
    heights = [rng.uniform(0, 0.3), rng.uniform(0.4, 1), 1, rng.uniform(0.5, 1), rng.uniform(0, 0.7)]
    chroma = strength * np.interp(_LEVELS, [0, peak / 2, peak, peak / 2 + 50, 100], heights)
    angle = np.radians(hue + rng.normal(12, 18) * (_LEVELS / 50 - 1))
    split = np.linspace(*rng.normal(0, 4 * rng.random(), (2, 2)), len(_LEVELS))
    curve = np.column_stack([chroma * np.cos(angle), chroma * np.sin(angle)]) + split
    return curve.astype(f32).take(np.rint(lightness).astype(int), axis=0, mode="clip")


def _clouds(cells: int, rng: Generator) -> Floats:
    return cv2.resize(rng.standard_normal((cells, cells), f32), (SIZE, SIZE), interpolation=cv2.INTER_CUBIC)


def _near_edges(rng: Generator) -> Floats:
    """In 0..1, falling from some of the four edges towards the middle."""
    reach, sides = f32(rng.uniform(0.04, 0.45)), (1.4 * rng.random(4, f32)).clip(0, 1)
    falls = np.exp((np.stack([_DOWN, -_DOWN, _ACROSS, -_ACROSS]) - 1) / reach)
    return (np.tensordot(sides, falls, 1) * (1 + _clouds(7, rng) / 4)).clip(0, 1)


def _uneven(rng: Generator) -> Floats:
    return _near_edges(rng) if rng.random() < 0.4 else (0.5 + 0.35 * _clouds(rng.integers(2, 7), rng)).clip(0, 1)


def _dye(lab: Floats, amount: Array, chroma: float, rng: Generator) -> None:
    """A yellow-brown dye darkens a little, and shows most on light paper."""
    change = f32([-chroma * rng.uniform(0, 0.9), *_color(rng.normal(_YELLOW_BROWN, 13), chroma)])
    lab += (amount * (0.25 + lab[..., 0] / 120))[..., None] * change


def _add_silvering(lab: Floats, rng: Generator) -> None:
    """Silver mirroring: a bluish sheen on the dark parts, from the edges inwards."""
    sheen = f32([rng.uniform(30, 60), *_color(rng.normal(265, 25), rng.uniform(0, 12))])
    amount = _uneven(rng) * (1 - lab[..., 0] / f32(rng.uniform(45, 90))).clip(0, 1) * f32(rng.uniform(0.3, 1))
    lab += amount[..., None] * (sheen - lab)


def _add_stains(lab: Floats, rng: Generator) -> None:
    amount = _uneven(rng)
    if rng.random() < 0.4:  # water leaves an edge
        level = _clouds(rng.integers(3, 9), rng) + _clouds(20, rng) / 6 - f32(rng.uniform(0.5, 1.6))
        amount = (level * f32(rng.uniform(1, 8))).clip(0, 1)
    _dye(lab, amount, 3 + 17 * rng.random() ** 1.5, rng)


def _add_foxing(lab: Floats, rng: Generator) -> None:
    spots = _clouds(rng.integers(16, 60), rng) + _clouds(4, rng) / 2 - f32(rng.uniform(1.6, 2.6))
    _dye(lab, (2 * spots).clip(0, 1), rng.uniform(8, 30), rng)


def _add_tape(lab: Floats, rng: Generator) -> None:
    tape = np.zeros((SIZE, SIZE), f32)
    for _ in range(rng.integers(1, 5)):
        strip = rng.beta(0.35, 0.35, 2) * SIZE, (rng.uniform(15, 80), rng.uniform(3, 15)), 45.0 * rng.integers(4)
        cv2.fillConvexPoly(tape, cv2.boxPoints(strip).astype(np.int32), 1)
    _dye(lab, tape, rng.uniform(6, 30), rng)


def _add_writing(lab: Floats, rng: Generator) -> None:
    ink = np.zeros((2 * SIZE, 2 * SIZE), np.uint8)
    for _ in range(rng.integers(1, 4)):
        text = "".join(rng.choice(list("aeioulnrst  ABHMW1890"), rng.integers(2, 16)))
        at = int(rng.uniform(0, 1.4) * SIZE), int(14 + rng.beta(0.5, 0.3) * (2 * SIZE - 18))
        cv2.putText(ink, text, at, cv2.FONT_HERSHEY_SCRIPT_SIMPLEX, rng.uniform(0.3, 0.8), 255, 1, cv2.LINE_AA)
    amount = cv2.resize(ink, (SIZE, SIZE), interpolation=cv2.INTER_AREA) / f32(255)
    color = f32([rng.uniform(20, 60), *_color(rng.normal(rng.choice([285, 285, 30, 70]), 15), rng.uniform(5, 55))])
    lab += amount[..., None] * (color - lab)


def _add_mount(lab: Floats, rng: Generator) -> None:
    """A margin, card or album page, which may show on some sides only."""
    widths = (1 + 22 * rng.random() ** 2.5) * rng.uniform(0.5, 1.2, 4) * (rng.random(4) < rng.choice([0.5, 1, 1]))
    top, bottom, left, right = widths.astype(int)
    rows, columns = SIZE - top - bottom, SIZE - left - right
    photo = cv2.resize(lab, (columns, rows))
    is_paper = rng.random() < 0.75
    hue, chroma = (rng.normal(_YELLOW_BROWN, 15), 32) if is_paper else (rng.uniform(0, 360), 40)
    lightness = rng.uniform(70, 100) if rng.random() < 0.65 else rng.uniform(3, 70)
    lab[:] = f32([lightness, *_color(hue, chroma * rng.random() ** 1.5)])
    lab += _clouds(6, rng)[..., None] * f32([1.5, 0.3, 1])
    down, across = np.ogrid[-1 : 1 : rows * 1j, -1 : 1 : columns * 1j]
    inside = down**2 + across**2 < rng.choice([1, 1.8, 3], p=[0.12, 0.08, 0.8])
    np.copyto(lab[top : top + rows, left : left + columns], photo, where=inside[..., None])


def _add_chroma_noise(lab: Floats, rng: Generator) -> None:
    for cells in (rng.integers(2, 8), rng.integers(8, 64)):
        amount = f32(2.2 * rng.random() ** 2)
        lab[..., 1] += amount * _clouds(cells, rng)
        lab[..., 2] += amount * _clouds(cells, rng)
