import numpy as np
import pytest
from PIL import Image, ImageOps

import retint
from retint.vision.monochrome import is_monochrome


def monochrome(source):
    return is_monochrome(retint.Picture.open(source).preview(448).lab)


@pytest.mark.parametrize("middle", ["#808080", "#9a7650", "#a09a60", "#3c6ea5", "#80707a"])
def test_toned_prints_are_monochrome_even_stained_and_mounted(examples, middle):
    toned = ImageOps.colorize(Image.open(examples / "peaks-grey.jpg").convert("L"), "black", "white", middle)
    stain = np.linspace(1, 0.93, toned.width)[:, None] ** [0, 0.3, 1]
    stained = (np.asarray(toned) * stain).astype(np.uint8)
    assert monochrome(stained)
    assert monochrome(np.asarray(ImageOps.expand(Image.fromarray(stained), 50, "#e8f0ff")))


def test_colour_photos_are_not_even_when_faded(examples):
    for path in [examples / "peaks.jpg", *(examples / "references").iterdir()]:
        photo = Image.open(path)
        assert not monochrome(np.asarray(Image.blend(photo, photo.convert("L").convert("RGB"), 0.4))), path


def test_a_small_colourful_subject_counts(examples):
    pixels = np.array(Image.open(examples / "peaks-grey.jpg").convert("RGB"))
    pixels[300:380, 300:400] = (200, 140, 110)
    assert not monochrome(pixels)
