"""The printer and the scanner here are simulated: see looks.py."""

import zlib

import numpy as np
import pytest
from looks import difference, photo, printed, scanned
from PIL import Image
from skimage.color import rgb2lab

import retint
from retint import ColorMap

RAMP = np.linspace(0, 255, 52).astype(np.uint8)[None, :, None].repeat(3, 2)


def error(correction, pixels):
    return difference(printed(correction.apply(pixels)), pixels)


def printable(name):
    return printed(photo(name))


@pytest.fixture(scope="module")
def rough_scan(chart):
    return scanned(printed(chart), degrees=127, zoom=1.1, paper=(0.88, 0.83, 0.68), falloff=0.3, dust=300)


@pytest.fixture(scope="module")
def from_chart(rough_scan):
    return ColorMap.from_print(retint.chart(), rough_scan)


def test_a_chart_on_tinted_paper_in_uneven_light_makes_printable_colours_exact(from_chart):
    for name in ("peaks", "sunset", "leaves"):
        assert difference(printed(printable(name)), printable(name)) > 4
        assert error(from_chart, printable(name)) < 0.8
    assert from_chart.facts["uncovered"] == []
    assert 0.12 < from_chart.facts["uneven_light"] < 0.3
    assert from_chart.facts["paper"][2] > 8


def test_white_stays_bare_and_greys_stay_neutral_and_rising(from_chart):
    assert from_chart.apply(RAMP)[0, -1].tolist() == [255, 255, 255]
    lab, wanted = rgb2lab(printed(from_chart.apply(RAMP)))[0], rgb2lab(RAMP)[0]
    assert np.hypot(lab[:, 1], lab[:, 2]).max() < 1.5
    assert np.diff(lab[:, 0]).min() > -0.1
    assert np.abs(lab - wanted)[wanted[:, 0] > 18, 0].max() < 1
    assert lab[6, 0] > lab[0, 0] + 0.5  # below the printer's black, and still told apart


def test_the_perceptual_intent_keeps_more_shadow_detail(from_chart, chart, rough_scan):
    perceptual = ColorMap.from_print(chart, rough_scan, intent="perceptual")
    relative, lifted = (rgb2lab(printed(each.apply(RAMP)))[0, :, 0] for each in (from_chart, perceptual))
    assert lifted[6] - lifted[0] > 2 * (relative[6] - relative[0])
    assert lifted[-1] == pytest.approx(100)


def test_one_photo_corrects_itself_and_says_what_to_expect():
    correction = ColorMap.from_print(photo(), scanned(printed(photo())))
    before = difference(printed(photo()), photo())
    assert error(correction, photo()) < 0.3 * before
    assert correction.facts["delta_e_before"] == pytest.approx(before, abs=1)
    assert correction.facts["delta_e_expected"] == pytest.approx(error(correction, photo()), abs=0.7)
    assert "vivid purple" in correction.facts["uncovered"]
    assert "grey" not in correction.facts["uncovered"]


def test_halftone_dots_are_averaged_as_light():
    original = printable("peaks")
    assert error(ColorMap.from_print(original, scanned(printed(original), halftone=True)), original) < 1.3


def test_more_pairs_and_a_second_round_improve_one_correction():
    first, second = printable("peaks"), printable("sunset")
    scan = scanned(printed(first))
    alone = ColorMap.from_print(first, scan)
    corrected = alone.apply(second)
    both = ColorMap.from_print([first, corrected], [scan, scanned(printed(corrected), paper=(0.8, 0.8, 0.8))])
    assert error(both, second) < min(error(alone, second), 0.9)
    assert error(both, first) < 0.9
    assert set(both.facts["uncovered"]) < set(alone.facts["uncovered"])


def test_the_papers_method_corrects_too():
    correction = ColorMap.from_print(photo(), scanned(printed(photo())), method="paper")
    assert error(correction, photo()) < 0.6 * difference(printed(photo()), photo())


def test_scans_that_teach_nothing_are_refused():
    scan = scanned(printed(photo()))
    for original, given, cause in (
        (photo("shore"), scan, "no print of"),
        (scan, photo(), "original first"),
        (photo(), scan[..., 1], "in colour"),
        ([photo(), photo()], scan, "one scan for each"),
    ):
        with pytest.raises(retint.RetintError, match=cause):
            ColorMap.from_print(original, given)


def test_the_chart_fits_a4_and_letter(tmp_path):
    retint.chart().save(tmp_path / "chart.png")
    image = Image.open(tmp_path / "chart.png")
    width, height = np.array(image.size) / image.info["dpi"] * 25.4
    assert 180 < width <= 210 - 20
    assert 230 < height <= 279.4 - 20
    assert image.info["icc_profile"]


def test_the_chart_has_the_patches_of_the_first_release():
    # Users keep their printed charts, and the studio pairs a scan with today's.
    patches = np.ascontiguousarray(np.asarray(retint.chart())[120:-80:80, 120:-80:80])
    assert zlib.crc32(patches) == 3258305556
