"""Photos, known colour changes and a simulated printer, for the tests of matching. No Retint code is used."""

from functools import cache
from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from skimage.color import deltaE_ciede2000, rgb2lab

EXAMPLES = Path(__file__).parent.parent / "examples"


@cache
def photo(name="peaks", side=384):
    image = Image.open(next(EXAMPLES.rglob(f"{name}.jpg")))
    image.thumbnail((side, side), Image.LANCZOS)
    return np.asarray(image)


def to_bytes(unit):
    return (np.clip(unit, 0, 1) * 255).round().astype(np.uint8)


def graded(pixels):
    """A warm film look: a curve for each channel, and some crosstalk."""
    unit = pixels / 255 @ np.array([[0.92, 0.05, 0], [0.08, 0.9, 0.1], [0, 0.05, 0.9]])
    return to_bytes(0.03 + 0.96 * unit ** np.array([0.78, 0.92, 1.15]))


def difference(one, other):
    """Mean CIEDE2000 between two sRGB pictures."""
    return deltaE_ciede2000(rgb2lab(one[..., :3]), rgb2lab(other[..., :3])).mean()


def save(path, pixels):
    Image.fromarray(pixels).save(path)
    return str(path)


def load(path):
    return np.asarray(Image.open(path))


def reframing(shape, degrees, zoom, size):
    """A homography with some perspective, into a frame of (width, height)."""
    turn = np.vstack([cv2.getRotationMatrix2D((0, 0), degrees, zoom), [0.05 / shape[1], -0.04 / shape[0], 1]])
    centred = np.array([[1, 0, -shape[1] / 2], [0, 1, -shape[0] / 2], [0, 0, 1]])
    return np.array([[1, 0, size[0] / 2], [0, 1, size[1] / 2], [0, 0, 1]]) @ turn @ centred


def reframed(pixels, degrees, zoom, size=(480, 480), ground=(90, 60, 30)):
    warp = reframing(pixels.shape, degrees, zoom, size)
    return cv2.warpPerspective(pixels, warp, size, flags=cv2.INTER_CUBIC, borderValue=ground)


def _linear(unit):
    return np.where(unit <= 0.04045, unit / 12.92, ((unit + 0.055) / 1.055) ** 2.4)


def _encoded(linear):
    return to_bytes(np.where(linear <= 0.0031308, linear * 12.92, 1.055 * linear.clip(1e-9) ** (1 / 2.4) - 0.055))


def printed(pixels):
    """A simulated printer on white paper: dot gain, impure inks, and a black of about L* 12."""
    ink = (1 - pixels / 255) * (1 + pixels / 255 * np.array([0.35, 0.5, 0.15]))
    light = _linear(1 - ink @ np.array([[0.88, 0.07, 0.03], [0.1, 0.87, 0.12], [0.02, 0.06, 0.85]]))
    return _encoded(0.014 + 0.986 * light)


def scanned(sheet, *, degrees=3, zoom=1.3, paper=(1, 1, 1), falloff=0, dust=0, halftone=False):
    """A simulated scan of a print with a bare border, lying on a table."""
    rng = np.random.default_rng(1)
    sheet = np.pad(sheet, [(30,), (30,), (0,)], constant_values=255)
    fine = 4 if halftone else 1
    side = round(np.hypot(*sheet.shape[:2]) * zoom) * fine
    light = _linear(reframed(sheet, degrees, zoom * fine, (side, side)) / 255)
    if halftone:
        screen = rng.permuted(np.tile(np.arange(36), (side // 6 + 1, side // 6 + 1, 3, 1)), axis=3)
        screen = screen.reshape(*screen.shape[:3], 6, 6).transpose(0, 3, 1, 4, 2).reshape(len(screen) * 6, -1, 3)
        dots = 0.014 + 0.986 * ((light - 0.014) / 0.986 > (screen[:side, :side] + 0.5) / 36)
        light = cv2.GaussianBlur(dots, (0, 0), 0.8)
    y, x = np.mgrid[0 : 1 : side * 1j, 0 : 1 : side * 1j]
    scan = _encoded(light * paper * (1 - falloff * (0.6 * x + 0.4 * y * y))[..., None])
    for centre in rng.integers(0, side, (dust, 2)):
        cv2.circle(scan, centre.tolist(), 2, [int(rng.choice([20, 235]))] * 3, -1)
    return to_bytes(scan / 255 + rng.normal(0, 0.004, scan.shape))
