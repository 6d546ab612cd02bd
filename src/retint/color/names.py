"""Colours as people type them."""

import re
from collections.abc import Sequence
from numbers import Real
from typing import TypeAlias

import numpy as np

from retint.color.space import SRGB
from retint.core.arrays import Floats
from retint.core.errors import UsageError

Color: TypeAlias = str | Sequence[int]
"""A hex code, a CSS name, "lab(L a b)", or sRGB as (r, g, b) from 0 to 255."""

_NUMBER = r"([-+]?(?:\d+\.?\d*|\.\d+))"
_LAB = re.compile(rf"lab\(\s*{_NUMBER}%?[\s,]+{_NUMBER}[\s,]+{_NUMBER}\s*\)")
_MOST_CHROMA = 160


def parse_color(color: Color) -> Floats:
    """The (3,) CIELAB of a `Color`. Raises UsageError for anything else."""
    if not isinstance(color, str):
        return np.asarray(SRGB.rgb_to_lab(_checked_bytes(color)[None])[0])
    text = color.strip().lower()
    if found := _LAB.fullmatch(text):
        lab = np.array(found.groups(), np.float32)
        if not (0 <= lab[0] <= 100 and np.abs(lab[1:]).max() <= _MOST_CHROMA):
            raise UsageError(f"In {color!r}, L must be from 0 to 100, and a and b within ±{_MOST_CHROMA}.")
        return lab
    from PIL import ImageColor

    try:
        rgb = ImageColor.getrgb(f"#{text}" if re.fullmatch("[0-9a-f]{6}", text) else text.replace(" ", ""))
    except ValueError as error:
        raise UsageError(f"{color!r} is not a colour. Give one like #1f3a68, navy or lab(25 6 -30).") from error
    return parse_color(rgb[:3])


def _checked_bytes(color: object) -> np.ndarray:
    parts = list(color) if isinstance(color, Sequence | np.ndarray) else []
    if len(parts) != 3 or not all(isinstance(each, Real) and float(each) in range(256) for each in parts):
        raise UsageError(f"A colour's (r, g, b) are whole numbers from 0 to 255, not {color!r}.")
    return np.array(parts, np.uint8)
