"""Whatever kind of picture goes in, the same kind comes back, and it shows what Pillow or a file would."""

import io
import tempfile

import numpy as np
import pytest
import tifffile
from picture_files import Dim, distance, notices, scene, write
from PIL import Image, ImageCms, ImageOps, PngImagePlugin

import retint
from retint import FileError, Picture, UsageError
from retint.io.icc import built_in

KEEP = Dim((1, 1, 1))


class Tensor:
    def __init__(self, array):
        self._array = array

    def __array__(self, dtype=None, copy=None):
        return self._array

    def __iter__(self):
        raise AssertionError("a tensor is one source")


def encoded(format, pixels=None, **options):
    file = io.BytesIO()
    Image.fromarray(scene() if pixels is None else pixels).save(file, format, **options)
    return file.getvalue()


def turned_exif():
    exif = Image.Exif()
    exif[274], exif[315] = 6, "A. Photographer"
    return exif


@pytest.mark.parametrize("mode", ["1", "L", "P", "RGB", "RGBX", "YCbCr", "HSV", "I", "F", "LA", "PA", "RGBA"])
def test_a_pillow_image_of_any_mode_looks_as_it_does_to_pillow(mode):
    image = Image.fromarray(scene(channels=4 if mode.endswith("A") else 3)).convert(mode)
    result = KEEP.apply(image)
    assert result.mode == ("RGBA" if mode.endswith("A") else "RGB")
    assert distance(np.asarray(result), np.asarray(image.convert(result.mode))) < 0.5


def test_a_palettes_transparent_colour_becomes_alpha():
    image = Image.fromarray(scene()).quantize(8)
    image.info["transparency"] = 3
    assert np.array_equal(np.asarray(KEEP.apply(image))[..., 3] == 0, np.asarray(image) == 3)


def test_sixteen_bit_greys_are_not_clipped():
    grey = scene(channels=1, dtype=np.uint16)[..., 0]
    for image in (Image.fromarray(grey), Image.fromarray(grey.astype(np.int32))):
        assert distance(np.asarray(KEEP.apply(image))[..., 0], grey / 257) < 0.5


@pytest.mark.parametrize("mode", ["CMYK", "LAB"])
def test_inks_and_lab_become_the_colours_that_they_stand_for(mode):
    profile = ImageCms.createProfile("LAB") if mode == "LAB" else io.BytesIO(built_in("cmyk"))
    image = ImageCms.profileToProfile(Image.fromarray(scene()), ImageCms.createProfile("sRGB"), profile, 1, mode)
    assert distance(np.asarray(KEEP.apply(image)), scene()) < (1.5 if mode == "LAB" else 8)


@pytest.mark.parametrize("format", ["jpeg", "png", "tiff"])
def test_an_opened_image_has_its_files_profile_and_orientation(tmp_path, format):
    path = write(tmp_path / f"a.{format}", icc_profile=built_in("p3"), exif=turned_exif())
    with Image.open(path) as image:
        assert distance(np.asarray(Picture.open(image)), np.asarray(Picture.open(path))) < 0.5
        result = KEEP.apply(image)
        assert distance(np.asarray(result), np.asarray(ImageOps.exif_transpose(image))) == 0
    assert result.info["icc_profile"] == built_in("p3")
    assert result.getexif().get(274, 1) == 1
    assert format == "tiff" or result.getexif()[315] == "A. Photographer"


def test_a_pngs_gamma_and_a_tiffs_inverted_greys_count_as_in_the_file(tmp_path):
    gamma = PngImagePlugin.PngInfo()
    gamma.add(b"gAMA", (55_556).to_bytes(4))
    write(tmp_path / "a.png", pnginfo=gamma)
    tifffile.imwrite(tmp_path / "a.tif", scene(channels=1, dtype=np.uint16)[..., 0], photometric="miniswhite")
    for path in tmp_path.iterdir():
        with Image.open(path) as image:
            assert np.array_equal(Picture.open(image), Picture.open(path))


def test_an_image_that_was_already_turned_is_not_turned_again():
    image = ImageOps.exif_transpose(Image.open(io.BytesIO(encoded("jpeg", exif=turned_exif()))))
    assert KEEP.apply(image).size == image.size


@pytest.mark.parametrize(("format", "becomes"), [("png", "PNG"), ("jpeg", "JPEG"), ("tiff", "TIFF"), ("bmp", "PNG")])
def test_bytes_give_bytes_and_a_file_object_a_file_object(tmp_path, monkeypatch, format, becomes):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    result = Dim().apply(content := encoded(format))
    assert Image.open(io.BytesIO(result)).format == becomes
    assert distance(np.asarray(Image.open(io.BytesIO(result))), Dim().apply(scene())) < 2
    file = io.BytesIO(content)
    assert [each.read() for each in Dim().apply([file, file])] == [result, result]
    assert list(tmp_path.iterdir()) == []


def test_damaged_bytes_and_text_files_get_one_plain_line():
    with pytest.raises(FileError, match=r"^bytes: cut short"):
        Picture.open(encoded("png")[:300])
    with pytest.raises(UsageError, match="'rb'"):
        Picture.open(io.StringIO("a"))


def test_the_file_behind_an_image_or_a_file_object_is_never_replaced(tmp_path):
    path = write(tmp_path / "a.png")
    with Image.open(path) as image, path.open("rb") as file:
        for source in (image, file):
            with pytest.raises(FileError):
                Picture.open(source).save(path, overwrite=True)


def test_saving_to_a_file_object_gives_the_bytes_of_the_file(tmp_path):
    picture, file = Picture.open(scene(dtype=np.uint16)), io.BytesIO()
    picture.save(tmp_path / "a.tif")
    picture.save(file, format="tiff")
    with (tmp_path / "b.tif").open("wb") as named:
        picture.save(named)
    assert file.getvalue() == (tmp_path / "a.tif").read_bytes() == (tmp_path / "b.tif").read_bytes()
    with pytest.raises(FileError, match="transparency"):
        Picture.open(scene(channels=4)).save(refused := io.BytesIO(), format="jpeg")
    assert refused.getvalue() == b""


@pytest.mark.parametrize("axes", [(0, 1, 2, 3), (0, 3, 1, 2)])
@pytest.mark.parametrize("channels", [1, 3, 4])
def test_a_batch_of_tensors_gives_an_array_with_its_axes_in_the_same_order(axes, channels):
    batch = np.stack([scene(channels=channels, dtype=np.float64) * share for share in (1, 0.5)])
    expected = np.stack([Dim().apply(each) for each in batch]).transpose(axes)
    assert np.array_equal(Dim().apply(Tensor(batch.transpose(axes))), expected)
    assert np.array_equal(Dim().apply(Tensor(batch.transpose(axes)[1])), expected[1])


def test_a_list_gives_a_list_in_which_a_skipped_picture_stays(tmp_path):
    with notices() as texts:
        array, image, picture = Dim().apply([scene(20, 13), Image.fromarray(scene()), write(tmp_path / "a.png")])
    assert np.array_equal(array, scene(20, 13))
    assert np.array_equal(image, picture)
    assert len(texts) == 1
    with pytest.raises(retint.SkippedError):
        Dim().apply([scene(20, 13)])


@pytest.mark.parametrize(("shape", "cause"), [((6, 20, 30), "batch of greys"), ((2, 20, 30, 3), "a batch of 2")])
def test_an_array_that_is_not_one_picture_is_named_for_what_it_is(shape, cause):
    with pytest.raises(UsageError, match=cause):
        Picture.open(np.zeros(shape, np.uint8))


def test_references_and_masks_may_be_of_any_kind():
    like, mask = scene() // 2, np.zeros((40, 56), bool)
    mask[:, 20:] = True
    expected = retint.match(scene(), like=like, like_mask=mask, only=mask, method="paper")
    assert np.array_equal(expected[:, :19], scene()[:, :19])
    assert distance(expected[:, 21:], like[:, 21:]) < 10
    for reference, chosen in [
        (Tensor(like[None]), Tensor(mask[None].astype(np.float32))),
        (Image.fromarray(like), Image.fromarray(mask)),
        (encoded("png", like), io.BytesIO(encoded("png", mask))),
    ]:
        result = retint.match(scene(), like=reference, like_mask=chosen, only=chosen, method="paper")
        assert distance(result, expected) < 0.01
    with pytest.raises(UsageError, match="stack of 3"):
        retint.match(scene(), like=like, only=np.stack([mask] * 3), method="paper")
