"""Showing pictures in a notebook."""

import base64
from typing import Literal

import numpy as np

from retint.color.space import lab_to_bytes
from retint.core.arrays import Pixels
from retint.io.embedded import encode
from retint.io.page import Preview
from retint.io.raster import to_dtype

NOTEBOOK_SIDE = 800
"""A notebook stores what it shows, so a picture is shown no larger than this."""


def preview_bytes(preview: Preview) -> Pixels:
    """uint8 sRGB, with alpha if the picture has any."""
    colors = lab_to_bytes(preview.lab)
    return colors if preview.alpha is None else np.dstack([colors, to_dtype(preview.alpha, colors.dtype)])


def mime_bundle(pixels: Pixels) -> dict[str, str]:
    """What Jupyter expects of `_repr_mimebundle_`, for uint8 sRGB."""
    format: Literal["png", "jpeg"] = "png" if pixels.shape[2] == 4 else "jpeg"
    return {f"image/{format}": base64.b64encode(encode(pixels, format)).decode()}


def hue_sweep() -> Pixels:
    """Every hue and grey at every lightness, on which to show what a colour map does."""
    lightness, hue = np.meshgrid(np.linspace(100, 0, 200), np.linspace(0, 2 * np.pi, 400), indexing="ij")
    chroma = 40 * (hue < 1.85 * np.pi)
    return lab_to_bytes(np.dstack([lightness, chroma * np.cos(hue), chroma * np.sin(hue)]))
