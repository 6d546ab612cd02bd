"""The faults here are written apart from those that the network is trained on."""

import json
import pickle

import clips
import cv2
import numpy as np
import pytest
import tifffile
from looks import difference, load, photo, save, to_bytes
from skimage.color import rgb2lab

import retint
from retint.cli.main import main

pytestmark = pytest.mark.usefixtures("backbone")
PEAKS = photo("peaks", 256)


def magenta(pixels):
    return to_bytes(np.array([0.3, 0.1, 0.2]) + np.array([0.66, 0.72, 0.66]) * (pixels / 255) ** [0.8, 1.1, 0.95])


def yellowed(pixels):
    return to_bytes(np.array([0.16, 0.14, 0.08]) + np.array([0.78, 0.72, 0.52]) * pixels / 255)


def blue(pixels):
    return to_bytes(pixels / 255 * [0.76, 0.92, 1.12])


def sepia(pixels):
    return to_bytes(np.array([0.3, 0.24, 0.16]) + np.array([0.58, 0.56, 0.5]) * pixels.mean(2, keepdims=True) / 255)


def pan(picture):
    return [picture[:144, at : at + 192] for at in range(0, 24, 2)]


def chroma(pixels):
    return np.hypot(*rgb2lab(pixels).T[1:])


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("fault", [magenta, yellowed, blue])
@pytest.mark.parametrize("name", ["peaks", "ridge"])
def test_most_of_a_fault_is_undone(name, fault):
    truth = photo(name, 256)
    assert difference(retint.restore(fault(truth)), truth) < 0.6 * difference(fault(truth), truth)


@pytest.mark.parametrize("name", ["peaks", "sunset"])
def test_a_sound_photo_comes_back_unchanged_with_a_notice(name):
    events = []
    with retint.listening(events.append):
        assert np.array_equal(retint.restore(photo(name, 256)), photo(name, 256))
    assert any("left alone" in getattr(event, "text", "") for event in events)


def test_only_force_gives_a_map_for_a_sound_photo():
    with pytest.raises(retint.SkippedError, match="force=True"):
        retint.Restorer().fit(PEAKS)
    assert difference(retint.Restorer(force=True).fit(PEAKS).apply(PEAKS), PEAKS) < 3


def test_strength_scales_the_change():
    faded = magenta(PEAKS)
    none, half, full = (difference(retint.restore(faded, strength=each), faded) for each in (0, 0.5, 1))
    assert none < 0.1
    assert 0.35 * full < half < 0.65 * full
    with pytest.raises(retint.UsageError, match="from 0 to 1"):
        retint.Restorer(strength=50)


@pytest.mark.parametrize("mount", [(255, 255, 255), (240, 228, 196), (18, 16, 15)])
def test_a_border_or_an_album_page_does_not_mislead(mount):
    faded = magenta(PEAKS)
    page = cv2.copyMakeBorder(faded, 30, 50, 40, 40, cv2.BORDER_CONSTANT, value=mount)
    assert difference(retint.restore(page)[30:-50, 40:-40], retint.restore(faded)) < 1.5


def test_a_date_stamp_does_not_mislead():
    faded = yellowed(PEAKS)
    stamped = cv2.putText(faded.copy(), "'87 6 21", (180, len(faded) - 8), 0, 0.45, (255, 130, 20), 1)
    assert difference(retint.restore(stamped)[:-30], retint.restore(faded)[:-30]) < 1.5


@pytest.mark.parametrize("fill", [0, 255])
def test_the_corners_of_a_straightened_scan_do_not_mislead(fill):
    faded = magenta(photo("peaks", 448))
    height, width = faded.shape[:2]
    corners = np.array([[(0, 0), (150, 0), (0, 40)], [(width, height), (width - 150, height), (width, height - 40)]])
    cut = cv2.fillPoly(faded.copy(), corners, (fill,) * 3)
    assert difference(retint.restore(cut)[40:-40], retint.restore(faded)[40:-40]) < 1.5


def test_what_is_transparent_is_ignored():
    faded = np.dstack([magenta(PEAKS), np.full(PEAKS.shape[:2], 255, np.uint8)])
    faded[:, :60, 3] = 0
    painted = faded.copy()
    painted[:, :60, :3] = 0, 255, 0
    assert np.array_equal(retint.restore(faded)[:, 60:], retint.restore(painted)[:, 60:])


def test_a_toned_print_becomes_neutral_and_gets_its_tones_back():
    toned = sepia(PEAKS)
    result = retint.restore(toned)
    assert chroma(result).max() < 1
    assert rgb2lab(result)[..., 0].std() > 1.4 * rgb2lab(toned)[..., 0].std()


@pytest.mark.parametrize("fault", [magenta, yellowed, blue, sepia])
def test_the_map_keeps_the_order_of_greys_and_leaves_white(fault):
    ramp = np.linspace(0, 1, 64, dtype=np.float32)[None, :, None].repeat(3, 2)
    lightness = rgb2lab(retint.Restorer().fit(fault(PEAKS)).apply(ramp))[0, :, 0]
    assert np.diff(lightness).min() > -0.05
    assert lightness[-1] > 99.5


@pytest.mark.parametrize("shape", [(1, 1, 3), (2, 900, 3), (40, 3, 3), (50, 50), (50, 50, 4)])
@pytest.mark.parametrize("spread", [0, 1])
def test_any_picture_gives_finite_colours(shape, spread):
    pixels = (spread * np.random.default_rng(0).random(shape)).astype(np.float32)
    result = retint.restore(pixels, force=True)
    assert result.shape[:2] == shape[:2]
    assert np.isfinite(result).all()


def test_a_mixed_box(capsys, tmp_path):
    (tmp_path / "box").mkdir()
    for name, pixels in {"faded": magenta(PEAKS), "sound": PEAKS, "toned": sepia(PEAKS)}.items():
        save(f"box/{name}.png", pixels)
    assert main(["restore", "box", "--json"]) == 0
    out, err = capsys.readouterr()
    found = [(each["status"], each.get("kind")) for each in json.loads(out)["files"]]
    assert found == [("written", "color"), ("skipped", None), ("written", "monochrome")]
    assert "sound.png: left alone" in err
    assert sorted(path.name for path in tmp_path.glob("box/*.restored.*")) == [
        "faded.restored.png",
        "toned.restored.png",
    ]


@pytest.mark.parametrize("name", ["map.cube", "map.retint"])
def test_the_saved_map_gives_the_same_picture(name):
    save("a.png", magenta(PEAKS))
    assert main(["restore", "a.png", "--strength", "0.8", "--save", name]) == 0
    assert main(["apply", name, "a.png", "-o", "b.png"]) == 0
    assert difference(load("a.restored.png"), load("b.png")) < 0.2


def test_colorize_colours_a_toned_print_and_only_corrects_a_faded_one():
    assert np.array_equal(retint.restore(magenta(PEAKS), colorize=True), retint.restore(magenta(PEAKS)))
    assert main(["restore", save("a.png", sepia(PEAKS)), "--colorize"]) == 0
    colorized, neutral = load("a.restored.png"), retint.restore(sepia(PEAKS))
    assert difference(colorized, PEAKS) < 0.8 * difference(neutral, PEAKS)
    assert np.abs(rgb2lab(colorized) - rgb2lab(neutral))[..., 0].mean() < 1


def test_a_map_cannot_hold_colorizing(capsys):
    assert main(["restore", save("a.png", sepia(PEAKS)), "--colorize", "--save", "map.cube"]) == 2
    assert "Leave out" in capsys.readouterr().err


def test_sixteen_bits_and_the_caption_are_kept():
    deep = cv2.GaussianBlur(magenta(PEAKS).astype(np.uint16) * 257, (3, 3), 0)
    tifffile.imwrite("a.tif", deep, description="Picos, 1974", metadata=None)
    assert main(["restore", "a.tif"]) == 0
    with tifffile.TiffFile("a.restored.tif") as file:
        assert file.pages[0].description == "Picos, 1974"
        assert len(np.unique(file.asarray())) > 5000


def test_it_pickles_and_its_options_change_its_fingerprint(tmp_path):
    restorers = [retint.Restorer(), retint.Restorer(0.5), retint.Restorer(colorize=True), retint.Restorer(force=True)]
    assert len({pickle.loads(pickle.dumps(each)).fingerprint(tmp_path) for each in restorers}) == 4


def test_each_shot_of_a_film_gets_one_map():
    truth = np.array(pan(photo("ridge", 256)) + pan(PEAKS))
    film = np.concatenate([magenta(truth[:12]), truth[12:]])
    result = retint.process_frames(retint.Restorer(), film)
    assert difference(result[:12], truth[:12]) < 0.6 * difference(film[:12], truth[:12])
    assert np.array_equal(result[0][:, 22:], result[11][:, :-22])
    assert np.array_equal(result[12:], film[12:])
    with pytest.raises(retint.SkippedError, match="left alone"):
        retint.process_frames(retint.Restorer(), truth[12:])


def test_the_monochrome_shots_of_a_video_are_colorized_and_marked():
    pytest.importorskip("av")
    ridge, peaks = np.array(pan(photo("ridge", 256))), np.array(pan(PEAKS))
    clips.encode("film.mkv", [*map(sepia, peaks), *magenta(ridge)])
    assert main(["restore", "film.mkv", "--colorize"]) == 0
    result = np.asarray(clips.decode("film.restored.mkv"))
    assert len(result) == 24
    assert difference(result[5], peaks[5]) < 0.6 * difference(sepia(peaks[5]), peaks[5])
    assert rgb2lab(result[5])[..., 2].std() > 5
    assert difference(result[18], ridge[6]) < 0.6 * difference(magenta(ridge[6]), ridge[6])
    assert "estimated" in str(clips.probe("film.restored.mkv", "format_tags")).lower()
