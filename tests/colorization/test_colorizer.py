from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageOps
from scenes import DUSK, SAND, SMALL_FOREST, color_error, greyed, landscape, small_colorizer
from skimage.color import rgb2lab

import retint
from retint.io import model_file

TRUTH = landscape(9)
GREY = greyed(TRUTH)


@pytest.fixture(scope="module", params=["paper", "local", "semantic"])
def colorizer(request):
    if request.param == "semantic":
        request.getfixturevalue("backbone")
    return small_colorizer(request.param)


@pytest.fixture(scope="module")
def local():
    return small_colorizer()


@pytest.fixture(scope="module")
def mountains(examples, backbone):
    return retint.Colorizer.fit(examples / "references")


def test_it_learns_a_scene_and_keeps_lightness(colorizer):
    result = colorizer.apply(GREY)
    assert color_error(result, TRUTH) < 7
    assert np.abs(rgb2lab(result)[..., 0] - rgb2lab(np.dstack([GREY] * 3))[..., 0]).max() < 0.4


@pytest.mark.parametrize("shape", [(1, 1), (40, 40), (12, 600), (600, 1)])
def test_odd_and_flat_pictures_work(colorizer, shape):
    result = colorizer.apply(np.full(shape, 0.5, np.float32))
    assert result.shape == (*shape, 3)
    assert rgb2lab(result)[..., 0] == pytest.approx(53.39, abs=0.05)


def test_a_saved_model_gives_the_same_pixels(colorizer, tmp_path):
    colorizer.save(tmp_path / "a.retint")
    assert np.array_equal(retint.load(tmp_path / "a.retint").apply(GREY), colorizer.apply(GREY))


def test_a_saved_model_holds_no_picture_no_name_and_no_patches_in_order(mountains, examples, tmp_path):
    mountains.save(path := tmp_path / "a.retint")
    retint.inspect(path).save(tmp_path / "a.html")
    assert b"JFIF" not in path.read_bytes()
    for photo in (examples / "references").iterdir():
        assert photo.name.encode() not in path.read_bytes() + (tmp_path / "a.html").read_bytes()
    colors = model_file.read_model(path).arrays["patch_tones"].astype(float).sum(1)[:, 0]
    assert abs(np.corrcoef(colors[:-1], colors[1:])[0, 1]) < 0.1, "neighbours in a picture have like colours"


@pytest.mark.parametrize("name", ["local", "paper", "semantic", "library"])
def test_format_1_opens_and_is_saved_again_without_its_photos(name, examples, backbone, tmp_path):
    """The files were made by release 0.1.0 from small copies of examples/references."""
    old, grey = retint.load(Path(__file__).with_name("format1") / f"{name}.retint"), examples / "peaks-grey.jpg"
    assert old.method == name.replace("library", "semantic")
    assert len(old.references) == {"semantic": 1, "library": 36}.get(name, 2)
    assert old.recipe.settings.trees == 2
    result = np.asarray(old.apply(grey))
    assert rgb2lab(result)[:60, 300:600, 2].mean() < rgb2lab(result)[-120:, -300:, 2].mean() - 10
    old.save(path := tmp_path / "new.retint")
    assert b"JFIF" not in path.read_bytes()
    assert np.array_equal(retint.load(path).apply(grey), result)


def test_a_newer_format_is_refused(tmp_path):
    model_file.write_model(tmp_path / "a.retint", "colorizer", {}, {}, model_file.FORMAT_VERSION + 1)
    with pytest.raises(retint.FileError, match=r"a\.retint.*newer"):
        retint.load(tmp_path / "a.retint")


def test_the_seed_decides_and_threads_do_not(monkeypatch):
    monkeypatch.setenv("RETINT_CACHE_MB", "0")
    references, results = [landscape(0), landscape(1, DUSK)], []
    for threads, seed in (1, 0), (3, 0), (None, 1):
        retint.set_threads(threads)
        results.append(retint.Colorizer.fit(references, method="local", forest=SMALL_FOREST, seed=seed).apply(GREY))
    assert np.array_equal(results[0], results[1])
    assert not np.array_equal(results[0], results[2])


@pytest.mark.parametrize(("dtype", "white"), [(np.uint8, 255), (np.uint16, 65535), (np.float64, 1)])
def test_dtype_and_alpha_are_kept(local, dtype, white):
    alpha = np.random.default_rng(0).random(GREY.shape)
    pixels = (np.dstack([GREY / 255, alpha]) * white).astype(dtype)
    result = local.apply(pixels)
    assert result.dtype == dtype
    assert np.array_equal(result[..., 3], pixels[..., 1])
    assert color_error(result[..., :3], TRUTH) < 7


def test_sepia_is_colorized_and_real_colour_only_on_request(local, examples):
    sepia = np.asarray(ImageOps.colorize(Image.fromarray(GREY), "black", "white", "#94785a"))
    assert color_error(local.apply(sepia), TRUTH) < 7
    with pytest.raises(retint.SkippedError, match=r"peaks\.jpg.*recolor=True"):
        local.apply(examples / "peaks.jpg")
    assert color_error(local.apply(landscape(9, DUSK, SAND), recolor=True), TRUTH) < 7


def test_grey_references_are_left_out_and_one_is_enough():
    events = []
    with retint.listening(events.append):
        colorizer = retint.Colorizer.fit([GREY, landscape(0)], method="local", forest=SMALL_FOREST)
    assert any("reference 1: left out" in getattr(event, "text", "") for event in events)
    assert color_error(colorizer.apply(GREY), TRUTH) < 9
    with pytest.raises(retint.FitError, match="grey or toned"):
        retint.Colorizer.fit([GREY, GREY], method="local")


def test_hidden_pixels_teach_nothing():
    halves = np.hstack([landscape(0), landscape(0, DUSK, SAND)])
    alpha = np.broadcast_to(np.repeat(np.uint8([255, 0]), 128), halves.shape[:2])
    colorizer = retint.Colorizer.fit(np.dstack([halves, alpha]), method="local", forest=SMALL_FOREST)
    assert color_error(colorizer.apply(GREY), TRUTH) < 9


def test_a_mount_stays_neutral(local):
    result = rgb2lab(local.apply(np.pad(GREY, 20, constant_values=225)))
    assert np.abs(result[:18, :, 1:]).max() < 0.1
    assert np.abs(result[:, -18:, 1:]).max() < 0.1
    assert np.linalg.norm(result[20:-20, 20:-20, 1:] - rgb2lab(TRUTH)[..., 1:], axis=-1).mean() < 7


def test_saturation_scales_chroma(local):
    full, half = (rgb2lab(local.apply(GREY, saturation=amount))[..., 1:] for amount in (1, 0.5))
    assert np.abs(half - full / 2).mean() < 0.5


def test_without_weights_only_the_default_falls_back(no_weights):
    events = []
    with retint.listening(events.append):
        assert retint.Colorizer.fit(landscape(0), forest=SMALL_FOREST).method == "local"
    assert any("'local'" in getattr(event, "text", "") for event in events)
    with pytest.raises(retint.MissingError, match="RETINT_WEIGHTS"):
        retint.Colorizer.fit(landscape(0), method="semantic")
    with pytest.raises(retint.MissingError, match="RETINT_WEIGHTS"):
        retint.colorize(GREY)


def test_a_library_picks_the_like_photos_and_is_saved_without_their_names(backbone, tmp_path):
    for seed in range(16):
        Image.fromarray(landscape(seed)).save(tmp_path / f"day{seed}.png")
        Image.fromarray(landscape(seed, DUSK, SAND)[::-1]).save(tmp_path / f"other{seed}.png")
    (library := retint.Colorizer.fit(tmp_path, forest=SMALL_FOREST)).save(tmp_path / "all.retint")
    result, again = (each.apply(retint.Picture.open(GREY)) for each in (library, retint.load(tmp_path / "all.retint")))
    assert {name[:3] for name in result.facts["references"]} == {"day"}
    assert "summary" not in result.facts
    assert color_error(result, TRUTH) < 7
    assert np.array_equal(again, result)
    assert {int(name.split()[1]) for name in again.facts["references"]} <= set(range(1, 17))
    assert b"day1.png" not in (tmp_path / "all.retint").read_bytes()


def test_references_win_where_they_show_a_thing_however_unlikely_its_colour(examples, backbone):
    swapped = np.asarray(Image.open(examples / "peaks.jpg"))[..., [2, 0, 1]]
    result = retint.colorize(greyed(swapped), like=swapped[40:, 60:])
    assert color_error(result, swapped) < 0.35 * color_error(retint.colorize(greyed(swapped)), swapped)


def test_rebalancing_makes_the_papers_method_bolder(examples):
    def chroma(rebalance):
        settings = replace(SMALL_FOREST, rebalance=rebalance)
        colorizer = retint.Colorizer.fit(examples / "references", method="paper", forest=settings)
        return np.linalg.norm(colorizer.apply(examples / "peaks-grey.jpg").preview(768).lab[..., 1:], axis=-1).mean()

    assert chroma("none") < chroma("smoothed") < chroma("divide")


@pytest.mark.parametrize("detail", [1, 2])
def test_the_sample_gets_its_sky_and_grass_between_its_own_and_the_references(mountains, examples, detail):
    truth = np.asarray(Image.open(examples / "peaks.jpg"))
    grey = np.asarray(Image.open(examples / "peaks-grey.jpg").convert("RGB"))
    result = mountains.apply(grey, detail=detail)
    assert color_error(result, truth) < 0.85 * color_error(grey, truth)

    def hue(pixels):
        _, a, b = rgb2lab(pixels).mean((0, 1))
        return np.degrees(np.arctan2(b, a))

    ridge = np.asarray(Image.open(examples / "references/ridge.jpg"))
    assert hue(result[:60, 300:600]) == pytest.approx(hue(truth[:60, 300:600]), abs=15)
    assert hue(truth[-120:, -300:]) < hue(result[-120:, -300:]) < hue(ridge[-80:]) + 10


def test_confidence_is_low_on_what_the_references_lack(mountains, examples):
    from skimage.data import astronaut

    assert mountains.draft(greyed(astronaut())).unsure > 0.5 > mountains.draft(examples / "peaks-grey.jpg").unsure


@pytest.mark.parametrize(
    "options", [{"saturation": -1}, {"saturation": float("nan")}, {"detail": 4}, {"points": [(1, 2, "reddish")]}]
)
def test_wrong_options_are_usage_errors(local, options):
    with pytest.raises(retint.UsageError):
        local.apply(GREY, **options)
