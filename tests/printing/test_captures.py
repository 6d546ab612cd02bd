"""Scans and photos as people make them. The printer and the devices are simulated: see looks.py and captures.py."""

import cv2
import numpy as np
import pytest
from captures import D50_TO_SRGB, auto_levels, captured, color_checker, filmic, phone, scanner
from looks import difference, photo, printed, to_bytes
from PIL import Image
from skimage.color import lab2xyz

from retint import ColorMap, FitError
from retint.printing.color_checker import EDITIONS


def error(correction, photos):
    return difference(printed(correction.apply(photos)), photos)


def reflection(strength, width):
    return lambda x, y: strength * np.exp(-((x - 0.7) ** 2 + (y - 0.3) ** 2) / width)


def mild_phone(light):
    return 0.55 * phone(light) + 0.45 * scanner(light)


def stretched_green(light):
    return (scanner(light / 0.85) - (0, 0.11, 0)) / (1, 0.89, 1)


def assert_true_figures(correction, photos):
    assert correction.facts["delta_e_before"] == pytest.approx(difference(printed(photos), photos), abs=1)
    assert correction.facts["delta_e_expected"] == pytest.approx(error(correction, photos), abs=1)


def test_a_clean_scan_is_good_and_its_figures_hold_for_photos(clean, photos):
    assert error(clean, photos) < 0.3 * difference(printed(photos), photos)
    assert_true_figures(clean, photos)
    assert clean.facts["verdict"]["grade"] == "good"
    assert (clean.facts["photographed"], clean.facts["color_checker"]) == (False, False)


@pytest.mark.parametrize(
    "fault",
    [
        {"exposure": 1.1},
        {"glare": reflection(0.05, 0.03)},
        {"shade": lambda x, y: 1 - 0.3 / (1 + np.exp(25 * (1.3 - x - y)))},
        {"room": 2.8, "falloff": 0.1},
    ],
    ids=["a little bright", "a small reflection", "a soft shadow", "small in the frame"],
)
def test_what_can_be_recovered_is(fault, chart, sheet, clean, photos):
    correction = ColorMap.from_print(chart, captured(sheet, **fault))
    assert error(correction, photos) < error(clean, photos) + 0.5
    assert_true_figures(correction, photos)


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ({"exposure": 1.6}, "burnt out.*automatic exposure off"),
        ({"exposure": 1.6, "device": lambda light: 0.95 * scanner(light)}, "burnt out"),
        ({"device": auto_levels}, "darker than any ink.*automatic colour"),
        ({"device": stretched_green}, "channels were stretched"),
        ({"glare": reflection(0.06, 1)}, "a reflection"),
        ({"device": filmic, "falloff": 0.3}, "too much.*ColorChecker"),
    ],
)
def test_the_rest_is_refused_with_its_cause(fault, cause, chart, sheet):
    with pytest.raises(FitError, match=cause):
        ColorMap.from_print(chart, captured(sheet, **fault))


def test_a_burnt_out_photo_is_refused():
    with pytest.raises(FitError, match="burnt out"):
        ColorMap.from_print(photo(), captured(printed(photo()), exposure=1.7))


def test_the_chart_file_is_named_when_given_as_its_own_scan(chart, tmp_path):
    Image.fromarray(chart).reduce(2).save(tmp_path / "copy.jpg")
    for copy in (chart, tmp_path / "copy.jpg"):
        with pytest.raises(FitError, match="the chart file itself"):
            ColorMap.from_print(chart, copy)


def test_uneven_light_reveals_a_phones_contrast_and_the_verdict_is_rough(chart, sheet, photos):
    correction = ColorMap.from_print(chart, captured(sheet, mild_phone, falloff=0.35))
    assert error(correction, photos) < 0.4 * difference(printed(photos), photos)
    assert_true_figures(correction, photos)
    assert correction.facts["verdict"]["grade"] == "rough"
    assert "ColorChecker" in correction.facts["verdict"]["advice"]


def test_in_even_light_a_camera_is_known_by_its_exif(chart, sheet, photos, tmp_path):
    exif = Image.Exif()
    exif.get_ifd(0x8769)[0x829D] = 1.8  # the f-number
    Image.fromarray(captured(sheet, mild_phone)).save(tmp_path / "phone.jpg", exif=exif, quality=95)
    correction = ColorMap.from_print(chart, tmp_path / "phone.jpg")
    assert correction.facts["verdict"]["grade"] == "rough"
    assert correction.facts["delta_e_expected"] > error(correction, photos) - 1


@pytest.mark.parametrize(("device", "edition", "turns"), [(phone, 1, 0), (filmic, 0, 1)])
def test_a_color_checker_takes_the_camera_out(device, edition, turns, chart, sheet, clean, photos):
    shot = captured(sheet, device, falloff=0.3, card=color_checker(36, edition))
    correction = ColorMap.from_print(chart, np.rot90(shot, turns))
    assert correction.facts["color_checker"]
    assert error(correction, photos) < error(clean, photos) + 0.5
    assert_true_figures(correction, photos)
    assert correction.facts["verdict"]["grade"] == "good"


def test_a_color_checker_that_is_part_of_the_print_is_not_used():
    original = photo(side=640).copy()
    card = to_bytes(scanner(color_checker(36)))
    original[20 : 20 + len(card), 20 : 20 + card.shape[1]] = card
    assert not ColorMap.from_print(original, captured(printed(original))).facts["color_checker"]


def test_a_burnt_out_color_checker_is_refused(chart, sheet):
    with pytest.raises(FitError, match="ColorChecker's colours cannot be read"):
        ColorMap.from_print(chart, captured(sheet, exposure=0.6, card=color_checker(36) * 6))


def test_the_older_table_is_that_of_opencv():
    model = cv2.ccm.ColorCorrectionModel(np.full((24, 1, 3), 0.5), cv2.ccm.COLORCHECKER_MACBETH)
    model.compute()
    ours = lab2xyz(EDITIONS[0], illuminant="D50") @ D50_TO_SRGB.T
    assert np.abs(model.getRefLinearRGB().reshape(24, 3) - ours).max() < 0.005


def test_a_photo_with_no_white_and_no_border_gives_a_rough_correction():
    original = (photo("leaves") * 0.7).astype(np.uint8)
    verdict = ColorMap.from_print(original, printed(original)).facts["verdict"]
    assert verdict["grade"] == "rough"
    assert "white border" in verdict["advice"]
