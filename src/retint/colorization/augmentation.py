"""Simulating how black-and-white film and an old print would have shown a colour photo."""

import numpy as np

from retint.color.space import SRGB
from retint.core.arrays import Floats
from retint.vision.filters import blur

f32 = np.float32
_FILM, _PLATE = (2, 4, 2.5), (0.3, 1, 6)
"""Typical sensitivities to red, green and blue. Early plates saw little but blue, so their skies are nearly white."""
_PLATE_SHARE = 0.25


def simulate_old_print(lab: Floats, rng: np.random.Generator) -> Floats:
    """L* with a random sensitivity, contrast, softness, fading and grain."""
    sensitivity = rng.dirichlet(_PLATE if rng.random() < _PLATE_SHARE else _FILM).astype(f32)
    exposure = SRGB.lab_to_rgb(lab) ** f32(2.2) @ sensitivity
    grey = blur(exposure ** f32(rng.uniform(0.8, 1.25) / 2.2), rng.uniform(0.3, 0.9))
    black, white = rng.uniform(0, 0.2), rng.uniform(0.8, 1)
    grey = f32(black) + f32(white - black) * grey
    grey += f32(rng.uniform(0, 0.025)) * rng.standard_normal(grey.shape, f32)
    return SRGB.rgb_to_lab(grey[..., None])[..., 0].copy()
