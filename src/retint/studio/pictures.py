"""Pixels in the forms that the page shows. Browsers read few formats, so it never gets an upload itself."""

from pathlib import Path
from typing import Any

import numpy as np
from fastapi import Response

from retint import Picture
from retint.core.arrays import Array, Pixels
from retint.io.display import preview_bytes
from retint.io.embedded import encode
from retint.io.formats.catalog import is_video
from retint.io.video.optional import open_video

THUMBNAIL_SIDE, QUICK_SIDE, SHARP_SIDE = 400, 1280, 4096
_GRID_SIDE = 256


def preview_side(sharp: bool) -> int:
    return SHARP_SIDE if sharp else QUICK_SIDE


def still_of(path: Path) -> Picture:
    """A picture itself, or a frame from the middle of a video, since many begin in black."""
    if not is_video(path):
        return Picture.open(path)
    *_, middle = open_video(path).samples(2)
    return middle.picture()


def small_copy(picture: Picture, side: int) -> Pixels:
    """uint8 sRGB, with alpha if the picture has any."""
    return preview_bytes(picture.preview(side))


def image_response(pixels: Pixels) -> Response:
    if np.atleast_3d(pixels).shape[2] == 4:
        return Response(encode(pixels, "png"), media_type="image/png")
    return Response(encode(pixels, "jpeg"), media_type="image/jpeg")


def coarse_grid(plane: Array) -> dict[str, Any]:
    """A plane of whole numbers, thinned out for the page to stretch over a picture."""
    step = -(-max(plane.shape) // _GRID_SIDE)
    rows, columns = (np.arange(min(step // 2, length - 1), length, step) for length in plane.shape)
    values = plane[np.ix_(rows, columns)]
    return {"width": len(columns), "height": len(rows), "values": values.ravel().tolist()}
