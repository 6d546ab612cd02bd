"""Small sRGB pictures as bytes, for models, reports and the studio's page to embed. They carry no metadata."""

from io import BytesIO
from typing import Any, Literal

from retint.core.arrays import Pixels

_SETTINGS: dict[str, dict[str, Any]] = {
    "jpeg": {"quality": 95, "subsampling": "4:4:4"},
    "png": {"compress_level": 1},
    "webp": {"quality": 90},
}


def encode(pixels: Pixels, format: Literal["jpeg", "png", "webp"]) -> bytes:
    """From uint8 grey, RGB or RGBA."""
    from PIL import Image  # most runs never need it

    encoded = BytesIO()
    Image.fromarray(pixels).save(encoded, format, **_SETTINGS[format])
    return encoded.getvalue()
