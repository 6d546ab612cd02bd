import numpy as np
import pytest
from PIL import Image
from scenes import greyed, landscape, small_colorizer
from skimage.color import rgb2lab

import retint

RED = rgb2lab(np.uint8([[150, 50, 50]]))[0, 1:]


@pytest.fixture(scope="module")
def colorizer():
    return small_colorizer()


@pytest.fixture(scope="module")
def grey():
    """Two dark signs in the sky."""
    pixels = greyed(landscape(9, size=(192, 256)))
    pixels[15:55, 30:80] = pixels[15:55, 170:220] = 85
    return pixels


def colors(pixels):
    return rgb2lab(np.asarray(pixels))[..., 1:]


def gap(one, other):
    return np.linalg.norm(one - other, axis=-1).mean()


def test_a_hint_fills_its_object_reaches_its_twin_and_stops_at_the_edge(colorizer, grey):
    before, after = colors(colorizer.apply(grey)), colors(colorizer.apply(grey, points=[(40, 25, "#963232")]))
    assert gap(after[25, 40], RED) < 2
    assert gap(after[18:52, 33:77], RED) < 0.2 * gap(before[18:52, 33:77], RED)
    assert gap(after[18:52, 173:217], RED) < 0.7 * gap(before[18:52, 173:217], RED)
    assert gap(after[18:52, 84:160], before[18:52, 84:160]) < 0.25 * gap(before[25, 40], RED)


def test_a_hint_on_the_mount_is_reported_with_the_picture(colorizer, grey, tmp_path):
    Image.fromarray(np.pad(grey, 40, constant_values=250)).save(tmp_path / "card.png")
    draft, heard = colorizer.draft(tmp_path / "card.png"), []
    with retint.listening(heard.append):
        draft.render(points=[(80, 65, "red")])
        assert heard == []
        draft.render(points=[(80, 65, "red"), (5, 5, "navy"), (335, 271, "navy")])
    [told] = heard
    assert "card.png: a hint lies on what was taken for a mount" in told.text


def test_a_grey_hint_keeps_a_thing_grey(colorizer, grey):
    assert gap(colors(colorizer.apply(grey, points=[(128, 170, "#808080")]))[140:], 0) < 7


def test_a_layer_of_another_size_acts_like_its_strokes(colorizer, grey):
    layer = np.zeros((384, 512, 4), np.uint8)
    layer[40:100, 70:150] = (150, 50, 50, 255)
    assert gap(colors(colorizer.apply(grey, hints=layer))[18:52, 33:77], RED) < 3


def test_a_folder_gives_each_input_its_own_layer(colorizer, grey, tmp_path):
    layer = np.zeros((192, 256, 4), np.uint8)
    layer[30:35, 50:55] = (150, 50, 50, 255)
    for name, pixels in {"in/a/x.png": grey, "in/b/x.png": grey, "hints/a/X.png": layer}.items():
        (tmp_path / name).parent.mkdir(parents=True)
        Image.fromarray(pixels).save(tmp_path / name)
    retint.process(colorizer.using(hints=tmp_path / "hints"), tmp_path / "in", tmp_path / "out")
    hinted, plain = (colors(Image.open(tmp_path / "out" / folder / "x.png"))[32, 52] for folder in "ab")
    assert gap(hinted, RED) < 3 < 20 < gap(plain, RED)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"points": [(256, 0, "#000000")]}, "outside"),
        ({"hints": np.zeros((192, 256, 3), np.uint8)}, "transparency"),
        ({"hints": np.zeros((100, 100, 4), np.uint8)}, "does not fit"),
        ({"hints": "absent.png"}, "no such"),
    ],
)
def test_hints_that_cannot_be_meant_are_refused(colorizer, grey, options, cause):
    with pytest.raises(retint.FileError, match=cause):
        colorizer.apply(grey, **options)


def test_points_and_places_that_are_no_numbers_are_refused(colorizer, grey):
    with pytest.raises(retint.UsageError, match="points"):
        colorizer.apply(grey, points=None)
    with pytest.raises(retint.UsageError, match="x and y"):
        colorizer.draft(grey).suggestions(np.nan, 1)


def test_a_draft_renders_what_apply_gives_and_suggests_its_own_colour_first(colorizer, grey):
    draft, points = colorizer.draft(grey), [(40, 25, "#963232")]
    assert np.array_equal(draft.render(points=points), colorizer.apply(grey, points=points))
    suggested = np.uint8([list(bytes.fromhex(draft.suggestions(128, 10)[0][1:]))])
    assert gap(colors(suggested), colors(draft.render())[10, 128]) < 3


def test_a_long_stroke_on_a_real_photo_repaints_its_object_and_no_more(examples, backbone):
    draft = retint.Colorizer.fit(examples / "references").draft(examples / "peaks-grey.jpg")
    layer = np.zeros((576, 768, 4), np.uint8)
    layer[30:40, 350:650] = (150, 50, 50, 255)
    before, after = colors(draft.render()), colors(draft.render(hints=layer))
    assert gap(after[10:70, 330:670], RED) < 8
    assert gap(after[200:], before[200:]) < 1


def test_on_a_real_photo_a_hint_reaches_the_twin_far_away(examples, backbone):
    grey = np.asarray(Image.open(examples / "peaks-grey.jpg").convert("L"))[:, 300:700]
    draft = retint.Colorizer.fit(examples / "references").draft(np.hstack([grey, grey]))
    before, after = colors(draft.render()), colors(draft.render(points=[(200, 450, "#963232")]))
    twin = np.s_[420:480, 550:650]
    assert gap(after[twin], RED) < 0.25 * gap(before[twin], RED)
    assert gap(after[:280], before[:280]) < 1


def test_a_hint_on_a_suit_leaves_the_face_and_a_hint_on_the_hair_leaves_the_suit(examples, backbone):
    draft = retint.Colorizer.pretrained().draft(examples / "portrait-grey.jpg")
    suit, hair = (90, 330, "#3a62b0"), (225, 40, "#5a3a22")
    plain, first, both = (colors(draft.render(points=points)) for points in ([], [suit], [suit, hair]))
    face, sleeves = np.s_[95:160, 200:250], np.s_[300:420, 50:300]
    assert gap(first[sleeves], plain[sleeves]) > 25
    assert gap(first[face], plain[face]) < 0.2
    assert gap(both[35:45, 215:235], first[35:45, 215:235]) > 3
    assert gap(both[sleeves], first[sleeves]) < 0.2
    assert gap(both[face], plain[face]) < 1


@pytest.mark.parametrize("seed", range(3))
def test_hints_in_the_true_colours_lower_the_error(examples, backbone, seed):
    truth = np.asarray(Image.open(examples / "peaks.jpg"))
    spots = np.random.default_rng(seed).integers(truth.shape[:2], size=(10, 2))
    points = [(int(x), int(y), tuple(truth[y, x].tolist())) for y, x in spots]
    draft = retint.Colorizer.pretrained().draft(examples / "peaks-grey.jpg")
    assert gap(colors(draft.render(points=points)), colors(truth)) < 0.85 * gap(colors(draft.render()), colors(truth))
