"""The ICC output profile, as LittleCMS and ArgyllCMS read it."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from captures import captured
from looks import difference, printed, save, to_bytes
from PIL import Image, ImageCms
from skimage.color import deltaE_ciede2000, rgb2lab

import retint
from retint.cli.main import main

PERCEPTUAL, RELATIVE = 0, 1
SRGB = ImageCms.createProfile("sRGB")
COLORS = np.random.default_rng(0).integers(0, 256, (40, 50, 3), np.uint8)


@pytest.fixture(scope="module")
def profile(clean, tmp_path_factory):
    path = tmp_path_factory.mktemp("profile") / "inkjet matte.icc"
    retint.save_printer_profile(clean, path)
    return str(path)


def converted(pixels, source, target, intent):
    return np.asarray(ImageCms.profileToProfile(Image.fromarray(pixels), source, target, intent))


def test_littlecms_agrees_with_apply_in_both_intents(profile, clean, chart, sheet, photos):
    perceptual = retint.ColorMap.from_print(chart, captured(sheet), intent="perceptual")
    assert difference(perceptual.apply(photos), clean.apply(photos)) > 1
    for intent, correction in ((RELATIVE, clean), (PERCEPTUAL, perceptual)):
        for pixels in (photos, COLORS):
            assert difference(converted(pixels, SRGB, profile, intent), correction.apply(pixels)) < 0.5
        assert converted(np.full((1, 1, 3), 255, np.uint8), SRGB, profile, intent).min() == 255


def test_littlecms_keeps_the_shadows_apart_on_matte_paper(chart, photos, tmp_path):
    def matte(pixels):
        return to_bytes(np.array([0.17, 0.18, 0.21]) + np.array([0.83, 0.82, 0.79]) * (pixels / 255) ** 1.3)

    correction = retint.ColorMap.from_print(chart, captured(matte(chart)))
    retint.save_printer_profile(correction, path := str(tmp_path / "matte.icc"))
    dark = photos // 3
    assert difference(converted(dark, SRGB, path, RELATIVE), correction.apply(dark)) < 0.7


def test_a_soft_proof_shows_what_the_printer_prints(profile, photos):
    assert difference(converted(photos, profile, SRGB, RELATIVE), printed(photos)) < 0.7


def test_it_is_an_output_profile_under_the_files_name(profile):
    read = ImageCms.getOpenProfile(profile).profile
    assert (read.device_class, read.xcolor_space, read.profile_description) == ("prtr", "RGB ", "inkjet matte")


@pytest.mark.skipif(not shutil.which("icclu"), reason="ArgyllCMS is not installed")
def test_argyll_reads_both_directions_and_the_gamut(profile):
    def look_up(rows, *options):
        text = "".join(" ".join(map(str, row)) + "\n" for row in rows)
        done = subprocess.run(["icclu", "-v0", *options, profile], input=text, capture_output=True, text=True)
        assert (done.returncode, done.stderr) == (0, "")
        return np.loadtxt(done.stdout.splitlines())

    greys = np.array([60, 120, 200], np.uint8)[None, :, None].repeat(3, 2)
    lab = look_up(greys[0] / 255, "-ff", "-ir")
    assert deltaE_ciede2000(lab, rgb2lab(printed(greys))[0]).max() < 1.5  # near grey, D50 and D65 differ little
    assert np.abs(look_up(lab, "-fb", "-ir") * 255 - greys[0]).max() < 3
    inside, outside = look_up([(50, 5, 5), (50, -100, 0)], "-fg")
    assert inside == 0 < outside


def test_calibrate_writes_a_profile_alone_and_refuses_a_bad_request_first(chart, sheet, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    pair = ["calibrate", save("chart.png", chart), save("scan.png", captured(sheet))]
    for options, cause in (
        ("", "Name the correction"),
        ("--profile p.cube", "ends in .icc"),
        ("--profile p.icc -o p.icc", "its own name"),
        ("--profile p.icc -o p.retint --method paper", "no profile"),
        ("-o p.retint --report r.pdf", ".html"),
    ):
        assert main(pair + options.split()) == 2
        assert cause in capsys.readouterr().err
    assert len(list(Path().iterdir())) == 2
    assert main([*pair, "--profile", "p.icc"]) == 0
    assert ImageCms.getOpenProfile("p.icc").profile.device_class == "prtr"
    assert main([*pair, "--profile", "p.icc"]) == 1
