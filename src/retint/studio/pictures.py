"""Pixels in the forms that the page shows. Browsers read few formats, so it never gets an upload itself."""

from typing import Any

import numpy as np
from fastapi import Response

from retint import Picture
from retint.core.arrays import Array, Pixels
from retint.io.display import preview_bytes
from retint.io.embedded import encode

THUMBNAIL_SIDE, QUICK_SIDE, SHARP_SIDE = 240, 1280, 4096
_GRID_SIDE = 256


def preview_side(sharp: bool) -> int:
    return SHARP_SIDE if sharp else QUICK_SIDE


def small_copy(picture: Picture, side: int) -> Pixels:
    """uint8 sRGB, with alpha if the picture has any."""
    return preview_bytes(picture.preview(side))


def shown(pixels: Pixels) -> Response:
    if np.atleast_3d(pixels).shape[2] == 4:
        return Response(encode(pixels, "png"), media_type="image/png")
    return Response(encode(pixels, "jpeg"), media_type="image/jpeg")


def grid(plane: Array) -> dict[str, Any]:
    """A plane of whole numbers, thinned out for the page to stretch over a picture."""
    step = -(-max(plane.shape) // _GRID_SIDE)
    rows, columns = (np.arange(min(step // 2, length - 1), length, step) for length in plane.shape)
    values = plane[np.ix_(rows, columns)]
    return {"width": len(columns), "height": len(rows), "values": values.ravel().tolist()}
