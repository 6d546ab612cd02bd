"""How strongly neighbouring pixels are set apart."""

import cv2
import numpy as np

from retint.core.arrays import Floats

f32 = np.float32
_GREY_STEP, _TRAIT_STEP = 0.025, 0.1
_WINDOW = 7
_DRIFT, _OUTLINE_STEP = 0.2, 0.035
"""Over a window, traits change by up to the first inside one thing. Each further step is a unit of outline."""


def barriers(grey: Floats, traits: Floats) -> Floats:
    """(height - 1, width): 0 where a pixel and the one below show the same surface, several across an outline.

    Traits come from a coarse grid, so between rock and a sky of the same grey they change too gently to stop
    any colour. Their whole change is therefore also put where the picture itself changes most.
    """
    change = np.diff(traits, axis=0)
    in_grey, in_traits = np.abs(np.diff(grey, axis=0)) / f32(_GREY_STEP), _length(change) / f32(_TRAIT_STEP)
    padded = np.pad(traits, ((_WINDOW // 2, _WINDOW // 2), (0, 0), (0, 0)), "edge")
    whole = np.maximum(_length(padded[_WINDOW:] - padded[:-_WINDOW]) - f32(_DRIFT), 0) / f32(_OUTLINE_STEP)
    in_roughness = np.abs(change[..., -1]) / f32(_TRAIT_STEP)
    claims = np.square(np.square(in_grey / 2 + in_traits + 2 * in_roughness + f32(0.1)), order="C")
    if not claims.size:
        return np.asarray(claims)
    rivals = cv2.boxFilter(claims, -1, (1, _WINDOW), normalize=False)
    return np.asarray(in_grey + in_traits + whole * claims / np.maximum(rivals, claims))


def _length(vectors: Floats) -> Floats:
    return np.asarray(np.sqrt(np.einsum("...i,...i", vectors, vectors)))
