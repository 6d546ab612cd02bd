import numpy as np
from skimage.color import rgb2lab

from retint.color.space import SRGB
from retint.colorization.chroma import Chroma
from retint.colorization.upsampling import GuidedUpsampler


def painted(lightness, color):
    plane = np.full((40, 40), lightness, np.float32)
    lines = GuidedUpsampler(plane)(np.full((8, 8, 2), color, np.float32))
    return rgb2lab(SRGB.lab_to_rgb(np.dstack([plane, Chroma(lines).at(plane)])))[20, 20]


def test_a_light_yellow_that_is_a_little_too_orange_stays_vivid():
    lightness, a, b = rgb2lab(np.array([1, 0.9, 0.1]))
    result = painted(lightness, (a + 10, b))
    assert abs(result[0] - lightness) < 0.1
    assert result[2] > 0.8 * b


def test_colours_inside_the_gamut_and_light_skin_keep_their_hue():
    for lightness, a, b in ((50, 45, 30), (40, 10, -45), (93, 14, 18)):
        _, got_a, got_b = painted(lightness, (a, b))
        assert abs(np.arctan2(got_b, got_a) - np.arctan2(b, a)) < 0.02
