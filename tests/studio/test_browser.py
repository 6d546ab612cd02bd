"""The three flows in a real Chromium. The printer and the scanner are simulated: see looks.py."""

import re
from io import BytesIO

import numpy as np
from looks import graded, photo, printed, save, scanned
from PIL import Image
from playwright.sync_api import expect

from retint.cli.main import main


def run(*words):
    assert main([*map(str, words), "--quiet"]) == 0


def unstamped(path):
    """A JPEG's bytes but for the stamp that --resume reads, which depends on the input's time of change."""
    content, count = re.subn(rb"(?<=[>\"])[0-9a-f]{24}-[0-9a-f]{24}(?=[<\"])", b"", path.read_bytes())
    assert count == 1
    return content


def near(one, other):
    return np.abs(one - other).mean() < 1.5


def redness(pixels):
    return (pixels[..., 0] - pixels[..., 1]).mean()


def test_colorize_with_hints_then_reload_and_download(page, grey, references, tmp_path, no_weights):
    tab = page.tab
    page.choose("Choose photos", grey)
    expect(page.part("title")).to_have_text("Now add some references")
    (references / "notes.txt").write_text("Passed over.")
    page.drop_folder(references)
    plain = page.preview()
    assert np.ptp(page.preview("before"), axis=2).max() <= 1 < 8 < np.ptp(plain, axis=2).mean()
    expect(page.part("stage").locator(".notice")).to_contain_text("less accurate")

    page.main.get_by_label("Saturation").fill("0")
    assert np.ptp(page.preview(), axis=2).max() <= 3
    page.main.get_by_label("Saturation").fill("1")

    tab.mouse.click(*page.at(0.7, 0.1))
    page.part("suggestions").get_by_role("button").last.click()
    page.part("color").fill("#c04040")
    hinted = page.preview()
    assert redness(hinted[2:5, 27:30]) > redness(plain[2:5, 27:30]) + 30
    expect(page.part("marks").locator("[stroke='#c04040']")).to_have_count(1)
    page.button("Undo").click()
    tab.keyboard.press("Control+z")
    assert near(page.preview(), plain)
    page.button("Redo").click()
    page.button("Redo").click()
    assert near(page.preview(), hinted)

    page.main.get_by_label("Brush", exact=True).check()
    page.button("From reference").click()
    (reference := tab.locator("dialog .frame")).wait_for()
    box = reference.bounding_box()
    reference.click(position={"x": box["width"] / 2, "y": box["height"] * 0.9})
    picked = list(bytes.fromhex(page.part("color").input_value()[1:]))
    assert np.abs(photo("ridge", 160)[94:97, 79:82].mean((0, 1)) - picked).max() < 8
    page.part("color").fill("#408030")
    tab.mouse.move(*page.at(0.5, 0.8))
    tab.mouse.down()
    tab.mouse.move(*page.at(0.9, 0.8), steps=4)
    tab.mouse.up()
    assert redness(page.preview()[23:25, 22:34]) < -10

    with tab.expect_response("**/work"):
        page.main.get_by_label("Saturation").fill("1.2")
    finished = page.preview()
    tab.reload()
    assert near(page.preview(), finished)

    result, hints, model = map(page.download, ("Download photo", "Save hints", "Save model"))
    run("colorize", grey, "--like", references, "--hints", hints, "--saturation", 1.2)
    assert unstamped(result) == unstamped(tmp_path / "path.colorized.jpg")
    assert Image.open(result).size == (1600, 1200)
    assert Image.open(result).getexif()[0x010E] == "The path, 1931"

    page.choose("Load a saved model", model)
    expect(page.part("references")).to_be_hidden()
    assert near(page.preview(), finished)
    page.main.get_by_label("Erase").check()
    for place in ((0.65, 0.8), (0.7, 0.1)):
        tab.mouse.click(*page.at(*place))
    expect(page.button("Clear")).to_be_disabled()

    for _ in range(3):
        page.button("Zoom in").click()
    expect(page.main.locator("img.after")).to_have_js_property("naturalWidth", 1600)


def test_the_sample_by_keyboard_in_a_narrow_window(page, no_weights):
    tab = page.tab
    tab.set_viewport_size({"width": 360, "height": 700})

    def unsure_of_the_left_half(route):
        doubt = {"width": 8, "height": 6, "values": ([100] * 4 + [0] * 4) * 6}
        route.fulfill(json=route.fetch(timeout=120_000).json() | {"doubt": doubt})

    tab.route("**/colorize/prepare", unsure_of_the_left_half)
    page.button("Try the sample").press("Enter")
    expect(page.main.get_by_role("progressbar")).to_be_visible()
    plain = page.preview()
    assert tab.evaluate("document.documentElement.scrollWidth") == 360

    for key in ("Shift+ArrowRight", "Shift+ArrowDown", "Shift+ArrowDown", "Enter"):
        page.part("viewport").press(key)
    page.part("suggestions").get_by_role("button").last.press("Enter")
    assert not near(page.preview()[20:22, 23:25], plain[20:22, 23:25])

    tab.keyboard.press("Escape")
    page.part("divider").press("End")
    assert np.ptp(shot(page), axis=2).mean() < 1
    page.part("divider").press("Home")
    clear = shot(page)
    assert np.ptp(clear, axis=2).mean() > 8
    page.main.get_by_label("Show where it is unsure").press("Space")
    left, _, right = np.array_split(np.abs(shot(page) - clear), 3, axis=1)
    assert left.mean() > 3 > 0.5 > right.mean()

    width = page.part("frame").bounding_box()["width"]
    page.part("viewport").press("+")
    assert page.part("frame").bounding_box()["width"] > 1.4 * width

    page.button("Remove all").press("Enter")
    expect(page.part("title")).to_have_text("Now add some references")
    expect(page.part("references").locator("img")).to_have_count(0)


def shot(page):
    return np.asarray(Image.open(BytesIO(page.part("frame").screenshot())).convert("RGB"), int)


def test_match_shows_objects_and_gives_the_command_lines_files(page, tmp_path):
    source, reference = tmp_path / "peaks.jpg", tmp_path / "warm.png"
    save(source, photo())
    save(reference, graded(photo()))
    page.visit("Match")
    page.drop("stage", source.name, source.read_bytes())
    expect(page.part("title")).to_have_text("Now add a reference")
    page.drop("stage", reference.name, reference.read_bytes())
    full, before = page.preview(), page.preview("before")
    assert not near(full, before)

    expect(page.part("pairing")).to_contain_text("same scene")
    page.part("list").get_by_role("button").first.hover()
    expect(page.part("overlay")).to_be_visible()

    page.main.get_by_label("Strength").fill("0.5")
    assert near(half := page.preview(), (full + before) / 2)
    result, lut, look = map(page.download, ("Download photo", "Download LUT", "Save look"))
    run("match", source, "--like", reference, "--strength", 0.5)
    assert unstamped(result) == unstamped(tmp_path / "peaks.matched.jpg")
    run(
        "match",
        source,
        "--like",
        reference,
        "--strength",
        0.5,
        "--save",
        tmp_path / "look.cube",
        "--overwrite",
    )
    assert lut.read_bytes() == (tmp_path / "look.cube").read_bytes()

    page.choose("Load a look or LUT", look)
    expect(page.part("pairing")).to_contain_text("saved look")
    page.main.get_by_label("Strength").fill("1")
    assert near(page.preview(), half)


def test_the_match_sample_lights_up_partners_in_the_reference(page, backbone):
    page.visit("Match")
    page.button("Try the sample").click()
    page.wait_for("ready")
    expect(page.part("pairing")).to_contain_text("what they show")
    page.part("list").get_by_role("button").first.press("Enter")
    expect(page.part("references").locator("canvas")).to_be_visible()


def test_print_from_the_chart_to_a_corrected_photo(page, tmp_path):
    page.visit("Print")
    chart = page.download("Download chart")
    run("chart", "-o", tmp_path / "chart.png")
    assert chart.read_bytes() == (tmp_path / "chart.png").read_bytes()

    save(picture := tmp_path / "peaks.jpg", photo())
    page.choose("Choose the scan", picture)
    page.wait_for("failed")
    expect(page.part("scan").locator(".error")).to_contain_text(re.compile("^peaks.jpg: no print of the chart"))

    save(scan := tmp_path / "scan.png", scanned(printed(np.asarray(Image.open(chart).reduce(4))), zoom=1.1))
    page.choose("Choose another file", scan)
    assert page.preview().mean() > 150  # the report, on white
    expect(page.main.locator(".error")).to_have_count(0)
    figures = [float(page.part("result").locator("dd").nth(n).inner_text()) for n in (0, 1)]
    assert figures[0] > figures[1] > 0

    correction = page.download("Download correction")
    page.choose("Choose a photo", picture)
    result = page.download("Download corrected photo")
    run("calibrate", chart, scan, "-o", tmp_path / "printer.retint")
    run("apply", tmp_path / "printer.retint", picture)
    assert unstamped(result) == unstamped(tmp_path / "peaks.graded.jpg")

    page.choose("Load a saved correction", correction)
    expect(page.part("title")).to_have_text("Your correction is loaded")
    assert unstamped(page.download("Download corrected photo")) == unstamped(tmp_path / "peaks.graded.jpg")


def test_names_stay_text_and_errors_stand_beside_their_cause(page, references, no_weights):
    name = "<b>Mum & Dad<b>.png"
    page.drop("references", name, b"no picture")
    expect(page.part("references").locator(".error")).to_contain_text("not a picture")
    page.drop("references", name, (references / "ridge.png").read_bytes())
    expect(page.main.locator(".error")).to_have_count(0)
    page.drop("photos", name, (references / "shore.png").read_bytes())
    page.wait_for("failed")
    page.button("Colorize it anew").click()
    page.wait_for("ready")
    expect(page.part("caption")).to_contain_text(name)
    expect(page.tab.locator("b")).to_have_count(0)

    page.part("references").get_by_role("button", name=f"Remove {name}").press("Enter")
    page.wait_for("empty")
    page.tab.context.set_offline(True)
    page.drop("references", name, b"")
    expect(page.tab.locator("#offline")).to_contain_text("has stopped")
