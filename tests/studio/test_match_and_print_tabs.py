"""The Match and Print tabs in a real Chromium. The printer and the scanner are simulated: see captures.py."""

import re

import numpy as np
import pytest
from captures import captured
from looks import graded, load, photo, printed, save
from PIL import Image, ImageCms
from playwright.sync_api import expect
from studio_page import near

import retint
from retint.cli.main import main


def run(*words):
    assert main([*map(str, words), "--quiet"]) == 0


@pytest.fixture
def matching(page, tmp_path):
    page.visit("Match")
    page.drop(save(tmp_path / "peaks.jpg", photo()))
    expect(page.part("title")).to_have_text("Now add a reference")
    page.drop(save(tmp_path / "warm.png", graded(photo())))
    expect(page.part("pairing")).to_contain_text("same scene")
    return page


def test_the_figures_tiles_and_files_are_those_of_the_chosen_strength(matching, tmp_path):
    page, source, reference = matching, tmp_path / "peaks.jpg", tmp_path / "warm.png"
    full, before = page.preview(), page.preview("before")
    assert not near(full, before)
    tile = page.part("list").get_by_role("button").first
    tile.hover()
    expect(page.part("overlay")).to_be_visible()
    at_full = tile.get_attribute("title")

    page.main.get_by_label("Strength").fill("0.5")
    assert near(page.preview(), (full + before) / 2)
    facts = retint.Matcher(reference, strength=0.5).fit(source).facts
    assert facts["delta_e_after"] > 0.3 * facts["delta_e_before"]
    expect(page.part("pairing")).to_contain_text(f"to {facts['delta_e_after']:.1f}.")
    assert tile.get_attribute("title") != at_full

    result, lut = map(page.download, ("Download photo", "Download LUT"))
    assert (result.name, lut.name) == ("peaks.matched.jpg", "peaks.look.cube")
    run("match", source, "--like", reference, "--strength", 0.5, "--save", tmp_path / lut.name)
    assert np.array_equal(load(result), load(tmp_path / result.name))
    assert lut.read_bytes() == (tmp_path / lut.name).read_bytes()


def test_a_look_saved_at_half_strength_gives_the_same_picture(matching):
    page = matching
    page.main.get_by_label("Strength").fill("0.5")
    half = page.preview()
    for look in [page.download(button) for button in ("Save look", "Download LUT")]:
        page.choose("Load a look or LUT" if look.suffix == ".retint" else "Choose another", look)
        expect(page.part("model")).to_contain_text(look.name)
        expect(page.part("pairing")).to_contain_text("saved look")
        assert near(page.preview(), half)
        page.main.get_by_label("Strength").fill("0.2")
        assert not near(page.preview(), half)


def test_a_strength_can_be_set_for_all_photos_and_a_drop_may_be_a_new_reference(matching, tmp_path):
    page = matching
    page.drop(save(tmp_path / "crop.png", photo()[20:]))
    page.button("Keep as photos").click()
    expect(page.part("caption")).to_contain_text("crop.png")
    page.main.get_by_label("Strength").fill("0.4")
    page.button("Use for all photos").click()
    page.button("peaks.jpg").click()
    expect(page.part("caption")).to_contain_text("peaks.jpg")
    expect(page.main.get_by_label("Strength")).to_have_value("0.4")

    page.drop(save(tmp_path / "cold.png", photo()[..., ::-1]))
    page.button("Use as references").click()
    expect(page.part("references").locator(".name")).to_have_text(["cold.png"])


def test_the_match_sample_lights_up_partners_in_the_reference(page):
    page.visit("Match")
    page.button("Try the sample").click()
    expect(page.part("pairing")).to_contain_text("what they show")
    page.part("list").get_by_role("button").first.press("Enter")
    expect(page.part("references").locator("canvas")).to_be_visible()


def test_print_from_the_chart_to_a_corrected_photo(page, tmp_path):
    page.visit("Print")
    chart = page.download("Download chart")
    assert np.array_equal(load(chart), np.asarray(retint.chart()))
    page.choose("Choose the scan", picture := save(tmp_path / "peaks.jpg", photo()))
    refusal = "^peaks.jpg: no print of the chart was found in it. Scan the whole printed chart"
    expect(page.main.locator(".failed p")).to_have_text(re.compile(refusal))

    page.drop(scan := save(tmp_path / "inkjet.png", captured(printed(np.asarray(Image.open(chart).reduce(4))))))
    report = page.part("report")
    expect(report.locator(".grade")).to_have_text("Good correction")
    expected = retint.ColorMap.from_print(retint.chart(), scan)
    verdict = [expected.facts["verdict"][name] for name in ("prints", "correction", "advice")]
    expect(report.locator(".verdict p")).to_have_text(verdict)
    expect(report.locator("dd").first).to_have_text(f"{expected.facts['delta_e_before']:.1f}")
    expect(report.get_by_role("img")).to_have_count(2)
    expect(page.part("aboutIntent")).to_contain_text("is exact")

    page.drop(picture)  # on the report
    result = page.download("Download corrected photo")
    expect(report).to_contain_text("Report on inkjet.png")
    assert result.name == "peaks.for-print.jpg"
    expected.apply(picture).save(tmp_path / "expected.jpg")
    assert np.array_equal(load(result), load(tmp_path / "expected.jpg"))

    assert page.download("Save report").name == "inkjet.report.html"
    page.main.get_by_label("Printer", exact=True).fill("Office A3")
    correction, profile = map(page.download, ("Download correction", "ICC profile"))
    assert (correction.name, profile.name) == ("Office A3.correction.retint", "Office A3.icc")
    assert ImageCms.getOpenProfile(str(profile)).profile.device_class == "prtr"

    page.visit("Photos")
    page.drop(correction)
    expect(report).to_contain_text("Your correction is loaded")
    expect(report.locator(".verdict p")).to_have_text(verdict)
    assert np.array_equal(load(page.download("Download corrected photo")), load(tmp_path / "expected.jpg"))


def test_a_look_loaded_as_a_correction_is_named_as_a_look(page, tmp_path):
    retint.ColorMap.fit(photo(), like=graded(photo())).save(look := tmp_path / "warm.retint")
    page.visit("Print")
    page.choose("Load a saved correction", look)
    expect(page.toast("note")).to_contain_text("warm.retint is a saved look, not a printer correction.")
    page.visit("Print")
    page.wait_for("empty")
