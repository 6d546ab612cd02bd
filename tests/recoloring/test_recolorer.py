"""Recolouring is compared with the same scene rendered in the other colour, and measured with scikit-image."""

import json
import pickle

import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image
from skimage.color import deltaE_ciede2000, rgb2lab

import retint
from retint.cli.main import main
from retint.color.names import parse_color
from retint.recoloring.pipeline import plan_recoloring, select_objects
from retint.recoloring.scene import Scene

pytestmark = pytest.mark.usefixtures("backbone")

RED, NAVY, CREAM, GREEN = (200, 40, 35), (31, 58, 104), (230, 220, 190), (50, 150, 70)
HEIGHT, WIDTH, RADIUS = 240, 400, 62
LEFT, RIGHT = (95, 120), (305, 120)
SPOT = (95, 105)
ROWS, COLUMNS = np.indices((HEIGHT, WIDTH))
FROM_CENTRE = np.hypot(COLUMNS - LEFT[0], ROWS - LEFT[1])
PRINT = (abs(ROWS - 145) <= 3) & (abs(COLUMNS - 95) < 22)
CLOTH = (FROM_CENTRE < RADIUS - 4) & (abs(ROWS - 145) > 12)


def photo(left=RED, right=RED, *, scale=1, wall=(150, 160, 165), ink=(250, 250, 250)):
    """Two shaded, woven balls before a wall, as floats. The left one has a printed stripe."""
    y, x = (np.indices((HEIGHT * scale, WIDTH * scale)) + 0.5) / scale - 0.5
    picture = np.array(wall) / 255 * (1 - 0.15 * y / HEIGHT)[..., None]
    for (across, down), color in (LEFT, left), (RIGHT, right):
        shading = 1 - 0.003 * (x - across + y - down) + 0.03 * np.sin(x * 1.3) * np.sin(y * 1.1)
        cover = np.clip(0.5 + (RADIUS - np.hypot(x - across, y - down)) * scale / 1.5, 0, 1)
        picture += cover[..., None] * (np.array(color) / 255 * shading[..., None] - picture)
    picture[(abs(y - 145) < 4.5) & (abs(x - 95) < 25)] = np.array(ink) / 255
    return (picture + np.random.default_rng(0).normal(0, 0.003, picture.shape)).clip(0, 1).astype(np.float32)


def as_bytes(picture):
    return np.uint8(picture * 255 + 0.5)


def miss(picture, where, color):
    return deltaE_ciede2000(np.median(rgb2lab(picture)[where], axis=0), rgb2lab(np.array(color) / 255))


@pytest.fixture(scope="module")
def before():
    return as_bytes(photo())


@pytest.fixture(scope="module")
def after(before, backbone):
    return retint.recolor(before, at=SPOT, to="#1f3a68")


@pytest.fixture(scope="module")
def matte(before, backbone):
    (found,) = select_objects(Scene.of(retint.Picture.open(before)), places=np.array([[105 / HEIGHT, 95 / WIDTH]]))
    return found


def repainted(source, *objects):
    targets = [(matte, parse_color(color)) for matte, color in objects]
    return retint.Picture.open(source).repaint(lambda page: plan_recoloring(page, targets))


def test_only_the_chosen_object_changes(before, after):
    assert miss(after, FROM_CENTRE < RADIUS - 2, NAVY) < 1
    assert np.array_equal(after[FROM_CENTRE > RADIUS + 11], before[FROM_CENTRE > RADIUS + 11])


@pytest.mark.parametrize(("old", "new"), [(RED, NAVY), (CREAM, NAVY), (NAVY, CREAM), (GREEN, RED)])
def test_shading_and_prints_stay_and_the_edge_is_as_if_dyed_so(old, new):
    ink = (10, 10, 10) if old == CREAM else (250, 250, 250)
    source, truth = (as_bytes(photo(color, ink=ink)) for color in (old, new))
    result = retint.recolor(source, at=SPOT, to=new)
    got, wanted = rgb2lab(result), rgb2lab(truth)
    assert miss(result, FROM_CENTRE < RADIUS - 2, new) < 1
    assert np.corrcoef(got[CLOTH, 0], rgb2lab(source)[CLOTH, 0])[0, 1] > 0.95
    assert 0.5 < got[CLOTH, 0].std() / wanted[CLOTH, 0].std() < 2
    assert deltaE_ciede2000(got, wanted)[PRINT].mean() < 1.5
    assert np.percentile(deltaE_ciede2000(got, wanted)[abs(FROM_CENTRE - RADIUS) < 3], 95) < 7


def test_a_jpeg_leaves_no_fringe_of_the_old_colour(before):
    source = cv2.imdecode(cv2.imencode(".jpg", before, [cv2.IMWRITE_JPEG_QUALITY, 88])[1], cv2.IMREAD_COLOR)
    rim = abs(FROM_CENTRE - RADIUS) < 5
    assert np.percentile(rgb2lab(retint.recolor(source, at=SPOT, to=GREEN))[rim, 1], 99) < 3


def test_a_white_highlight_stays_light():
    glint = np.exp(-((COLUMNS - 75) ** 2 + (ROWS - 95) ** 2) / 60)[..., None]
    source = photo()
    result = rgb2lab(retint.recolor(as_bytes(source + glint * (1 - source)), at=(110, 115), to=NAVY))
    assert result[95, 75, 0] > 90
    assert result[glint[..., 0] > 0.1, 1].max() < 15


def test_any_colour_in_the_gamut_is_reached(before, matte):
    for color in [*np.random.default_rng(1).integers(25, 231, (12, 3)).tolist(), (0, 0, 0), (255, 255, 255)]:
        assert miss(np.asarray(repainted(before, (matte, color))), FROM_CENTRE < RADIUS - 2, color) < 1, color


def test_the_limit_of_the_gamut_is_named(before, matte):
    notices = []
    with retint.listening(notices.append):
        result = repainted(before, (matte, "lab(30 -90 0)"))
    (facts,) = result.facts["objects"]
    reached = np.median(rgb2lab(np.asarray(result))[FROM_CENTRE < RADIUS - 2], axis=0)
    assert not facts["in_gamut"] and facts["delta_e"] > 5 and deltaE_ciede2000(reached, facts["lab"]) < 1
    assert any("gamut, whose limit there is lab(30." in each.text for each in notices)


def test_a_matte_fits_any_size_and_strips_do_not_show(matte):
    source, truth = (as_bytes(photo(color, scale=3)) for color in (RED, NAVY))
    picture = repainted(source, (matte, NAVY))
    result = np.asarray(picture)
    assert np.array_equal(result, picture.pages[0].render_plans[0].paint(source, 0))
    rim = np.kron(abs(FROM_CENTRE - RADIUS) < 3, np.ones((3, 3), bool))
    assert np.percentile(deltaE_ciede2000(rgb2lab(result[rim]), rgb2lab(truth[rim])), 95) < 7
    assert ((matte.mask((HEIGHT, WIDTH)) > 0.5) != (FROM_CENTRE < RADIUS))[abs(ROWS - 145) > 6].sum() < 200


def test_the_later_of_two_colours_for_one_object_wins(before, matte):
    assert miss(np.asarray(repainted(before, (matte, GREEN), (matte, NAVY))), FROM_CENTRE < RADIUS - 2, NAVY) < 1


@pytest.mark.parametrize("right", [RED, GREEN])
def test_each_spot_adds_its_object(right):
    result = retint.recolor(as_bytes(photo(right=right)), at=[SPOT, RIGHT], to=NAVY)
    for x, y in LEFT, RIGHT:
        assert miss(result, np.hypot(COLUMNS - x, ROWS - y) < RADIUS - 2, NAVY) < 1


@pytest.mark.parametrize("half_side", [52, 62, 75])
def test_a_rough_mask_snaps_to_the_edges(before, after, half_side):
    box = (abs(COLUMNS - 98) < half_side) & (abs(ROWS - 118) < half_side)
    result = retint.recolor(before, only=box, to=NAVY)
    assert (deltaE_ciede2000(rgb2lab(result), rgb2lab(after)) > 3).sum() < 50


def test_a_swatch_gives_the_colour_in_its_middle(before):
    swatch = np.full((90, 120, 3), 240.0)
    swatch[15:75, 25:100] = GREEN + np.random.default_rng(0).normal(0, 4, (60, 75, 1))
    swatch[40:46, 40:80] = 0
    assert miss(retint.recolor(before, at=SPOT, like=np.uint8(swatch)), FROM_CENTRE < RADIUS - 2, GREEN) < 1


def test_a_cut_out_keeps_its_alpha_and_is_recoloured_to_its_edge():
    alpha = as_bytes(np.clip(0.5 + (RADIUS - FROM_CENTRE) / 2, 0, 1))
    source = np.dstack([as_bytes(photo(wall=RED)), alpha])
    result = retint.recolor(source, at=SPOT, to=GREEN)
    assert np.array_equal(result[..., 3], alpha)
    assert rgb2lab(result[..., :3])[(alpha > 0) & (alpha < 255), 1].max() < -25
    with pytest.raises(retint.FitError, match="transparent"):
        retint.recolor(source, at=(300, 10), to=GREEN)


@pytest.mark.parametrize("shape", [(1, 1, 3), (2, 50, 3), (40, 30)])
def test_a_plain_picture_of_any_shape_takes_the_colour(shape):
    result = retint.recolor(np.full(shape, 120, np.uint8), at=(0, 0), to=NAVY)
    assert np.abs(result[0, 0].astype(int) - NAVY).max() <= 1


def test_the_command_keeps_16_bits_and_reports(tmp_path, capsys):
    source = np.uint16(photo() * 65535)
    tifffile.imwrite(tmp_path / "ball.tif", source)
    call = ["recolor", str(tmp_path), "--at", "95,105", "--json", "--to"]
    assert main([*call, "#1f3a68"]) == 0
    (facts,) = json.loads(capsys.readouterr().out)["files"][0]["objects"]
    result = tifffile.imread(tmp_path / "ball.recolored.tif")
    assert facts["to"] == "#1f3a68" and facts["delta_e"] < 1 and facts["in_gamut"]
    assert np.array_equal(result[:, 200:], source[:, 200:]) and len(np.unique(result[CLOTH, 2])) > 1000
    for color, status in ("#1f3a68", "current"), ("teal", "written"):
        assert main([*call, color, "--resume"]) == 0
        assert json.loads(capsys.readouterr().out)[status] == 1


def test_the_swatch_is_never_replaced(before, tmp_path):
    for name in "ball.png", "swatch.png":
        Image.fromarray(before).save(tmp_path / name)
    recolorer = pickle.loads(pickle.dumps(retint.Recolorer(at=SPOT, like=tmp_path / "swatch.png")))
    with pytest.raises(retint.RetintError, match=r"swatch\.png"):
        recolorer.apply(tmp_path / "ball.png").save(tmp_path / "swatch.png", overwrite=True)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"to": "navy"}, "either at= or only="),
        ({"at": SPOT}, "either to= or like="),
        ({"at": SPOT, "to": "navvy"}, "not a colour"),
        ({"at": [], "to": "navy"}, "takes pixels"),
        ({"at": (0.4, 0.5), "to": "navy"}, "not shares"),
        ({"at": (400, 10), "to": "navy"}, "outside this 400×240"),
        ({"only": np.zeros((HEIGHT, WIDTH), bool), "to": "navy"}, "chooses nothing"),
    ],
)
def test_mistakes_are_named(before, options, message):
    with pytest.raises(retint.RetintError, match=message):
        retint.recolor(before, **options)


def test_a_real_suit_changes_and_its_badge_the_face_and_the_red_flag_do_not(examples):
    source = np.asarray(Image.open(examples / "portrait.jpg"))
    result = retint.recolor(source, at=(130, 330), to=NAVY)
    for x, y in (90, 280), (80, 450), (320, 290), (200, 440):
        assert rgb2lab(result[y, x])[2] < -10
    for window in np.s_[60:190, 170:280], np.s_[120:210, :60], np.s_[378:402, 158:182]:
        assert np.array_equal(result[window], source[window])
