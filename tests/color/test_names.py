import numpy as np
import pytest
from skimage.color import rgb2lab

import retint
from retint.color.names import parse_color


@pytest.mark.parametrize(
    "color", ["#663399", "663399", " #639", "RebeccaPurple", "rebecca purple", (102, 51, 153), np.uint8([102, 51, 153])]
)
def test_each_way_to_write_a_css_colour(color):
    assert parse_color(color) == pytest.approx(rgb2lab(np.uint8([[102, 51, 153]]))[0], abs=0.03)


@pytest.mark.parametrize("color", ["lab(25 6 -30.5)", "LAB(25%, +6, -30.5)"])
def test_lab_is_taken_as_it_is(color):
    assert parse_color(color).tolist() == [25, 6, -30.5]


@pytest.mark.parametrize("color", ["", "reddish", "#12345", "lab(120 0 0)", (0.2, 0.4, 0.6), (1, 2), (0, 0, 256), None])
def test_anything_else_is_refused(color):
    with pytest.raises(retint.UsageError):
        parse_color(color)
