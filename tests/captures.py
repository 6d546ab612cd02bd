"""Simulated scanners and cameras, for the tests of printing. Only the ColorChecker's table comes from Retint."""

import cv2
import numpy as np
from looks import reframing, to_bytes
from skimage.color import lab2xyz

from retint.printing.color_checker import EDITIONS

# Bradford-adapted, as published by Bruce Lindbloom.
D50_TO_SRGB = np.array([[3.1339, -1.6169, -0.4906], [-0.9788, 1.9161, 0.0335], [0.0719, -0.2290, 1.4052]])
LUMA = np.array([0.299, 0.587, 0.114], np.float32)


def linear(unit):
    return np.where(unit <= 0.04045, unit / 12.92, ((unit + 0.055) / 1.055) ** 2.4)


def scanner(light):
    """A true sRGB rendering. This and the cameras go from linear light to values from 0 to 1."""
    return np.where(light <= 0.0031308, light * 12.92, 1.055 * light.clip(1e-9, 1) ** (1 / 2.4) - 0.055).clip(0, 1)


def _saturated(unit, factor):
    luma = (unit @ LUMA)[..., None]
    return luma + (unit - luma) * factor


def phone(light):
    """A logistic contrast curve, and a fifth more saturation."""
    curve = 1 / (1 + np.exp(-4 * (scanner(light) - 0.5)))
    return _saturated((curve - 0.1192) / 0.7616, 1.2)


def filmic(light):
    """A warm white balance, a vivid matrix, and a curve with a toe and a long shoulder."""
    mix = np.array([[1.2, -0.12, -0.02], [-0.06, 1.12, -0.06], [0, -0.14, 1.04]], np.float32)
    power = (light @ mix.T).clip(0) ** 1.25
    return scanner(1.5 * power / (power + 0.62))


def auto_levels(light):
    unit = scanner(light)
    low, high = np.percentile(unit[::3, ::3], (0.3, 99.7), (0, 1))
    return (unit - low) / (high - low)


def color_checker(patch, edition=1):
    """The card's reflectance in linear sRGB, upright."""
    colors = lab2xyz(EDITIONS[edition].reshape(4, 6, 3), illuminant="D50") @ D50_TO_SRGB.T
    gap = patch // 6
    cells = np.pad(np.ones((patch, patch)), (0, gap))
    card = np.dstack([np.kron(colors[..., channel] - 0.025, cells) for channel in range(3)])
    return np.pad(card, [(2 * gap, gap), (2 * gap, gap), (0, 0)]) + 0.025


def captured(sheet, device=scanner, *, exposure=0.85, falloff=0, shade=None, glare=None, card=None, room=1.1, seed=0):
    """A print with a bare border, on a table, as a JPEG shows it.

    `shade` and `glare` are functions of x and y across the print, from 0 to 1. `card` is laid to its right.
    `room` is the frame's size over theirs.
    """
    height, width = sheet.shape[:2]
    scene = np.pad(linear(sheet / 255), [(20,), (20,), (0,)], constant_values=1).astype(np.float32)
    if card is not None:
        beside = np.full((len(scene), card.shape[0] + 40, 3), 0.2, np.float32)
        beside[60 : 60 + card.shape[1], 30:-10] = np.rot90(card)
        scene = np.hstack([scene, beside])
    size = round(scene.shape[1] * room) + 60, round(len(scene) * room) + 60
    warp = reframing(scene.shape, 3, 1, size)
    light = cv2.GaussianBlur(cv2.warpPerspective(scene, warp, size, borderValue=(0.2,) * 3), (0, 0), 0.6)
    pixels = np.dstack(np.meshgrid(*(np.arange(side, dtype=np.float32) for side in size)))
    x, y = np.moveaxis((cv2.perspectiveTransform(pixels, np.linalg.inv(warp)) - 20) / np.float32([width, height]), 2, 0)
    gain = np.exp(-falloff * (0.4 * x + 0.6 * y * y)) * (shade(x, y) if shade else 1)
    light = (light * gain[..., None] + (glare(x, y)[..., None] if glare else 0)) * exposure
    noise = np.random.default_rng(seed).standard_normal(light.shape, np.float32) * 0.004
    jpeg = cv2.imencode(".jpg", to_bytes(device(light) + noise)[..., ::-1], (cv2.IMWRITE_JPEG_QUALITY, 92))[1]
    return cv2.imdecode(jpeg, cv2.IMREAD_COLOR)[..., ::-1].copy()
