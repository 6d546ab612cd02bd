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


BLUE, GREEN = (58, 98, 176), (70, 120, 60)
SLEEVE, CHEST = np.s_[380:430, 40:70], np.s_[430:470, 140:200]


@pytest.fixture(scope="module")
def draft():
    return retint.Colorizer.pretrained().draft(ASTRONAUT)


def colors(pixels):
    return rgb2lab(np.uint8(pixels))[..., 1:]


def gap(one, other):
    return np.linalg.norm(one - other, axis=-1).mean()


def test_one_hint_fills_a_garment_and_leaves_skin_and_backdrop(draft):
    before, after = colors(draft.render()), colors(draft.render(points=[(90, 330, BLUE)]))
    for part in SLEEVE, CHEST:
        assert gap(after[part], colors([BLUE])) < 0.25 * gap(before[part], colors([BLUE]))
    for part in CHEEK, np.s_[20:180, 310:350]:
        assert gap(after[part], before[part]) < 0.5


@pytest.mark.parametrize("later", [(225, 45, "#5a3a22"), (330, 100, GREEN), (25, 225, GREEN)])
def test_a_new_hint_leaves_what_an_earlier_one_did(draft, later):
    first, both = (colors(draft.render(points=[(90, 330, BLUE), *more])) for more in ([], [later]))
    assert gap(both[CHEST], first[CHEST]) < 1.5
    assert gap(both[later[1], later[0]], first[later[1], later[0]]) > 2


def test_a_hint_on_skin_does_colour_skin(draft):
    assert (
        gap(colors(draft.render(points=[(205, 125, (150, 200, 150))]))[125:135, 240:250], colors([(150, 200, 150)]))
        < 12
    )


def test_a_layer_that_is_painted_all_over_gives_its_colours_back(draft):
    truth = data.astronaut()
    result = draft.render(hints=np.dstack([truth, np.full(truth.shape[:2], 250, np.uint8)]))
    assert color_error(result, truth) < 0.7 * color_error(draft.render(), truth)
