import io

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageOps

import retint
from retint.vision import monochrome as module
from retint.vision import weights
from retint.vision.monochrome import is_monochrome


def lab_of(source):
    return retint.Picture.open(source).preview(448).lab


def monochrome(source):
    return is_monochrome(lab_of(source))


@pytest.fixture
def sepia(examples):
    return ImageOps.colorize(Image.open(examples / "peaks-grey.jpg").convert("L"), "#20140c", "#f4ead2", "#96764e")


def faded(photo, saturation):
    """Weak dyes under an orange cast."""
    weak = np.asarray(Image.blend(photo.convert("L").convert("RGB"), photo, saturation))
    return (weak * [0.72, 0.72, 0.6] + [66, 36, 26]).astype(np.uint8)


def taped(photo):
    ImageDraw.Draw(photo, "RGBA").line([(0, 150), (190, 0)], (190, 140, 40, 90), 45)
    return photo


def inscribed(photo):
    ImageDraw.Draw(photo).text((60, photo.height - 90), "Summer 1923, with love", "#283c96", font_size=36)
    return photo


def foxed(photo):
    draw = ImageDraw.Draw(photo, "RGBA")
    for x, y, radius in np.random.default_rng(0).random((50, 3)) * (*photo.size, 7):
        draw.circle((x, y), 2 + radius, (150, 95, 35, 110))
    return photo


def silvered(photo):
    rim = Image.radial_gradient("L").resize(photo.size)
    amount = (np.asarray(rim) / 255) ** 3 * (1 - np.asarray(photo.convert("L")) / 255) ** 2
    return Image.composite(Image.new("RGB", photo.size, "#7884a0"), photo, Image.fromarray(np.uint8(amount * 255)))


def compressed(photo):
    photo.save(file := io.BytesIO(), "JPEG", quality=25)
    return Image.open(file)


def in_a_red_album(photo):
    return ImageOps.expand(photo, (300, 120, 60, 260), "#8c2028")


@pytest.mark.parametrize("middle", ["#808080", "#9a7650", "#a09a60", "#3c6ea5", "#80707a"])
def test_toned_prints_are_monochrome_even_stained_and_mounted(examples, middle):
    toned = ImageOps.colorize(Image.open(examples / "peaks-grey.jpg").convert("L"), "black", "white", middle)
    stain = np.linspace(1, 0.93, toned.width)[:, None] ** [0, 0.3, 1]
    stained = (np.asarray(toned) * stain).astype(np.uint8)
    assert monochrome(stained)
    assert monochrome(np.asarray(ImageOps.expand(Image.fromarray(stained), 50, "#e8f0ff")))


def test_colour_photos_are_not_even_when_faded(examples):
    for path in [examples / "peaks.jpg", *(examples / "references").iterdir()]:
        photo = Image.open(path)
        assert not monochrome(np.asarray(Image.blend(photo, photo.convert("L").convert("RGB"), 0.4))), path


def test_a_small_colourful_subject_counts(examples):
    pixels = np.array(Image.open(examples / "peaks-grey.jpg").convert("RGB"))
    pixels[300:380, 300:400] = (200, 140, 110)
    assert not monochrome(pixels)


@pytest.mark.parametrize("damage", [taped, inscribed, foxed, silvered, compressed, in_a_red_album])
def test_damage_is_not_colour_and_does_not_hide_it(examples, sepia, damage, no_weights):
    assert monochrome(np.asarray(damage(sepia)))
    assert not monochrome(np.asarray(damage(Image.open(examples / "peaks.jpg"))))


def test_a_cast_does_not_make_a_colour_print_toned(examples, no_weights):
    assert not monochrome(faded(Image.open(examples / "peaks.jpg"), 0.7))


def test_fine_black_and_white_detail_is_not_another_colour(examples):
    grey = np.array(Image.open(examples / "peaks-grey.jpg").convert("L").resize((448, 300)))
    grey[100:220, 120:300] = np.random.default_rng(0).integers(2, size=(40, 60)).repeat(3, 0).repeat(3, 1) * 255
    assert monochrome(np.asarray(ImageOps.colorize(Image.fromarray(grey), "black", "white", "#3c6ea5")))


def test_transparent_pixels_are_ignored(examples, sepia):
    toned, color = lab_of(np.asarray(sepia)), lab_of(examples / "peaks.jpg")
    left = np.zeros(toned.shape[:2], np.float32)
    left[:, :200] = 1
    halves = np.where(left[..., None] > 0, toned, color)
    assert is_monochrome(halves, left)
    assert not is_monochrome(halves, 1 - left)
    assert is_monochrome(halves, 0 * left)


@pytest.mark.parametrize("shape", [(1, 1), (1, 300), (300, 2), (40, 40)])
def test_a_plain_sepia_picture_of_any_shape_is_monochrome(shape):
    assert is_monochrome(np.full((*shape, 3), (60, 5, 15), np.float32))


@pytest.fixture
def doubtful(monkeypatch):
    monkeypatch.setattr(module, "color_logit", lambda statistics: -1.0)


def test_the_prior_tells_faded_colour_from_stains_in_a_doubtful_picture(examples, sepia, doubtful, backbone):
    assert not monochrome(faded(Image.open(examples / "peaks.jpg"), 0.25))
    assert monochrome(np.asarray(foxed(taped(silvered(sepia)))))


def test_without_weights_a_doubtful_picture_is_a_print_only_if_warm(sepia, doubtful, no_weights):
    assert monochrome(np.asarray(sepia))
    assert not monochrome(np.asarray(sepia)[..., ::-1].copy())


def test_a_doubtful_picture_starts_no_download(sepia, doubtful, monkeypatch, tmp_path):
    monkeypatch.delenv("RETINT_WEIGHTS", raising=False)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(weights, "_from_hub", lambda: pytest.fail("the weights were asked for"))
    assert monochrome(np.asarray(sepia))
