"""Drawn scenes whose right colours are known: smooth sky over rough grass."""

import numpy as np
from skimage.color import lab2rgb, rgb2lab

import retint

SKY, GRASS, DUSK, SAND = (-5, -30), (-30, 35), (30, 10), (10, 40)
SMALL_FOREST = retint.ForestSettings(trees=4, samples=2000, candidates=15)


def landscape(seed, sky=SKY, ground=GRASS, size=(96, 128)):
    rng = np.random.default_rng(seed)
    lab = np.zeros((*size, 3))
    horizon = int(size[0] * rng.uniform(0.35, 0.6))
    lab[:horizon], lab[horizon:] = (65, *sky), (48, *ground)
    lab[horizon:, :, 0] += rng.uniform(-16, 16, lab[horizon:].shape[:2])
    return (lab2rgb(lab) * 255).round().astype(np.uint8)


def greyed(pixels):
    return (lab2rgb(rgb2lab(pixels) * [1, 0, 0])[..., 1] * 255).round().astype(np.uint8)


def color_error(result, truth):
    return np.linalg.norm((rgb2lab(np.asarray(result)) - rgb2lab(truth))[..., 1:], axis=-1).mean()


def small_colorizer(method="local"):
    return retint.Colorizer.fit([landscape(seed) for seed in range(3)], method=method, forest=SMALL_FOREST)
