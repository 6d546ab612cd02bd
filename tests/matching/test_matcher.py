import pickle

import cv2
import numpy as np
import pytest
from looks import difference, graded, photo, reframed, save, to_bytes
from skimage.color import lab2rgb, rgb2lab

import retint
from retint.color.lut import identity_table

SMALL = photo(side=160)
ODD = {
    "flat": np.full((40, 60, 3), (200, 90, 40), np.uint8),
    "white": np.full((40, 60, 3), 255, np.uint8),
    "black": np.zeros((40, 60, 3), np.uint8),
    "two colours": np.repeat(np.uint8([[[200, 30, 30], [20, 40, 220]]]), 30, 1).repeat(40, 0),
    "grey": SMALL[..., 1:2].repeat(3, 2),
    "low contrast": (SMALL // 32 + 120).astype(np.uint8),
    "ramp": np.arange(256, dtype=np.uint8)[None, :, None].repeat(20, 0).repeat(3, 2),
    "one pixel": np.uint8([[[10, 200, 90]]]),
    "one row": SMALL[50:51],
}


def chroma(pixels):
    return np.linalg.norm(rgb2lab(pixels)[..., 1:], axis=-1)


def halves(name):
    pixels = photo(name, 512)
    return pixels[:, :256], pixels[:, 256:]


def test_an_edit_is_recovered_and_carries_over_to_another_photo():
    look = retint.ColorMap.fit(photo(), like=graded(photo()))
    assert difference(look.apply(photo()), graded(photo())) < 0.3
    assert difference(look.apply(photo("sunset")), graded(photo("sunset"))) < 1
    assert look.facts["pairing"] == "registered"
    assert look.facts["delta_e_before"] == pytest.approx(difference(photo(), graded(photo())), abs=0.2)
    assert look.facts["delta_e_after"] < 0.5


@pytest.mark.parametrize(("degrees", "zoom"), [(5, 1.1), (100, 0.7), (180, 1.8)])
def test_the_reference_may_be_turned_scaled_and_cropped(no_weights, degrees, zoom):
    result = retint.match(photo(), like=reframed(graded(photo()), degrees, zoom))
    assert difference(result, graded(photo())) < 0.7


def test_one_recoloured_object_is_followed_and_the_rest_left_alone():
    lab = rgb2lab(photo())
    sky = np.clip((-lab[..., 2] - 8) / 15, 0, 1)
    lab[..., 1] += 25 * sky
    edited = to_bytes(lab2rgb(lab))
    assert difference(photo(), edited) > 1
    assert difference(retint.match(photo(), like=edited), edited) < 0.25


def test_something_that_is_only_in_the_reference_is_ignored():
    reference = graded(photo())
    reference[60:180, 100:220] = photo("leaves")[:120, :120]
    cv2.circle(reference, (300, 200), 8, (255, 255, 255), -1)
    assert difference(retint.match(photo(), like=reference), graded(photo())) < 0.5


@pytest.mark.parametrize("method", ["objects", "paper"])
@pytest.mark.parametrize("name", [*ODD, "photo"])
def test_a_picture_matched_to_itself_stays(no_weights, name, method):
    picture = ODD.get(name, SMALL)
    assert difference(retint.match(picture, like=picture, method=method), picture) < 0.1


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("method", ["objects", "paper"])
@pytest.mark.parametrize("name", ["flat", "white", "black", "two colours", "one pixel"])
def test_odd_pictures_on_either_side_give_a_sound_result(no_weights, name, method):
    for source, reference in ((ODD[name], SMALL), (SMALL, ODD[name])):
        result = retint.match(source / np.float32(255), like=reference, method=method)
        assert result.shape == source.shape
        assert ((result >= 0) & (result <= 1)).all()
        gaps = [
            np.linalg.norm(rgb2lab(each).mean((0, 1)) - rgb2lab(reference).mean((0, 1))) for each in (source, result)
        ]
        assert gaps[1] < gaps[0] + 2


@pytest.mark.parametrize("name", ["peaks", "shore"])
def test_a_grey_reference_gives_a_grey_result(no_weights, name):
    look = retint.ColorMap.fit(photo(), like=cv2.cvtColor(photo(name), cv2.COLOR_RGB2GRAY))
    assert chroma(look.apply(photo())).max() < 1
    assert chroma(look.apply(photo("leaves"))).max() < 1.5


def test_depth_and_alpha_are_kept_and_hidden_pixels_do_not_count():
    alpha = np.full((*SMALL.shape[:2], 1), 255, np.uint8)
    alpha[:, :50] = 0
    source = np.dstack([SMALL, alpha]).astype(np.uint16) * 257
    reference = np.dstack([graded(SMALL), alpha[:, ::-1]])
    reference[:, -50:, :3] = 255 - reference[:, -50:, :3]
    result = retint.match(source, like=reference)
    assert result.dtype == np.uint16
    assert np.array_equal(result[..., 3], source[..., 3])
    assert difference(result[:, 50:], graded(SMALL)[:, 50:]) < 0.6


def test_nan_pixels_do_not_skew_the_fit():
    source = SMALL / np.float32(255)
    source[20:40, 30:90] = np.nan
    assert difference(retint.match(source, like=graded(SMALL))[40:], graded(SMALL)[40:]) < 0.6


@pytest.mark.parametrize("reference", ["harsh", "other scene"])
def test_lightness_rises_and_colours_change_smoothly_all_over_the_gamut(no_weights, reference):
    harsh = to_bytes(
        (graded(photo()) / 255 - 0.5) * 1.8 + 0.5 + np.random.default_rng(0).normal(0, 0.03, photo().shape)
    )
    look = retint.ColorMap.fit(photo(), like=harsh if reference == "harsh" else photo("sunset"))
    lab = rgb2lab(identity_table(14)).reshape(-1, 3).astype(np.float32)
    for step in np.eye(3, dtype=np.float32):
        change = look.mapping(lab + step) - look.mapping(lab)
        assert np.linalg.norm(change, axis=1).max() < 4
        assert step[0] == 0 or change[:, 0].min() > -0.02
    assert np.diff(rgb2lab(look.apply(ODD["ramp"] / 255))[0, :, 0]).min() > -0.02


def test_a_grade_is_read_from_a_picture_with_no_shared_pixel(backbone):
    left, right = halves("peaks")
    look = retint.ColorMap.fit(left, like=graded(right))
    assert look.facts["pairing"] == "features"
    assert "delta_e_after" not in look.facts
    assert difference(look.apply(left), graded(left)) < 0.6 * difference(left, graded(left))


def test_without_weights_objects_are_paired_by_colour_and_it_says_so(no_weights):
    left, right = halves("peaks")
    heard = []
    with retint.listening(heard.append):
        look = retint.ColorMap.fit(left, like=graded(right))
    assert look.facts["pairing"] == "colors"
    assert any("RETINT_WEIGHTS" in getattr(event, "text", "") for event in heard)
    assert difference(look.apply(left), graded(left)) < 0.8 * difference(left, graded(left))


def test_resume_redoes_a_match_made_without_weights_once_they_are_there(backbone, monkeypatch, tmp_path):
    source = save(tmp_path / "a.png", SMALL)

    def resumed():
        return retint.process(retint.Matcher(photo("sunset", 160)), source, resume=True).outcomes[0].status

    with monkeypatch.context() as patch:
        patch.setenv("RETINT_WEIGHTS", str(tmp_path / "absent.safetensors"))
        assert [resumed(), resumed()] == ["written", "current"]
    assert [resumed(), resumed()] == ["written", "current"]


def test_a_small_bright_light_does_not_swing_the_result(no_weights):
    left, right = (each // 2 for each in halves("ridge"))
    lit = cv2.circle(right.copy(), (100, 100), 6, (255, 250, 120), -1)
    assert difference(retint.match(left, like=lit), retint.match(left, like=right)) < 1


def test_an_object_with_no_partner_is_not_dragged_to_a_foreign_colour(backbone):
    result = retint.match(photo(), like=photo("leaves"))
    sky = rgb2lab(photo())[..., 2] < -15
    assert sky.mean() > 0.05
    assert rgb2lab(result)[sky, 2].mean() < 0.5 * rgb2lab(photo())[sky, 2].mean()


def test_one_skin_tone_does_not_replace_another(backbone):
    from skimage.data import astronaut

    light = astronaut()[20:260, 110:340]
    face = np.zeros(light.shape[:2], np.float32)
    face = cv2.GaussianBlur(cv2.ellipse(face, (114, 105), (52, 85), 0, 0, 360, 1, -1), (0, 0), 3)
    dark = to_bytes(light / 255 * (1 - face[..., None] * (0.5, 0.6, 0.65)))[:, ::-1]
    assert sum(each.area for each in retint.segment(dark, like=light).objects if each.role == "person") > 0.1
    assert all(each.role != "person" for each in retint.segment(photo(), like=light).objects)
    look = retint.ColorMap.fit(dark, like=light)
    assert look.facts["pairing"] == "features"
    before, after, other = (rgb2lab(each)[90:150, 95:135, 0].mean() for each in (dark, look.apply(dark), light))
    assert abs(after - before) < 0.12 * (other - before)


def test_masks_on_both_sides_pair_what_they_mark_and_only_limits_the_change(no_weights):
    top, bottom = np.zeros((2, *photo().shape[:2]), bool)
    top[:40], bottom[-40:] = True, True
    result = retint.match(photo(), like=photo(), mask=top, like_mask=bottom, only=top)
    assert np.array_equal(result[40:], photo()[40:])
    before, after, wanted = (rgb2lab(each).mean((0, 1)) for each in (photo()[:40], result[:40], photo()[-40:]))
    assert np.linalg.norm(after - wanted) < 0.35 * np.linalg.norm(before - wanted)


def test_a_mask_keeps_pixels_out_of_the_fit():
    reference, right = graded(photo()), np.zeros(photo().shape[:2], np.uint8)
    reference[:, :250], right[:, 260:] = photo()[:, :250], 255
    for masks in ({"mask": right}, {"like_mask": right[::2, ::2]}):
        assert difference(retint.match(photo(), like=reference, **masks), graded(photo())) < 0.6


def test_of_several_references_those_of_the_same_scene_decide(no_weights):
    result = retint.match(SMALL, like=[photo("sunset", 160), graded(SMALL)])
    assert difference(result, graded(SMALL)) < 0.5


def test_several_sources_give_one_map(no_weights):
    sources = [SMALL, photo("leaves", 160)]
    look = retint.ColorMap.fit(sources, like=[graded(each) for each in sources])
    assert max(difference(look.apply(each), graded(each)) for each in sources) < 0.5


def test_half_strength_goes_half_way_and_is_saved_with_the_map(tmp_path):
    retint.Matcher(graded(SMALL), strength=0.5).fit(SMALL).save(tmp_path / "half.retint")
    halfway = lab2rgb((rgb2lab(SMALL) + rgb2lab(graded(SMALL))) / 2)
    assert difference(retint.load(tmp_path / "half.retint").apply(SMALL), halfway) < 0.5
    assert np.array_equal(retint.load(tmp_path / "half.retint").apply(SMALL, strength=0), SMALL)


def test_a_map_serves_a_picture_in_another_profile(tmp_path):
    retint.Picture.open(SMALL.astype(np.uint16) * 257).save(tmp_path / "wide.tif", output_profile="prophoto")
    look = retint.ColorMap.fit(SMALL, like=graded(SMALL))
    assert difference(np.asarray(look.apply(tmp_path / "wide.tif")), look.apply(SMALL)) < 0.4


def test_the_result_does_not_depend_on_threads_or_on_pickling(no_weights):
    matcher = retint.Matcher(photo("sunset", 160), only=np.ones(SMALL.shape[:2], bool))
    first = matcher.apply(SMALL)
    retint.set_threads(1)
    try:
        assert np.array_equal(pickle.loads(pickle.dumps(matcher)).apply(SMALL), first)
    finally:
        retint.set_threads(None)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"strength": 50}, "from 0 to 1"),
        ({"method": "best"}, "objects or paper"),
        ({"mask": np.zeros(SMALL.shape[:2], bool)}, "chooses nothing"),
        ({"only": np.ones((50, 20), bool)}, "not the shape"),
        ({"like_mask": [SMALL, SMALL]}, "2 masks"),
        ({"seed": -1}, "seed"),
        ({"like": np.zeros((9, 9, 4), np.uint8)}, "transparent"),
    ],
)
def test_wrong_calls_name_their_cause(options, cause):
    with pytest.raises(retint.RetintError, match=cause):
        retint.match(SMALL, **{"like": SMALL} | options)


def test_reference_masks_are_paired_by_name_where_sorting_would_swap_them(no_weights, tmp_path):
    for folder in ("like", "masks"):
        (tmp_path / folder).mkdir()
    for stem, side in (("a1", np.s_[:, :80]), ("a10", np.s_[:, 80:])):
        reference, mask = SMALL.copy(), np.zeros(SMALL.shape[:2], np.uint8)
        reference[side], mask[side] = graded(SMALL)[side], 255
        save(tmp_path / "like" / f"{stem}.png", reference)
        save(tmp_path / "masks" / f"{stem}_mask.png", mask)
    result = retint.match(SMALL, like=tmp_path / "like", like_mask=tmp_path / "masks")
    assert difference(result, graded(SMALL)) < 1
