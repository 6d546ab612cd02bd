"""Turning a colour photo into a training view: a crop, and the grey picture that a camera or an old print gives."""

import cv2
import numpy as np
from numpy.random import Generator

from retint.color.space import SRGB
from retint.core.arrays import Floats
from retint.vision.filters import blur, resize

f32 = np.float32
_PANCHROMATIC, _ORTHOCHROMATIC = (3, 4, 2.5), (0.6, 3, 5)
"""Dirichlet weights of red, green and blue. Film before about 1930 was blind to red: skies are white, skin is dark."""
_ORTHOCHROMATIC_SHARE = 0.25


def random_crop(photo: Floats, shape: tuple[int, int], smallest: float, rng: Generator) -> Floats:
    """At least `smallest` of each side, resized to `shape`, and mirrored half of the time."""
    height, width = photo.shape[:2]
    stretch = (width / height / (shape[1] / shape[0])) ** 0.6  # most of the misfit is cropped, the rest squeezed
    share = rng.uniform(smallest, 1)
    rows, columns = round(height * share * min(1, stretch)), round(width * share * min(1, 1 / stretch))
    top, left = int((height - rows) * rng.beta(1.5, 2.5)), rng.integers(width - columns + 1)
    crop = photo[top : top + rows, left : left + columns]
    method = cv2.INTER_AREA if columns > shape[1] else cv2.INTER_CUBIC
    resized = cv2.resize(crop, shape[::-1], interpolation=method).clip(0, 1)
    return np.ascontiguousarray(resized[:, :: rng.choice([1, -1])], f32)


def add_mount(photo: Floats, rng: Generator) -> Floats:
    """The photo shrunk onto a neutral card, at times oval or with a caption."""
    height, width = photo.shape[:2]
    top, left, right = (rng.uniform(0.015, 0.1) * rng.uniform(0.7, 1.3, 3) * min(height, width)).astype(int)
    bottom = int(top * rng.uniform(1, 2.2))
    tone = rng.choice([rng.uniform(0.7, 1), rng.uniform(0.02, 0.7)], p=[0.75, 0.25])
    card = ((tone + 0.02 * _clouds((height, width), 6, rng)).clip(0, 1) * 255).astype(np.uint8)
    if bottom > 14:
        caption = "".join(rng.choice(list("aeioulnrst  ABHMW1890"), rng.integers(6, 24)))
        at = int(rng.uniform(0.1, 0.4) * width), height - bottom // 3
        cv2.putText(card, caption, at, int(rng.integers(8)), bottom / 70, 30 if tone > 0.5 else 230, 1, cv2.LINE_AA)
    mounted = np.dstack([card / f32(255)] * 3)
    window = mounted[top : height - bottom, left : width - right]
    down, across = np.ogrid[-1 : 1 : window.shape[0] * 1j, -1 : 1 : window.shape[1] * 1j]
    inside = down**2 + across**2 < (1 if rng.random() < 0.2 else 3)
    window[inside] = resize(photo, window.shape)[inside]
    return mounted


def simulate_old_print(photo: Floats, rng: Generator, *, battered: bool = False) -> Floats:
    """L* of a scan of a black-and-white print of the sRGB `photo`, with the faults of its film, lens and age."""
    film = _ORTHOCHROMATIC if rng.random() < _ORTHOCHROMATIC_SHARE else _PANCHROMATIC
    grey = (photo**2.2 @ rng.dirichlet(film).astype(f32)) ** f32(rng.uniform(0.7, 1.4) / 2.2)
    grey += f32(rng.uniform(-0.3, 0.8)) * (grey * grey * (3 - 2 * grey) - grey)
    grey = blur(grey, 0.2 + 1.2 * rng.random() ** 2.5)
    if rng.random() < 0.4:
        down, across = np.ogrid[-1 : 1 : grey.shape[0] * 1j, -1 : 1 : grey.shape[1] * 1j]
        vignette = rng.uniform(0, 0.2) * (down**2 + across**2)
        grey += (vignette * (rng.integers(2) - grey) + 0.025 * _clouds(grey.shape, rng.integers(3, 14), rng)).astype(
            f32
        )
    grain = blur(rng.standard_normal(grey.shape, f32), rng.uniform(0.2, 0.9))
    grey += grain * f32(0.03 * rng.random() ** 2 / grain.std())
    low, high = rng.uniform(-0.04, 0.2), rng.uniform(0.78, 1.06)
    scan = ((low + (high - low) * grey).clip(0, 1) * 255).astype(np.uint8)
    for _ in range(rng.integers(2, 7) if battered else rng.random() < 0.3):
        _add_cracks_and_dust(scan, rng)
    if rng.random() < 0.3:
        scan = cv2.imdecode(cv2.imencode(".jpg", scan, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(45, 95))])[1], 0)
    return SRGB.rgb_to_lab(np.dstack([scan / f32(255)] * 3))[..., 0]


def _add_cracks_and_dust(scan: np.ndarray, rng: Generator) -> None:
    size = np.array(scan.shape[::-1])
    for _ in range(rng.integers(6)):
        steps = rng.normal(0, 9, 2) + rng.normal(0, 3, (rng.integers(4, 30), 2))
        points = (rng.random(2) * size + steps.cumsum(0)).astype(np.int32)
        cv2.polylines(scan, [points], False, int(rng.integers(170, 256)), int(rng.choice([1, 1, 2])), cv2.LINE_AA)
    for x, y in (rng.random((rng.integers(40), 2)) * size).astype(int):
        cv2.circle(scan, (int(x), int(y)), int(rng.exponential(0.8)), int(rng.choice([40, 235])), -1, cv2.LINE_AA)


def _clouds(shape: tuple[int, ...], cells: int, rng: Generator) -> Floats:
    return cv2.resize(rng.standard_normal((cells, cells), f32), (shape[1], shape[0]), interpolation=cv2.INTER_CUBIC)
