"""From the strokes that the page records to the transparent layer that the colorizer takes as hints."""

from collections.abc import Sequence
from typing import Annotated

import cv2
import numpy as np
from pydantic import BaseModel, Field

from retint import Picture
from retint.core.arrays import Pixels

_LONG_SIDE, _LEAST_SHORT_SIDE = 512, 64

Share = Annotated[float, Field(ge=0, le=1)]


class Stroke(BaseModel):
    color: str = Field(pattern="^#[0-9a-fA-F]{6}$")
    size: Share
    """Its width, as a share of the picture's longer side."""
    points: list[tuple[Share, Share]] = Field(min_length=1)
    """Across and down, as shares of the width and height."""


def hint_layer(strokes: Sequence[Stroke], picture: Picture) -> Pixels:
    size = np.array([picture.width, picture.height])
    # Rounding must not change the shape of a long, thin picture.
    size = (size * min(1, max(_LONG_SIDE / size.max(), _LEAST_SHORT_SIDE / size.min()))).round().astype(int)
    layer = np.zeros((size[1], size[0], 4), np.uint8)
    for stroke in strokes:
        line = np.minimum(np.array([stroke.points[0], *stroke.points]) * size, size - 1).astype(np.int32)
        color = (*bytes.fromhex(stroke.color[1:]), 255)
        cv2.polylines(layer, [line], False, color, max(2, round(stroke.size * size.max())))
    return layer
