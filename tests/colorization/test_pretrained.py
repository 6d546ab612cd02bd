"""Colorizing with no references, on scikit-image's sample photos, which the prior was not trained on."""

import numpy as np
import pytest
from PIL import Image, ImageOps
from scenes import color_error, greyed
from skimage import data
from skimage.color import rgb2lab

import retint
from retint.cli.main import main

pytestmark = pytest.mark.usefixtures("backbone")

ASTRONAUT = greyed(data.astronaut())
CHEEK = np.s_[115:135, 198:212]


def hue_and_chroma(pixels):
    _, a, b = rgb2lab(np.asarray(pixels)).mean((0, 1))
    return np.degrees(np.arctan2(b, a)) % 360, np.hypot(a, b)


def test_a_landscape_gets_blue_sky_and_green_grass(examples):
    result = np.asarray(retint.colorize(examples / "peaks-grey.jpg"))
    assert 230 < hue_and_chroma(result[:60, 300:600])[0] < 290
    assert 80 < hue_and_chroma(result[-120:, -300:])[0] < 140


@pytest.mark.parametrize("detail", [1, 2])
def test_a_face_gets_the_colour_of_skin_on_a_sepia_print_too(detail):
    sepia = np.asarray(ImageOps.colorize(Image.fromarray(ASTRONAUT), "#201810", "#f0e4c8", "#94785a"))
    for source in ASTRONAUT, sepia:
        hue, chroma = hue_and_chroma(retint.colorize(source, detail=detail)[CHEEK])
        assert 35 < hue < 75
        assert 14 < chroma < 40


def test_references_that_show_no_people_leave_a_face_to_the_prior(examples):
    alone, steered = retint.colorize(ASTRONAUT), retint.colorize(ASTRONAUT, like=examples / "references")
    assert color_error(steered[CHEEK], alone[CHEEK]) < 4


def test_levels_stretch_a_flat_scan_and_without_them_lightness_stays():
    flat = (ASTRONAUT * 0.5 + 70).astype(np.uint8)
    before = rgb2lab(np.dstack([flat] * 3))[..., 0]
    kept, stretched = (rgb2lab(retint.colorize(flat, levels=levels))[..., 0] for levels in (False, True))
    assert np.abs(kept - before).max() < 0.5
    assert np.percentile(stretched, [0.3, 99.7]) == pytest.approx([4, 95], abs=2)
    assert np.corrcoef(stretched.ravel(), before.ravel())[0, 1] > 0.999


def test_the_command_line_needs_no_references_for_hints_confidence_and_evaluate(examples, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    grey = str(examples / "peaks-grey.jpg")
    assert main(["colorize", grey, "-o", "a.png", "--hint", "450,20,Hot Pink", "--confidence", "c.png"]) == 0
    assert np.array_equal(Image.open("a.png"), retint.colorize(grey, points=[(450, 20, (255, 105, 180))]))
    assert Image.open("c.png").size == (768, 576)
    assert main(["evaluate", str(examples / "peaks.jpg")]) == 0


def test_there_is_nothing_to_save(tmp_path):
    with pytest.raises(retint.UsageError, match="nothing to save"):
        retint.Colorizer.pretrained().save(tmp_path / "a.retint")
