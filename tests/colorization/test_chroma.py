import cv2
import numpy as np
import pytest
from skimage.color import rgb2lab

from retint.color.space import SRGB
from retint.colorization.chroma import Chroma, ChromaPainter


@pytest.mark.parametrize("channels", [1, 3])
@pytest.mark.parametrize(
    ("dtype", "white", "tolerance"), [(np.uint8, 255, 0.9), (np.uint16, 65535, 0.03), (np.float32, 1, 0.03)]
)
def test_strips_get_the_enlarged_lines_at_their_own_lightness(channels, dtype, white, tolerance):
    rng = np.random.default_rng(0)
    pixels = (rng.uniform(0.35, 0.7, (50, 700, channels)) * white).astype(dtype)
    lines = rng.uniform(-9, 9, (6, 11, 4)).astype(np.float32)
    paint = ChromaPainter(Chroma(lines), SRGB, 50, 700)
    result = rgb2lab(np.vstack([paint(pixels[top : top + 16], top) for top in range(0, 50, 16)]))
    lightness = rgb2lab(np.broadcast_to(pixels, (50, 700, 3)))[..., :1]
    enlarged = cv2.resize(lines, (700, 50))
    assert (
        np.abs(result - np.dstack([lightness, enlarged[..., :2] * lightness / 100 + enlarged[..., 2:]])).max()
        < tolerance
    )
