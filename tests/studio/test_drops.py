"""Whatever is dropped is used as what it is, or the page asks or says why not. In a real Chromium."""

import re
import shutil

import numpy as np
import pytest
from looks import graded, photo, save
from PIL import Image
from playwright.sync_api import expect
from studio_page import near

import retint


@pytest.fixture(scope="module")
def look():
    return retint.ColorMap.fit(photo(), like=graded(photo()))


def test_a_look_a_lut_and_a_haldclut_go_to_match(page, look, tmp_path):
    page.visit("Match")
    page.drop(save(tmp_path / "peaks.png", photo()))
    results = []
    for name, kind in {"warm.retint": "a saved look", "warm.cube": "a lookup table", "warm.png": None}.items():
        look.save(tmp_path / name)
        page.visit("Photos")
        page.drop(tmp_path / name)
        if kind:
            expect(page.toast("note")).to_have_text(f"{name} is {kind}. It is loaded under Match.")
        else:
            expect(page.toast("question")).to_contain_text("HaldCLUT")
            page.button("Use as a look").click()
        expect(page.part("model")).to_contain_text(name)
        results.append(page.preview())
    assert all(near(each, results[0]) and not near(each, page.preview("before")) for each in results)
    page.visit("Photos")
    expect(page.tiles).to_have_count(0)


def test_a_photo_that_passes_for_a_haldclut_can_be_used_as_a_photo(page, tmp_path):
    page.drop(save(tmp_path / "fog.png", np.full((64, 64), 140, np.uint8)))
    page.toast("question").wait_for()
    page.tab.reload()
    page.button("Use as a picture").click()
    expect(page.tile("fog.png")).to_be_visible()
    expect(page.toast("question")).to_have_count(0)


def test_a_hints_layer_goes_to_the_photo_that_it_names_or_the_page_asks(page, grey, tmp_path):
    def layer(name, color, top):
        pixels = np.zeros((288, 384, 4), np.uint8)
        pixels[top : top + 10, 250:300] = *color, 255
        return save(tmp_path / name, pixels)

    page.drop(layer("path.hints.png", (192, 64, 64), 20), grey)
    expect(page.tile(grey.name).locator(".edited")).to_have_text("1")
    page.drop(layer("strokes.png", (64, 64, 192), 230))
    expect(page.toast("question")).to_contain_text("open the photo")
    page.open(grey.name)
    page.button("Use as hints").click()
    for color in ("#c04040", "#4040c0"):
        expect(page.marks(color)).to_have_count(1)

    page.choose("Load hints", save(tmp_path / "tall.png", np.zeros((300, 100, 4), np.uint8)))
    expect(page.toast("error")).to_contain_text("does not fit over path.jpg")
    expect(page.tiles).to_have_count(1)


def test_a_folder_of_colour_photos_beside_grey_ones_may_be_references(page, grey, references):
    page.drop(grey)
    page.finished(1)
    page.drop(references.rename(references.with_name("holiday")))
    page.button("Use as references").click()
    expect(page.part("references").locator("img")).to_have_count(2)
    expect(page.tiles).to_have_count(1)


def test_raw_files_in_a_folder_are_named_as_left_out(page, grey, tmp_path):
    (folder := tmp_path / "card").mkdir()
    shutil.copy(grey, folder)
    for name in ("a.CR2", "b.nef", "letter.pdf", "Thumbs.db", "._path.jpg"):
        (folder / name).write_bytes(b"not read")
    page.drop(folder)
    page.finished(1)
    raw, other = page.toast("notice").locator("p").all_inner_texts()
    assert "raw files" in raw and "a.CR2, b.nef." in raw
    assert other.endswith(": letter.pdf.")
    expect(page.toast("error")).to_have_count(0)


def test_a_refusal_is_in_sight_beside_many_references(page, client, tmp_path):
    for number in range(15):
        save(path := tmp_path / f"{number}.png", photo(side=40))
        client.post("uploads", params={"slot": "references", "name": path.name}, content=path.read_bytes())
    expect(page.part("references").locator("img")).to_have_count(15)
    (notes := tmp_path / "notes.txt").write_text("No picture.")
    page.drop(notes, on="references")
    expect(page.toast("error")).to_contain_text("notes.txt: not a picture")
    expect(page.toast("error")).to_be_in_viewport(ratio=1)


def test_names_stay_text_and_no_message_names_a_flag_or_a_command(page, tmp_path):
    name = "<b>Mum & Dad --like=x. retint apply<b>"
    (broken := tmp_path / f"{name}.jpg").write_bytes(b"no picture")
    page.drop(broken)
    expect(page.toast("error")).to_contain_text(re.compile(r"^_b_Mum & Dad --like=x\. retint apply_b_\.jpg: not a"))

    Image.fromarray(photo(side=100)).convert("CMYK").save(ink := tmp_path / f"{name}.tif")
    page.start_on(ink)
    expect(page.part("caption")).to_contain_text(name)
    expect(page.tab.locator("b")).to_have_count(0)
    page.main.get_by_label("Treatment", exact=True).select_option("Colorized")
    expect(page.part("markingTitle")).to_have_text("Hints")
    page.download("Download photo")
    expect(page.toast("notice")).to_contain_text(re.compile(r"the result is RGB \([^)]*\)\.$"))
