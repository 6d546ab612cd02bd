"""The grid and an opened photo, in a real Chromium."""

import re
import shutil
import threading
from dataclasses import replace
from io import BytesIO
from zipfile import ZipFile

import clips
import cv2
import numpy as np
import tifffile
from looks import load, photo, save
from PIL import Image
from playwright.sync_api import expect
from studio_page import colorfulness, near, pixels_of

from retint.cli.main import main
from retint.core.progress import emit
from retint.studio.pipeline import PhotoSetup


def run(*words):
    assert main([*map(str, words), "--quiet"]) == 0


def redness(pixels):
    return (pixels[..., 0] - pixels[..., 1]).mean()


def test_a_folder_comes_to_life_and_downloads_as_a_zip(page, shoebox, tmp_path):
    expect(page.part("references")).to_be_hidden()
    page.drop(shoebox)
    page.finished(3)
    for name, treatment in {"grey.jpg": "colorize", "faded.png": "restore", "sound.png": "keep"}.items():
        expect(page.tile(name).get_by_role("combobox")).to_have_value(treatment)
    expect(page.part("summary")).to_have_text("1 colorized · 1 restored · 1 left alone")
    assert colorfulness(pixels_of(page.tile("grey.jpg").locator(".result"))) > 8

    archive = page.download("Download all")
    assert archive.name == "Shoebox.retint.zip"
    names = ["Shoebox/1970s/faded.restored.png", "Shoebox/1970s/sound.png", "Shoebox/grey.colorized.jpg"]
    with ZipFile(archive) as unpacked:
        assert unpacked.namelist() == names
        faded, sound, grey = (BytesIO(unpacked.read(name)) for name in names)
    assert sound.read() == (shoebox / "1970s/sound.png").read_bytes()
    run("colorize", shoebox / "grey.jpg", "-o", tmp_path / "grey.jpg")
    run("restore", shoebox / "1970s/faded.png", "-o", tmp_path / "faded.png")
    assert np.array_equal(load(grey), load(tmp_path / "grey.jpg"))
    assert np.array_equal(load(faded), load(tmp_path / "faded.png"))

    page.tile("grey.jpg").get_by_role("combobox").select_option("Left alone")
    page.tile("sound.png").get_by_role("combobox").select_option("Colorized")
    page.finished(3)
    assert colorfulness(pixels_of(page.tile("grey.jpg").locator(".result"))) < 1
    with ZipFile(page.download("Download all")) as unpacked:
        assert unpacked.namelist()[1:] == ["Shoebox/1970s/sound.colorized.png", "Shoebox/grey.jpg"]

    restored, before = page.open("faded.png"), page.preview("before")
    page.main.get_by_label("Strength of restoring").fill("0.5")
    assert not near(restored, before)
    assert np.abs(page.preview() - (restored + before) / 2).mean() < 3
    page.tab.go_back()
    expect(page.tile("faded.png").get_by_role("link")).to_be_focused()


def test_a_late_preview_of_a_colour_that_was_cancelled_does_not_stay(page, grey):
    plain, held = page.start_on(grey), []
    page.tab.mouse.click(*page.at(0.7, 0.1))
    expect(page.part("suggestions")).to_be_visible()
    page.button("Colour").click()
    page.tab.route("**/preview?sharp=false", lambda route: route.continue_() if held else held.append(route))
    with page.tab.expect_request("**/preview?sharp=false"):
        page.part("code").fill("#c04040")
    page.button("Cancel").click()
    held[0].continue_()
    assert near(page.preview(), plain)


def test_hints_undo_reload_and_download(page, grey, tmp_path):
    tab = page.tab
    with Image.open(grey) as small:  # larger than a quick preview
        small.resize((1600, 1200)).save(grey, exif=small.getexif())
    plain = page.start_on(grey)
    assert np.ptp(page.preview("before"), axis=2).max() <= 1 < 8 < colorfulness(plain)
    page.main.get_by_label("Saturation").fill("0")
    assert np.ptp(page.preview(), axis=2).max() <= 3
    page.main.get_by_label("Saturation").fill("1")

    tab.mouse.click(*page.at(0.7, 0.1))
    page.part("suggestions").get_by_role("button").last.click()
    page.pick("#c04040")
    hinted = page.preview()
    assert redness(hinted[2:5, 27:30]) > redness(plain[2:5, 27:30]) + 30
    expect(page.marks("#c04040")).to_have_count(1)
    page.button("Undo").click()
    tab.keyboard.press("Control+z")
    expect(page.button("Undo")).to_be_disabled()
    assert near(page.preview(), plain)
    page.button("Redo").click()
    page.button("Redo").click()
    expect(page.button("Redo")).to_be_disabled()
    assert near(page.preview(), hinted)

    page.main.get_by_label("Brush", exact=True).check()
    page.pick("forestgreen")
    tab.mouse.move(*page.at(0.5, 0.8))
    tab.mouse.down()
    tab.mouse.move(*page.at(0.9, 0.8), steps=4)
    tab.mouse.up()
    assert redness(page.preview()[23:25, 22:34]) < -10
    page.main.get_by_label("Saturation").fill("1.2")
    page.main.get_by_label("Stretch the tones").check()
    finished = page.preview()
    page.reload()
    assert near(page.preview(), finished)

    result, hints = map(page.download, ("Download photo", "Save hints"))
    assert (result.name, hints.name) == ("path.colorized.jpg", "path.hints.png")
    run("colorize", grey, "--hints", hints, "--saturation", 1.2, "--levels")
    assert np.array_equal(load(result), load(tmp_path / result.name))
    assert Image.open(result).getexif()[0x010E] == "The path, 1931"

    page.main.get_by_label("Erase").check()
    for place in ((0.65, 0.8), (0.7, 0.1)):
        tab.mouse.click(*page.at(*place))
    expect(page.button("Clear")).to_be_disabled()
    page.choose("Load hints", hints)
    expect(page.marks("#c04040")).to_have_count(1)
    assert near(page.preview(), finished)
    tab.mouse.click(*page.at(0.65, 0.8))
    expect(page.marks("#228b22")).to_have_count(0)

    for _ in range(3):
        page.button("Zoom in").click()
    expect(page.main.locator("img.after")).to_have_js_property("naturalWidth", 1600)


def test_references_steer_and_are_saved_as_a_model(page, grey, references):
    alone = page.start_on(grey)
    page.drop(references, on="references")
    expect(page.part("references").locator("img")).to_have_count(2)
    expect(page.part("references").locator(".drop")).to_have_attribute("aria-busy", "false")
    steered = page.preview()
    assert not near(steered, alone)

    page.button("From reference").click()
    expect(page.tab.locator("dialog .caption")).to_have_text("ridge.png")
    box = (reference := page.tab.locator("dialog .frame")).bounding_box()
    reference.click(position={"x": box["width"] / 2, "y": box["height"] * 0.9})
    page.button("Colour").click()
    picked = list(bytes.fromhex(page.part("code").input_value()[1:]))
    assert np.abs(photo("ridge", 160)[94:97, 79:82].mean((0, 1)) - picked).max() < 8
    page.button("Cancel").click()

    model = page.download("Save model")
    assert model.name == "references.colorizer.retint"
    page.button("Remove all").click()
    expect(page.part("references").locator("img")).to_have_count(0)
    assert near(page.preview(), alone)
    page.drop(model)
    expect(page.toast("note")).to_contain_text("is a saved colorizer")
    expect(page.part("references")).to_be_hidden()
    assert near(page.preview(), steered)


def test_an_object_shows_its_outline_before_it_is_recoloured(page, tmp_path):
    pixels = photo().copy()
    cv2.circle(pixels, (280, 200), 40, (190, 30, 40), -1, cv2.LINE_AA)
    save(ball := tmp_path / "ball.png", pixels)
    page.drop(ball)
    page.tile(ball.name).get_by_role("combobox").select_option("Left alone")
    plain = page.open(ball.name)
    page.tab.mouse.click(*page.at(280 / 384, 200 / 288))
    box = page.main.locator(".outline").evaluate("path => ['x', 'y', 'width', 'height'].map((n) => path.getBBox()[n])")
    assert np.allclose(box, (240, 160, 80, 80), atol=4)
    assert np.array_equal(page.preview(), plain)

    page.pick("#1f3a68")
    expect(page.main.locator(".outline")).to_have_count(0)
    assert np.abs(page.preview()[20, 29] - (31, 58, 104)).max() < 8
    result = page.download("Download photo")
    assert result.name == "ball.recolored.png"
    assert np.abs(load(result)[200, 280].astype(int) - (31, 58, 104)).max() < 8
    assert np.array_equal(load(result)[:140], pixels[:140])
    page.button("Undo").click()
    expect(page.button("Clear")).to_be_disabled()
    assert np.array_equal(page.preview(), plain)


def test_a_second_spot_takes_the_colour_that_the_picker_shows(page, grey):
    page.start_on(grey)
    page.hint(0.7, 0.1, "#c04040")
    page.tab.mouse.click(*page.at(0.8, 0.8))
    page.button("Colour").click()
    page.button("Use this colour").click()
    page.tab.mouse.click(*page.at(0.2, 0.8))
    page.button("Use it here").click()
    expect(page.marks("#c04040")).to_have_count(3)


def test_cancelling_the_picker_leaves_no_hint_and_no_step_to_undo(page, grey):
    plain = page.start_on(grey)
    page.tab.mouse.click(*page.at(0.7, 0.1))
    for cancel in (page.button("Cancel").click, lambda: page.tab.keyboard.press("Escape")):
        page.button("Colour").click()
        page.main.get_by_label("Hue").fill("300")
        assert not near(page.preview(), plain)
        cancel()
        assert near(page.preview(), plain)
        expect(page.part("marks").locator("path")).to_have_count(0)
        expect(page.button("Undo")).to_be_disabled()


def test_a_point_can_be_set_under_the_dividers_grip(page, grey):
    page.start_on(grey)
    page.tab.mouse.move(*page.at(0.5, 0.5))
    page.tab.mouse.down()
    page.tab.mouse.move(*page.at(0.3, 0.5), steps=2)
    page.tab.mouse.up()
    expect(page.part("divider")).to_have_attribute("aria-valuenow", "30")
    expect(page.part("spot")).to_be_hidden()
    page.main.locator(".grip").click()
    page.pick("#c04040")
    page.saved()
    box = page.marks("#c04040").bounding_box()
    assert np.allclose((box["x"] + box["width"] / 2, box["y"] + box["height"] / 2), page.at(0.3, 0.5), atol=3)


def test_two_downloads_in_quick_succession_give_two_files(page, grey, tmp_path, monkeypatch):
    shutil.copy(grey, other := tmp_path / "other.jpg")
    page.drop(grey, other)
    page.finished(2)
    page.open(grey.name)
    both_asked, write = threading.Barrier(2, timeout=180), PhotoSetup.write
    monkeypatch.setattr(PhotoSetup, "write", lambda setup, path: (both_asked.wait(), write(setup, path)))
    names = []
    page.tab.on("download", lambda download: names.append(download.suggested_filename))
    page.button("Download photo").click()
    page.button("Next photo").click()
    expect(page.part("caption")).to_contain_text(other.name)
    page.button("Download photo").click()
    while len(names) < 2:
        page.tab.wait_for_event("download")
    assert sorted(names) == ["other.colorized.jpg", "path.colorized.jpg"]


def test_a_hinted_tiff_keeps_pages_of_other_shapes(page, tmp_path):
    with tifffile.TiffWriter(album := tmp_path / "album.tif") as file:
        file.write(photo(side=200)[..., 1])
        file.write(photo(side=200)[:, :90, 1])
    page.start_on(album)
    page.hint(0.7, 0.1, "#c04040")
    with tifffile.TiffFile(page.download("Download photo")) as result:
        first, second = (each.asarray().astype(int) for each in result.pages)
    assert (first.shape, second.shape) == ((150, 200, 3), (150, 90, 3))
    assert redness(first[10:20, 135:145]) > 20 > redness(second[10:20, 58:68])
    assert colorfulness(second) > 5


def test_a_video_shows_its_progress_and_can_be_cancelled(page, tmp_path, examples, monkeypatch):
    frames = clips.greyed(clips.pan(clips.photo(examples / "peaks.jpg", 160), 6))
    clips.encode(film := tmp_path / "film.mkv", frames)
    assert colorfulness(page.start_on(film)) > 8
    expect(page.part("marking")).to_be_hidden()
    result = page.download("Download video")
    assert result.name == "film.colorized.mkv"
    colored = clips.decode(result)
    assert len(colored) == 6
    assert np.abs(clips.ab(colored)).mean() > 3

    stopped = threading.Event()

    def stay_at_the_third_frame(event):
        try:
            while event.done and not stopped.wait(0.02):
                emit(replace(event, done=3))
        except KeyboardInterrupt:
            stopped.set()
            raise

    monkeypatch.setattr("retint.video.planning.emit", stay_at_the_third_frame)
    page.button("Download video").click()
    expect(page.toast("progress")).to_contain_text("3 of 6 frames")
    page.tab.reload()
    expect(page.toast("progress").get_by_role("progressbar")).to_have_attribute("aria-valuenow", "50")
    page.button("Cancel film.colorized.mkv").click()
    assert stopped.wait(180)
    expect(page.toast("progress")).to_have_count(0)


def test_with_500_photos_those_in_sight_come_first_and_one_opens_at_once(backbone, open_page, studio, client):
    Image.fromarray(photo(side=48)).convert("L").save(content := BytesIO(), "png")
    for number in range(500):
        client.post("uploads", params={"slot": "photos", "name": f"{number}.png"}, content=content.getvalue())
    page = open_page(studio.url)
    expect(page.tiles).to_have_count(500)
    page.tiles.last.scroll_into_view_if_needed()
    expect(page.tiles.last).to_have_attribute("data-state", "ready")
    page.tiles.last.get_by_role("link").click()
    page.wait_for("ready")
    expect(page.part("position")).to_have_text("500 of 500")
    expect(page.tiles.nth(400)).to_have_attribute("data-state", "waiting")


def test_the_sample_by_keyboard_in_a_narrow_window(page):
    tab = page.tab
    tab.set_viewport_size({"width": 360, "height": 700})

    def unsure_of_the_left_half(route):
        doubt = {"width": 8, "height": 6, "values": ([100] * 4 + [0] * 4) * 6}
        route.fulfill(json=route.fetch().json() | {"doubt": doubt})

    tab.route("**/prepare", unsure_of_the_left_half)
    page.button("Try the sample").press("Enter")
    page.finished(6)
    assert tab.evaluate("document.documentElement.scrollWidth") == 360
    page.tile("peaks-grey.jpg").get_by_role("link").press("Enter")
    plain = page.preview()
    assert tab.evaluate("document.documentElement.scrollWidth") == 360

    for key in ("Shift+ArrowRight", "Shift+ArrowDown", "Shift+ArrowDown", "Enter"):
        page.part("viewport").press(key)
    page.button("Colour").press("Enter")
    tab.keyboard.type("crimson\n")
    expect(page.button("Colour")).to_be_focused()
    assert not near(page.preview()[20:22, 23:25], plain[20:22, 23:25])

    tab.keyboard.press("Escape")
    page.part("divider").press("End")
    assert colorfulness(shot(page)) < 1
    page.part("divider").press("Home")
    clear = shot(page)
    assert colorfulness(clear) > 8
    page.main.get_by_label("Show where it is unsure").press("Space")
    left, _, right = np.array_split(np.abs(shot(page) - clear), 3, axis=1)
    assert left.mean() > 3 > 0.5 > right.mean()

    width = page.part("frame").bounding_box()["width"]
    page.part("viewport").press("+")
    assert page.part("frame").bounding_box()["width"] > 1.4 * width


def shot(page):
    return np.asarray(Image.open(BytesIO(page.part("frame").screenshot())).convert("RGB"), int)


def test_the_tab_order_follows_the_layout(page, grey):
    def panels_in_tab_order():
        page.tab.get_by_role("link", name="Print").focus()
        panels = []
        for _ in range(40):
            page.tab.keyboard.press("Tab")
            if not (place := page.tab.evaluate(_PLACE_OF_FOCUSED_PANEL)):
                break
            panels.append(tuple(place))
        return list(dict.fromkeys(panels))

    page.start_on(grey)
    for width in (400, 1280):
        page.tab.set_viewport_size({"width": width, "height": 2000})
        expect(page.main.locator("> :first-child")).to_have_class(re.compile("shoebox" if width == 400 else "inputs"))
        panels = panels_in_tab_order()
        assert len(panels) == 3
        assert panels == sorted(panels)


_PLACE_OF_FOCUSED_PANEL = """() => {
    const box = document.activeElement.closest("main > *")?.getBoundingClientRect();
    return box && [box.top, box.left];
}"""
