"""Matching between different scenes. None of scikit-image's photographs took part in choosing the method's sizes."""

import cv2
import numpy as np
import pytest
from looks import difference, graded, photo, reframed, save, to_bytes
from skimage import data
from skimage.color import rgb2lab

import retint
from retint.matching import pipeline
from retint.matching.look import IS_LIGHT, TERM_SIZES, apply_look, to_lab, to_opponent

PORTRAIT = data.astronaut()[:320, 60:380]
FACE = np.s_[112:135, 135:195]
COLORS = np.random.default_rng(0).uniform(0.25, 0.7, (200, 3))


def lit(pixels, gains):
    """Gains in linear RGB, by the sRGB standard's curve."""
    unit = pixels / 255
    linear = np.where(unit > 0.04045, ((unit + 0.055) / 1.055) ** 2.4, unit / 12.92) * gains
    return to_bytes(np.where(linear > 0.0031308, 1.055 * linear ** (1 / 2.4) - 0.055, 12.92 * linear))


def mean_lab(pixels):
    return rgb2lab(pixels).mean((0, 1))


def test_the_exposure_term_is_a_gain_in_linear_light():
    weights = np.zeros(len(TERM_SIZES))
    weights[0] = np.log(1.5) / 2.4
    exposed = to_lab(apply_look(weights, to_opponent(rgb2lab(COLORS).astype(np.float32))))
    assert IS_LIGHT[0]
    assert np.abs(exposed - rgb2lab(lit(COLORS * 255, 1.5))).max() < 0.8


def test_the_opposite_look_undoes_a_look():
    weights, colors = np.random.default_rng(1).normal(0, TERM_SIZES), to_opponent(rgb2lab(COLORS).astype(np.float32))
    assert np.abs(apply_look(weights, colors) - colors).mean() > 2
    assert np.abs(apply_look(-weights, apply_look(weights, colors)) - colors).max() < 0.1


@pytest.mark.parametrize("gains", [(1.1, 1, 0.85), (0.7, 0.85, 1.1)])
def test_a_cast_is_undone_as_light_and_the_face_keeps_its_colour(backbone, gains):
    cast = lit(PORTRAIT, gains)
    look = retint.ColorMap.fit(cast, like=data.astronaut()[:280, ::-1])
    assert look.facts["pairing"] == "features"
    assert difference(look.apply(cast)[FACE], PORTRAIT[FACE]) < 0.45 * difference(cast[FACE], PORTRAIT[FACE])


def test_a_dark_cool_reference_gives_a_series_one_look_and_leaves_faces_readable(backbone):
    matcher = retint.Matcher(lit(data.stereo_motorcycle()[0][::2, ::2], (0.25, 0.33, 0.38)))
    greys = []
    for source in (PORTRAIT, photo(), photo("stream")):
        greys.append(mean_lab(matcher.fit(source).apply(np.full((1, 1, 3), 170, np.uint8))))
    lightness = np.array(greys)[:, 0]
    assert lightness.min() > 40 and lightness.max() < 62 and np.ptp(lightness) < 12  # it was 70
    assert np.mean(greys, 0)[2] < -1
    face = mean_lab(matcher.apply(PORTRAIT)[FACE])
    assert face[0] > 40 and 20 < np.degrees(np.arctan2(face[2], face[1])) < 90


def test_a_scene_with_nothing_in_common_changes_little_and_a_white_frame_stays_white(backbone):
    framed = np.pad(photo(), ((20, 20), (20, 20), (0, 0)), constant_values=250)
    result = retint.match(framed, like=data.coffee())
    assert difference(result, framed) < 6
    frame = mean_lab(result[:15])
    assert frame[0] > 92 and np.hypot(*frame[1:]) < 5


def test_a_films_black_bars_are_no_part_of_its_look(backbone):
    matte = to_bytes(0.2 + 0.8 * photo("ridge") / 255)
    plain, barred = (retint.match(photo(), like=each) for each in (matte, np.pad(matte, ((30, 30), (0, 0), (0, 0)))))
    assert difference(barred, plain) < 0.5 * difference(photo(), plain)


@pytest.mark.parametrize(("method", "name"), [("objects", "peaks"), ("paper", "peaks"), ("objects", "ridge")])
def test_keep_lightness_changes_colour_only(no_weights, method, name):
    source, reference = photo(side=200), graded(photo(name, 200))
    whole, kept = (rgb2lab(retint.match(source, like=reference, method=method, keep_lightness=on)) for on in (0, 1))
    before = rgb2lab(source)
    assert np.abs(whole - before)[..., 0].mean() > 1
    assert np.abs(kept - before)[..., 0].max() < 0.8
    # Chromaticity, which a change of exposure leaves as it is.
    before, whole, kept = (lab[..., 1:] / (lab[..., :1] + 16) for lab in (before, whole, kept))
    assert np.abs(kept - whole).mean() < 0.25 * np.abs(before - whole).mean()


@pytest.mark.parametrize("wanted", [(31, 58, 104), (235, 215, 120)], ids=["navy", "pale yellow"])
def test_a_masked_object_keeps_its_shading_and_the_rest_its_colours(no_weights, wanted):
    scene, mask = photo().copy(), np.zeros(photo().shape[:2], bool)
    mask[60:160, 100:220] = True
    scene[60:160, 100:220] = lit(np.full((100, 120, 3), (200, 40, 45)), np.linspace(0.3, 1.2, 120)[:, None])
    scene[200:, 300:] = scene[100, 160]  # another thing of the same colour
    swatch = np.full((40, 40, 3), wanted, np.uint8)
    dab = mask.copy()
    dab[:100] = False
    result = retint.match(scene, like=swatch, mask=dab, like_mask=np.ones((40, 40), bool))
    before, after = rgb2lab(scene[mask]), rgb2lab(result[mask])
    assert np.linalg.norm(np.median(after, 0) - mean_lab(swatch)) < 2.5
    assert after[:, 0].std() > 0.8 * before[:, 0].std()
    assert np.corrcoef(before[:, 0], after[:, 0])[0, 1] > 0.99
    assert difference(result[~mask], scene[~mask]) < 0.2


def test_of_many_references_few_are_tried_and_the_same_scene_is_among_them(backbone, tmp_path, monkeypatch):
    for name in ("sunset", "leaves", "meadow", "ridge", "shore", "stream"):
        for flip in (-1, 0, 1):
            save(tmp_path / f"{name}{flip}.png", cv2.flip(photo(name, 160), flip))
    save(tmp_path / "same.png", reframed(graded(photo(side=256)), 8, 1.3))
    tried, register = [], pipeline.register_images
    monkeypatch.setattr(pipeline, "register_images", lambda *images: tried.append(1) or register(*images))
    assert difference(retint.match(photo(side=256), like=tmp_path), graded(photo(side=256))) < 1
    assert len(tried) == 8


def test_a_reference_that_is_also_in_the_series_does_not_stop_the_match(no_weights, tmp_path):
    hero = save(tmp_path / "hero.png", graded(photo("ridge", 160)))
    other = save(tmp_path / "other.png", photo(side=160))
    look = retint.ColorMap.fit([hero, other], like=hero)
    assert np.array_equal(look.apply(photo()), retint.ColorMap.fit(other, like=hero).apply(photo()))
    assert difference(look.apply(photo()), photo()) > 1
