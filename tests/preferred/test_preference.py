"""None of scikit-image's photographs took part in fitting the probes, and its CIELAB is the judge."""

import json
import pickle

import numpy as np
import pytest
from PIL import Image
from skimage import color, data

import retint
from retint.cli.main import main

FACE = np.s_[112:135, 195:255]
SKIN = 25 * np.exp(1j * np.radians(48))
CASTS = {"warm": (1.1, 1, 0.6), "cool": (0.8, 1, 1.3), "green": (0.85, 1.1, 0.85)}


def cast(picture, gains):
    return (((picture / 255) ** 2.2 * gains).clip(0, 1) ** (1 / 2.2) * 255).round().astype(np.uint8)


def tint(picture):
    return complex(*color.rgb2lab(picture)[..., 1:].mean((0, 1)))


def hue(picture):
    return np.angle(tint(picture), deg=True) % 360


def sample(examples, name):
    return np.asarray(Image.open(next(examples.rglob(f"{name}.jpg"))))


@pytest.mark.parametrize("exposure", [0.7, 0.15])
@pytest.mark.parametrize("gains", CASTS.values(), ids=CASTS)
def test_skin_comes_more_than_halfway_and_keeps_its_lightness(backbone, gains, exposure):
    before = cast(data.astronaut(), np.multiply(gains, exposure))
    after = retint.prefer(before)
    assert abs(tint(after[FACE]) - SKIN) < 0.5 * abs(tint(before[FACE]) - SKIN)
    assert np.abs(color.rgb2lab(after) - color.rgb2lab(before))[..., 0].max() < 0.7
    assert np.abs(after[280:].astype(int) - before[280:]).mean() < 0.05  # the orange suit


@pytest.mark.parametrize("photo", [data.coffee, data.chelsea], ids=["wooden table", "ginger cat"])
def test_what_only_has_the_colour_of_skin_is_unchanged(backbone, photo):
    assert np.array_equal(retint.prefer(photo()), photo())


def test_blue_clothes_are_not_sky(backbone):
    before = data.astronaut()
    before[230:] = before[230:, :, ::-1] * [1, 0.4, 1] + before[230:, :, :1] * [0, 0.5, 0]
    assert 230 < hue(before[380:440, 120:220]) < 300
    assert np.array_equal(retint.prefer(before)[300:], before[300:])


def test_a_sunset_keeps_its_sky(backbone, examples):
    before = sample(examples, "sunset")
    assert np.array_equal(retint.prefer(before)[:240], before[:240])


def test_a_sepia_portrait_stays_sepia(backbone):
    before = (color.rgb2gray(data.astronaut())[..., None] * [255, 225, 180]).astype(np.uint8)
    assert np.array_equal(retint.prefer(before), before)


def test_a_cyan_sky_turns_blue_right_up_to_the_cables_and_its_clouds_stay(backbone, examples):
    before = cast(sample(examples, "shore"), (0.75, 1, 0.85))
    after = retint.prefer(before)
    assert hue(before[:200]) + 5 < hue(after[:200]) < 272
    assert np.abs(after[390:].astype(int) - before[390:]).max() <= 1
    # No halo: one colour of the sky moves alike, wherever it is.
    codes = before[:250].astype(int) @ [65536, 256, 1]
    values, counts = np.unique(codes, return_counts=True)
    for common in values[counts > 100]:
        assert np.ptp(after[:250][codes == common], axis=0).max() <= 2


def test_dull_grass_gains_and_autumn_stays(backbone, examples):
    lab = color.rgb2lab(sample(examples, "ridge")) * [1, 0.6, 0.6]
    before = (color.lab2rgb(lab) * 255).round().astype(np.uint8)
    after = retint.prefer(before)
    assert abs(tint(after[400:])) > abs(tint(before[400:])) + 2
    assert abs(tint(after[200:290, :200]) - tint(before[200:290, :200])) < 0.2


def test_strength_scales_the_move(backbone):
    before = cast(data.astronaut(), CASTS["cool"])
    half, whole = (tint(retint.prefer(before, strength=s)[FACE]) - tint(before[FACE]) for s in (0.5, 1))
    assert abs(half - whole / 2) < 0.1 * abs(whole)
    assert np.array_equal(retint.prefer(before, strength=0), before)


def test_depth_alpha_and_profile_do_not_change_the_result(backbone, tmp_path):
    before = cast(data.astronaut(), CASTS["green"])
    plain = retint.prefer(before)
    deep = retint.prefer(np.dstack([before, np.full((512, 512), 250)]).astype(np.uint16) * 257)
    assert deep.dtype == np.uint16
    assert (deep[..., 3] == 250 * 257).all()
    assert np.abs(deep[..., :3] / 257 - plain).mean() < 0.1
    retint.Picture.open(before.astype(np.uint16) * 257).save(tmp_path / "a.tif", output_profile="prophoto")
    wide = np.asarray(retint.prefer(tmp_path / "a.tif")) / 65535
    assert abs(tint(wide[FACE]) - tint(plain[FACE])) < 0.7


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("shape", [(1, 1, 3), (2, 3, 3), (1, 900, 3), (40, 30), (30, 40, 4)])
def test_odd_pictures_come_back(backbone, shape):
    noise = np.random.default_rng(0).integers(256, size=shape, dtype=np.uint8)
    for before in (noise, noise * 0):
        assert (retint.prefer(before) == np.atleast_3d(before)).all()


def test_the_fingerprint_follows_the_options_and_survives_pickling(backbone, tmp_path):
    (path := tmp_path / "c.toml").write_text("[sky]\nhue = 260")
    choices = retint.Preference(), retint.Preference(strength=0.5), retint.Preference(path)
    assert len({each.fingerprint(path) for each in choices}) == 3
    assert pickle.loads(pickle.dumps(choices[2])).fingerprint(path) == choices[2].fingerprint(path)


def test_the_command_reports_what_it_moved_and_obeys_a_colours_file(backbone, tmp_path, capsys):
    Image.fromarray(data.astronaut()).save(photo := tmp_path / "a.png")
    assert main(["prefer", str(photo), "--json"]) == 0
    (skin,) = json.loads(capsys.readouterr().out)["files"][0]["objects"]
    assert skin["name"] == "skin"
    moved = tint(np.asarray(Image.open(tmp_path / "a.preferred.png"))[FACE]) - tint(data.astronaut()[FACE])
    assert abs(moved) == pytest.approx(skin["shift"], rel=0.25)
    (tmp_path / "c.toml").write_text("[skin]\nstrength = 0")
    assert main(["prefer", str(photo), "--colors", str(tmp_path / "c.toml"), "--overwrite"]) == 0
    assert np.array_equal(Image.open(tmp_path / "a.preferred.png"), data.astronaut())


def test_without_the_weights_it_says_so_once(no_weights, examples, tmp_path, capsys):
    assert main(["prefer", str(examples / "references"), "-o", str(tmp_path / "out")]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert "needs the backbone's weights" in line
    assert not list(tmp_path.rglob("*.jpg"))
